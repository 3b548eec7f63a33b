#pragma once

#include <cstdint>
#include <vector>

#include "run/result/result_folder.hpp"
#include "spikefront/templates.hpp"

namespace spikefront::run {

/// The templates of a run, with what it takes to name their units and channels.
struct UnitTemplates {
  TemplateState<double> state;
  std::vector<std::int64_t> ids;      ///< For each unit.
  std::vector<std::int32_t> columns;  ///< For each channel.
  /// Then a unit's channels fill its first slots. For a sorting's units, slot `k` is column `k`.
  bool are_channels = false;
};

void write_template_files(const ResultFolder& folder, const UnitTemplates& templates,
                          int column_count, const Observer& observer);

/// The inverse, within the rounding to `float`. `columns` has those that may be used, ascending.
/// Throws `io::FileError` for files that are damaged.
UnitTemplates read_template_files(const std::filesystem::path& folder, bool are_channels,
                                  std::vector<std::int32_t> columns, const TemplateOptions& span);

}  // namespace spikefront::run
