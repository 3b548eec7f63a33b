#include "run/plan/output_matrix.hpp"

#include <algorithm>
#include <utility>

#include "probe/product.hpp"
#include "run/base/sites.hpp"
#include "run/base/text.hpp"
#include "run/plan/processing.hpp"
#include "run/source/window_source.hpp"
#include "spikefront/detail/matrices.hpp"
#include "spikefront/stream/whitening.hpp"

namespace spikefront::run {
namespace {

/// What Kilosort and SpikeInterface scale whitened `int16` to.
constexpr double whitened_deviation = 200;

ChannelWeights whitening_for(const PreprocessPlan& plan, const Warner& warn) {
  const io::Recording& recording = plan.recording();
  const std::vector<std::int32_t>& columns = plan.preprocess.columns;
  if (std::ssize(unplaced_among(recording, columns)) > 32) {
    warn("channels without a position are whitened against the nearest columns: pass --probe");
  }
  require_whitening_memory(columns.size(), "--whiten");
  require_memory({window_memory(recording, plan.preprocess, "whitening", "check --rate")});
  Context<Host> cpu({.threads = threads_for(plan.options.run.threads)});
  const ChannelWeights whitening = with_frame_type(recording, [&]<class In>(In) {
    const WindowSource<In> windows(plan, columns, cpu, warn.observer());
    return fit_whitening(cpu, windows.source(), plan.preprocess,
                         sites_of(recording, columns, Unplaced::in_line));
  });
  std::vector<double> weights = whitening.weights();
  for (double& weight : weights) weight *= whitened_deviation;
  return {whitening.rows(), std::move(weights), whitening.inputs()};
}

/// From the good channels to every neural column that can be filled, which it adds to `filled`.
ChannelWeights interpolation_for(const PreprocessPlan& plan, std::vector<std::int32_t>& filled,
                                 const Warner& warn) {
  const io::Recording& recording = plan.recording();
  const std::vector<std::int32_t>& good = plan.preprocess.columns;
  require(unplaced_among(recording, good).size() < good.size(),
          "--interpolate needs the probe's geometry: pass --probe");
  std::vector<std::int32_t> neural;
  for (int column = 0; column < recording.column_count(); ++column) {
    if (recording.columns[column].kind == io::Kind::neural) neural.push_back(column);
  }
  std::vector<Site> sites = sites_of(recording, neural, Unplaced::alone);
  for (std::size_t i = 0; i < sites.size(); ++i) {
    sites[i].good = std::ranges::binary_search(good, neural[i]);
  }

  const ChannelWeights among_neural = detail::interpolation_weights(sites);
  ChannelRows rows;
  std::vector<std::int32_t> unfilled;
  for (int i = 0; i < std::ssize(neural); ++i) {
    std::vector<std::int32_t> channels;
    for (const std::int32_t input : among_neural.rows()[i]) {
      channels.push_back(
          static_cast<int>(std::ranges::lower_bound(good, neural[input]) - good.begin()));
    }
    (channels.empty() ? unfilled : filled).push_back(neural[i]);
    if (!channels.empty()) rows.add_row(channels);
  }
  if (!unfilled.empty()) {
    warn(columns_are(unfilled) + " not filled in, because no good channel is known to be near");
  }
  return {std::move(rows), among_neural.weights(), static_cast<int>(good.size())};
}

}  // namespace

void resolve_matrix(PreprocessPlan& plan, const Warner& warn) {
  ChannelWeights matrix;
  if (plan.options.interpolate) matrix = interpolation_for(plan, plan.matrix_columns, warn);
  if (plan.options.whiten) {
    const ChannelWeights whitening = whitening_for(plan, warn);
    if (matrix.empty()) plan.matrix_columns = plan.preprocess.columns;
    matrix = matrix.empty() ? whitening : detail::product(matrix, whitening);
  }
  plan.preprocess.matrix = std::move(matrix);
}

}  // namespace spikefront::run
