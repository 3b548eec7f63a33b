#include "estimate/noise_windows.hpp"

#include <algorithm>
#include <cmath>

#include "spikefront/blanking.hpp"
#include "stream/finders/matched_filter.hpp"
#include "stream/pipeline.hpp"
#include "support/constant_runs.hpp"
#include "support/instances.hpp"
#include "support/team.hpp"

namespace spikefront::detail {
namespace {

/// The constant runs of each of some columns.
template <class In>
class ColumnRuns {
 public:
  ColumnRuns(const std::vector<std::int32_t>& columns, int column_count)
      : columns_(columns), runs_(columns.size()), is_followed_(column_count) {
    for (const std::int32_t column : columns) is_followed_[column] = 1;
  }

  const ConstantRuns& operator[](std::size_t index) const { return runs_[index]; }

  void take(Context<Host>& context, Traces<const In, Host> chunk) {
    std::vector<std::int64_t> probes = ConstantRuns::probes_in(chunk.range(), probe_length);
    if (chunk.is_time_major()) {
      constexpr std::int64_t cleared = INT64_MIN;
      Team(context, std::ssize(probes), std::int64_t{8} * probe_length * chunk.channels)
          .for_each([&](std::int64_t i, int) {
            if (!any_repeats(&chunk(0, probes[i]), chunk.pitch)) probes[i] = cleared;
          });
      std::erase(probes, cleared);
    }
    for (std::size_t i = 0; i < runs_.size(); ++i) {
      runs_[i].append(ConstantRuns::find(chunk, std::span(&columns_[i], 1), probes));
    }
  }

 private:
  /// So many samples of noise are seldom equal on any channel of a probe.
  static constexpr int probe_length = 4;

  /// With no branch, so that compilers turn it into vector code.
  bool any_repeats(const In* frame, std::int64_t pitch) const {
    std::int16_t any = 0;
    for (std::size_t c = 0; c < is_followed_.size(); ++c) {
      bool all = true;
      for (int i = 1; i < probe_length; ++i) all &= frame[c] == frame[c + i * pitch];
      any = static_cast<std::int16_t>(any | (is_followed_[c] & all));
    }
    return any != 0;
  }

  const std::vector<std::int32_t>& columns_;
  std::vector<ConstantRuns> runs_;
  std::vector<std::int16_t> is_followed_;  ///< 1 or 0 for each column.
};

/// Numbers ascending `parts` as they lie once the blanked intervals are taken out.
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
          "source: sample_rate is {}, but must be given, in Hz, and under 2^31", sample_rate);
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

template <class In, class Space>
void for_each_noise_window(
    Context<Space>& context, const Source<In>& source, const PreprocessOptions& options,
    const std::optional<Matching>& matching,
    const Given<std::function<void(const NoiseWindow<Computed<In>, Space>&)>>& use,
    const Enough& enough) {
  using T = Computed<In>;
  const std::vector<SampleRange> windows = windows_of(source, options.band);
  const std::vector<std::int32_t> columns = columns_or_all(source.columns, options.columns);
  const std::int64_t length = windows.empty() ? 0 : windows.front().size();
  Pipeline<In, Space> pipeline(
      context, {source.columns, longest_read(source), length}, options,
      matching ? scoring_stages<T>(context, *matching) : Stages<T, Space>{});
  const auto preprocess = [&](SampleRange range) {
    SampleRange unread = pipeline.support(range).within({0, source.samples});
    pipeline.restart(context, range, unread.start);
    ColumnRuns<In> runs(columns, source.columns);
    while (!unread.empty()) {
      const auto chunk = read_next(source, unread);
      pipeline.push(context, chunk);
      runs.take(host_of(context), chunk);
      context.wait();
    }
    pipeline.finish(context);
    return std::pair(std::move(runs), blanked_stretches(context, pipeline.blanked().slice(range)));
  };

  Buffer<T, Space> room;
  bool any_left = windows.empty();
  for (const SampleRange whole : windows) {
    if (enough.is_done && enough.is_done()) break;
    SampleRange range = whole.within({0, whole.start + enough.samples});
    std::optional found = preprocess(range);
    if (range != whole && !found->second.empty()) found.emplace(preprocess(range = whole));
    const auto& [runs, blanked] = *found;
    NoiseWindow<T, Space> window{
        range, without_blanks(context, pipeline.output().slice(range), blanked, room)};
    if (!has_enough(window.traces.samples, range)) continue;
    window.whole = pipeline.output().slice(range);
    window.blanked = pipeline.blanked();
    window.runs.resize(pipeline.channels());
    window.constant.resize(pipeline.channels());
    // After a matrix that changes their number, no channel is a column's.
    if (pipeline.channels() == std::ssize(columns)) {
      for (std::size_t c = 0; c < columns.size(); ++c) {
        const std::vector<SampleRange> own = runs[c].within(range);
        window.runs[c] = closed_up(own, blanked);
        window.constant[c] = own == std::vector{range};
      }
    }
    any_left = true;
    use(window);
  }
  if (!any_left) throw AllWindowsBlanked();
}

template <class In, class Space>
using Use = std::function<void(const NoiseWindow<Computed<In>, Space>&)>;

#define SPIKEFRONT_INSTANTIATE(In, Space)                                                       \
  template void for_each_noise_window(Context<Space>&, const Source<In>&,                       \
                                      const PreprocessOptions&, const std::optional<Matching>&, \
                                      const Use<In, Space>&, const Enough&);
SPIKEFRONT_FOR_EACH_STREAM(SPIKEFRONT_INSTANTIATE)
#undef SPIKEFRONT_INSTANTIATE

}  // namespace spikefront::detail
