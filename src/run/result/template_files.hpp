#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "run/base/memory.hpp"
#include "run/base/run_record.hpp"
#include "run/result/result_folder.hpp"
#include "spikefront/templates.hpp"

namespace spikefront::run {

/// The templates of a run, with what it takes to name their units and channels.
struct UnitTemplates {
  TemplateState<double> state;
  std::vector<std::int64_t> ids;      ///< For each unit.
  std::vector<std::int32_t> columns;  ///< For each channel.
};

enum class Slots {
  own_channels,  ///< A unit's channels fill its first slots.
  all_columns,   ///< Slot `k` is column `k`.
};

TemplateOptions resolve_span(const SpanOptions& options, double sample_rate);
void record_span(NamedValues& settings, const SpanOptions& options, const TemplateOptions& span);

/// `slots` counts the channels of all units together, and `widest_unit` those of one.
MemoryNeed template_memory(double slots, double widest_unit, int width, std::string remedy);

void write_template_files(const ResultFolder& folder, const UnitTemplates& templates, Slots slots,
                          int column_count, const Observer& observer);

/// The inverse, within the rounding to `float`. `columns` has those that may be used, ascending.
/// Throws `io::FileError` for files that are damaged.
UnitTemplates read_template_files(const std::filesystem::path& folder, Slots slots,
                                  std::vector<std::int32_t> columns, const TemplateOptions& span);

}  // namespace spikefront::run
