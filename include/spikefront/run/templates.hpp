#pragma once

#include <filesystem>

#include "spikefront/io/sorting.hpp"
#include "spikefront/run/plan.hpp"
#include "spikefront/stream/options.hpp"
#include "spikefront/templates.hpp"

namespace spikefront::run {

struct TemplatesOptions {
  RunOptions run{};
  ProcessingOptions processing{};
  SpanOptions span{};
  std::filesystem::path sorting{};  ///< A phy or Kilosort folder.
  Edges edges = Edges::repeat;
};

struct TemplatesPlan : Plan {
  TemplatesOptions options{};
  PreprocessOptions preprocess{};
  TemplateOptions span{};
  io::Sorting sorting{};  ///< With only the spikes of the range.
};

/// Opens the input, reads the sorting, and settles the channels, the filter and the reference.
[[nodiscard]] TemplatesPlan plan_templates(const Input& input, const TemplatesOptions& options,
                                           const Observer& observer = {});

/// The templates: a unit for each of `sorting.unit_ids`, on each of `preprocess.columns`. Waits.
template <class Space>
[[nodiscard]] TemplateState<double> templates(Context<Space>& context, const TemplatesPlan& plan,
                                              const Observer& observer = {});

/// Writes the files of `spikefront templates`.
Summary templates(const TemplatesPlan& plan, const Output& output, const Observer& observer = {});

}  // namespace spikefront::run
