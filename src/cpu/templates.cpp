// Groups the spikes by unit. A task is a few channels of one unit, whose state stays in the
// first-level cache while all that unit's waveforms pass by in order.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/templates.cpp"
#include <hwy/foreach_target.h>

#include <algorithm>
#include <numeric>
#include <span>
#include "cpu/tiles-inl.hpp"
#include "spikefront/detail/templates.hpp"

HWY_BEFORE_NAMESPACE();
namespace spikefront::detail::HWY_NAMESPACE {
namespace {

/// `welford_update` on whole arrays.
template <class T, class State>
void add_waveform(const T* values, std::int64_t size, State reciprocal, State* means, State* m2) {
  for_each_vector<Wider<T, State>>(size, [=](auto wide, std::int64_t i) HWY_ATTR {
    const hn::Rebind<State, decltype(wide)> d;
    const auto value = load_as(d, values + i);
    const auto old_mean = hn::LoadU(d, means + i);
    const auto deviation = hn::Sub(value, old_mean);
    const auto mean = multiply_add(deviation, hn::Set(d, reciprocal), old_mean);
    hn::StoreU(mean, d, means + i);
    hn::StoreU(multiply_add(deviation, hn::Sub(value, mean), hn::LoadU(d, m2 + i)), d, m2 + i);
  });
}

/// Adds a unit's spikes to `count` of its slots, from its `first`.
template <class T, class State>
void add_spikes(const TemplatesJob<T, State, Host>& job, std::span<const std::int64_t> samples,
                int unit, int first, int count, T* scratch) {
  const std::int64_t slot = job.row_offsets[unit] + first;
  const std::int32_t* const channels =
      job.row_channels == nullptr ? nullptr : job.row_channels + job.row_offsets[unit];
  const auto channel = [&](int i) { return channels == nullptr ? first + i : channels[first + i]; };
  const auto span_of = [&](std::int64_t sample) {
    return SampleRange{sample - job.before, sample - job.before + job.width};
  };
  const int spread = channel(count - 1) - channel(0) + 1;
  const SampleRange data = job.traces.range();
  std::int64_t seen = job.unit_counts[unit];
  for (std::size_t spike = 0; spike < samples.size(); ++spike) {
    const SampleRange span = span_of(samples[spike]);
    const View<T> waveform = tile_at(scratch, Layout::channel_major, count, span, job.width);
    if (job.is_at_edge(samples[spike])) {
      for (int i = 0; i < count; ++i) {
        for (std::int64_t t = span.start; t < span.stop; ++t) {
          waveform(i, t) = job.traces(channel(i), std::clamp(t, data.start, data.stop - 1));
        }
      }
    } else {
      gather(job.traces, channels, first, waveform);
    }
    Lookahead ahead;
    if (spike + 1 < samples.size() && spread > 0 && spread <= 2 * count) {
      ahead =
          Lookahead(channels_of(job.traces.slice(span_of(samples[spike + 1])), channel(0), spread));
    }
    constexpr std::int64_t step = 128;
    const std::int64_t size = std::int64_t{count} * job.width;
    const std::int64_t lines = ceil_div(ahead.lines() * step, size);
    const State reciprocal = State(1) / static_cast<State>(++seen);
    for (std::int64_t i = 0; i < size; i += step) {
      ahead.fetch(lines);
      add_waveform(scratch + i, std::min(step, size - i), reciprocal,
                   job.means + slot * job.width + i, job.m2 + slot * job.width + i);
    }
  }
}

/// Sorts the accepted spikes by unit, stably. Unit `u` gets `samples[starts[u]..starts[u + 1])`.
template <class T, class State>
void group_by_unit(const TemplatesJob<T, State, Host>& job, std::int64_t* starts,
                   std::int64_t* samples) {
  std::fill_n(starts, job.units + 1, 0);
  for (std::int64_t i = 0; i < job.spikes(); ++i) {
    if (job.accepts(i)) ++starts[job.labels[i]];
  }
  std::partial_sum(starts, starts + job.units + 1, starts);
  for (std::int64_t i = job.spikes() - 1; i >= 0; --i) {
    if (job.accepts(i)) samples[--starts[job.labels[i]]] = job.samples[i];
  }
}

template <class T, class State>
void execute(Context<Host>& context, const TemplatesJob<T, State, Host>& job) {
  const TuningTable& table = TuningOf<Host>::templates;
  const std::int64_t usual = table.in(job.traces.layout).usual_tile();
  const int tile = static_cast<int>(std::min<std::int64_t>(
      choose_tile(context, table, job.traces, usual), std::max(job.longest_row, 1)));
  const std::int64_t size = whole_lines<T>(std::int64_t{tile} * job.width);
  const auto [starts, samples, waveforms] = scratch_arrays<std::int64_t, std::int64_t, T>(
      context, std::int64_t{job.units} + 1, job.capacity, size * context.threads());
  group_by_unit(job, starts, samples);
  const std::int64_t accepted = starts[job.units];
  job.skips->spikes += job.spikes() - accepted;
  job.skips->cut_lists += job.is_cut() ? 1 : 0;
  if (accepted == 0) return;

  // Units vary fastest, so that tasks close in time read the same few channels.
  const std::int64_t tasks = job.units * ceil_div(job.longest_row, tile);
  const std::int64_t cost = accepted * size * 2 * std::int64_t{sizeof(State)} / job.units;
  Team(context, tasks, cost).for_each([&](std::int64_t task, int worker) {
    const auto unit = static_cast<int>(task % job.units);
    const int first = static_cast<int>(task / job.units) * tile;
    const auto slots = static_cast<int>(job.row_offsets[unit + 1] - job.row_offsets[unit]);
    if (first >= slots || starts[unit] == starts[unit + 1]) return;
    add_spikes(job, {samples + starts[unit], samples + starts[unit + 1]}, unit, first,
               std::min(tile, slots - first), waveforms + worker * size);
  });
  for (int unit = 0; unit < job.units; ++unit)
    job.unit_counts[unit] += starts[unit + 1] - starts[unit];
}

}  // namespace
}  // namespace spikefront::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spikefront::detail {

// Tiles are in channels.
constinit const TuningTable TuningOf<Host>::templates{
    .operation = "templates",
    .time_major = {.usual = {.tile = 16}, .tiles = {8, 16, 32, 64}},
    .channel_major = {.usual = {.tile = 16}, .tiles = {8, 16, 32, 64}}};

template <class T, class State>
void run(Context<Host>& context, const TemplatesJob<T, State, Host>& job) {
  SPIKEFRONT_EXECUTE(context, job);
}

template void run(Context<Host>&, const TemplatesJob<float, float, Host>&);
template void run(Context<Host>&, const TemplatesJob<float, double, Host>&);
template void run(Context<Host>&, const TemplatesJob<double, float, Host>&);
template void run(Context<Host>&, const TemplatesJob<double, double, Host>&);

}  // namespace spikefront::detail
#endif
