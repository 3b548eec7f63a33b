#include "estimate/noise_windows.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "estimate/source_reading.hpp"
#include "spikefront/blanking.hpp"
#include "stream/chain.hpp"
#include "stream/pipeline.hpp"
#include "support/constant_runs.hpp"
#include "support/instances.hpp"

namespace spikefront::detail {
namespace {

/// A source that was left at its default rate says nothing of the recording's.
template <class In>
void check_rates_agree(const Source<In>& source, const std::optional<Band>& band) {
  if (!band || source.sample_rate == Source<In>{}.sample_rate) return;
  require(std::abs(source.sample_rate - band->sample_rate) <= 0.01 * band->sample_rate,
          "the source has a sample_rate of {} Hz, but the band is designed for {} Hz",
          source.sample_rate, band->sample_rate);
}

/// Narrows a set of columns down to those that keep one value over the chunks of a window.
template <class In>
class ConstantColumns {
 public:
  explicit ConstantColumns(std::vector<std::int32_t> columns) : columns_(std::move(columns)) {}

  const std::vector<std::int32_t>& columns() const { return columns_; }

  void take(Traces<const In, Host> chunk) {
    const SampleRange range = chunk.range();
    if (first_.empty() && !range.empty()) {
      for (int c = 0; c < chunk.channels; ++c) first_.push_back(chunk(c, range.start));
    }
    for (std::int64_t t = range.start; t < range.stop && !columns_.empty(); ++t) {
      std::erase_if(columns_, [&](int column) { return chunk(column, t) != first_[column]; });
    }
  }

 private:
  std::vector<std::int32_t> columns_;
  std::vector<In> first_;
};

std::vector<bool> as_flags(const std::vector<std::int32_t>& chosen, int columns) {
  std::vector<bool> flags(columns);
  for (const std::int32_t column : chosen) flags[column] = true;
  return flags;
}

/// Numbers ascending `parts` as they lie once the blanked stretches are taken out.
std::vector<SampleRange> closed_up(const std::vector<SampleRange>& parts,
                                   const std::vector<Blanked>& blanked) {
  auto next = blanked.begin();
  std::int64_t removed = 0;
  const auto moved = [&](std::int64_t sample) {
    for (; next != blanked.end() && next->range.stop <= sample; ++next)
      removed += next->range.size();
    return (next == blanked.end() ? sample : std::min(sample, next->range.start)) - removed;
  };
  std::vector<SampleRange> left;
  for (const SampleRange part : parts) {
    if (const SampleRange rest{moved(part.start), moved(part.stop)}; !rest.empty()) {
      left.push_back(rest);
    }
  }
  return left;
}

}  // namespace

std::vector<SampleRange> noise_windows(std::int64_t samples, double sample_rate) {
  require(samples >= 0 && samples <= max_sample / 2, "source: {} is not a number of samples",
          samples);
  require(sample_rate > 0 && sample_rate <= INT32_MAX,
          "source: sample_rate is {}, but must be above 0 and under 2^31", sample_rate);
  const std::int64_t length = std::max<std::int64_t>(std::llround(sample_rate), 1);
  if (samples == 0) return {};
  if (samples <= 5 * length) return {{0, samples}};
  std::vector<SampleRange> windows;
  for (int i = 0; i < 5; ++i) {
    const std::int64_t start = (samples - length) * i / 4;
    windows.push_back({start, start + length});
  }
  return windows;
}

template <class In>
std::vector<std::int32_t> find_flat_columns(const Source<In>& source,
                                            const std::vector<std::int32_t>& columns) {
  std::vector<std::int32_t> flat = columns_or_all(source.columns, columns);
  const std::vector<SampleRange> windows = windows_of(source);
  if (windows.empty()) return {};
  std::int64_t glance = 64;
  for (SampleRange unread : windows) {
    ConstantColumns<In> constant(flat);
    while (!unread.empty() && !constant.columns().empty()) {
      constant.take(read_next(source, unread, glance));
      glance = source.max_chunk;
    }
    flat = constant.columns();
  }
  return flat;
}

template <class In>
std::vector<std::int32_t> find_varying_columns(const Source<In>& source,
                                               const std::vector<std::int32_t>& columns) {
  std::vector<std::int32_t> varying = columns_or_all(source.columns, columns);
  const std::vector<bool> is_flat = as_flags(find_flat_columns(source, varying), source.columns);
  std::erase_if(varying, [&](int column) { return is_flat[column]; });
  if (varying.empty()) throw Error("every chosen column is flat");
  return varying;
}

template <class In, class Space>
void for_each_noise_window(
    Context<Space>& context, const Source<In>& source, const PreprocessOptions& options,
    const std::optional<Matching>& matching,
    const Given<std::function<void(const NoiseWindow<Computed<In>, Space>&)>>& use,
    const std::function<bool()>& suffices) {
  using T = Computed<In>;
  const std::vector<SampleRange> windows = windows_of(source);
  check_rates_agree(source, options.band);
  const std::vector<std::int32_t> columns = columns_or_all(source.columns, options.columns);
  const std::int64_t length = windows.empty() ? 0 : windows.front().size();
  Pipeline<In, Space> pipeline(context, {source.columns, longest_read(source), length}, options,
                               matching ? stages_for<T>(context, *matching) : Stages<T, Space>{});
  Buffer<T, Space> room;
  bool any_left = windows.empty();
  for (const SampleRange range : windows) {
    SampleRange unread = pipeline.support(range).within({0, source.samples});
    pipeline.restart(context, range, unread.start);
    ConstantColumns<In> constant(columns);
    ConstantRuns<In> runs(columns);
    while (!unread.empty()) {
      const auto chunk = read_next(source, unread);
      pipeline.push(context, chunk);
      constant.take(chunk.slice(range));
      runs.take(chunk);
      context.wait();
    }
    pipeline.finish(context);

    const auto blanked = blanked_stretches(context, pipeline.blanked().slice(range));
    NoiseWindow<T, Space> window{
        range, without_blanks(context, pipeline.output().slice(range), blanked, room)};
    if (!has_enough(window.traces.samples, range)) continue;
    window.runs.resize(pipeline.channels());
    window.constant.resize(pipeline.channels());
    // After a matrix that changes their number, no channel is a column's.
    if (pipeline.channels() == std::ssize(columns)) {
      const std::vector<bool> is_constant = as_flags(constant.columns(), source.columns);
      for (std::size_t c = 0; c < columns.size(); ++c) {
        window.runs[c] = closed_up(runs.within(c, range), blanked);
        window.constant[c] = is_constant[columns[c]];
      }
    }
    any_left = true;
    use(window);
    if (suffices && suffices()) return;
  }
  if (!any_left) throw AllWindowsBlanked();
}

using Indices = std::vector<std::int32_t>;
template <class In, class Space>
using Use = std::function<void(const NoiseWindow<Computed<In>, Space>&)>;

#define SPIKEFRONT_INSTANTIATE(In)                                       \
  template Indices find_flat_columns(const Source<In>&, const Indices&); \
  template Indices find_varying_columns(const Source<In>&, const Indices&);
SPIKEFRONT_INSTANTIATE(std::int16_t)
SPIKEFRONT_INSTANTIATE(float)
SPIKEFRONT_INSTANTIATE(double)
#undef SPIKEFRONT_INSTANTIATE

#define SPIKEFRONT_INSTANTIATE(In, Space)                                                       \
  template void for_each_noise_window(Context<Space>&, const Source<In>&,                       \
                                      const PreprocessOptions&, const std::optional<Matching>&, \
                                      const Use<In, Space>&, const std::function<bool()>&);
SPIKEFRONT_FOR_EACH_STREAM(SPIKEFRONT_INSTANTIATE)
#undef SPIKEFRONT_INSTANTIATE

}  // namespace spikefront::detail
