#include <bit>

#include "kernels/templates.cuh"
#include "launch.cuh"
#include "sort.hpp"
#include "spikefront/core/span.hpp"

namespace spikefront::detail {

// Tiles are in channels, and their budget is in bytes of one sample.
constinit const TuningTable TuningOf<Device>::templates{
    .operation = "templates",
    .time_major = {.usual = {.threads = 1024},
                   .tile_budget = 128,
                   .threads = {128, 256, 512, 1024},
                   .tiles = {16, 32}},
    .channel_major = {.usual = {.threads = 128}, .threads = {64, 128, 256}}};

namespace {

using kernels::UnitSpikes;
using kernels::warp_size;

/// The spikes' samples in order of unit, and each unit's part of them.
template <class Job>
std::pair<const std::int64_t*, const UnitSpikes*> group_spikes(Context<Device>& context,
                                                               const Job& job) {
  // Picking costs by the entry and sorting by the capacity, of which a list seldom fills much.
  const std::int64_t most_to_pick_from = std::int64_t{1} << (job.counts == nullptr ? 25 : 27);
  const std::int64_t size = job.capacity;
  const std::int64_t groups = std::int64_t{job.units} + 1;
  const std::int64_t entries = std::int64_t{job.units} + kernels::busy_places;
  // A block has hundreds of threads, and few blocks do not fill the GPU.
  if (size == 0 || std::max<std::int64_t>(groups, 256) * std::max<std::int64_t>(size, 16384) <=
                       most_to_pick_from) {
    const auto [grouped, units] = scratch_arrays<std::int64_t, UnitSpikes>(context, size, entries);
    launch(context, "pick_spikes", kernels::pick_spikes<Job>,
           overlapping({groups, kernels::picking_threads}), job, grouped, units);
    return {grouped, units};
  }
  SortByKey sort(context, size, std::max<int>(1, std::bit_width(static_cast<unsigned>(job.units))));
  const auto [keys, sorted_keys, samples, grouped, units, sort_scratch] =
      scratch_arrays<std::uint32_t, std::uint32_t, std::int64_t, std::int64_t, UnitSpikes, char>(
          context, size, size, size, size, entries, sort.scratch_bytes());
  launch(context, "key_spikes", kernels::key_spikes<Job>, covering(size), job, keys, samples);
  sort(sort_scratch, keys, samples, sorted_keys, grouped);
  launch(context, "count_sorted_spikes", kernels::count_sorted_spikes<Job>, covering(groups), job,
         sorted_keys, units);
  return {grouped, units};
}

/// The size of each part, when `size` is cut evenly into parts of `most` or fewer.
int even_part(int size, int most) {
  return static_cast<int>(ceil_div(size, ceil_div(size, std::max(most, 1))));
}

template <int Held, class T, class State>
void accumulate(Context<Device>& context, const TemplatesJob<T, State, Device>& job,
                const Variant& variant, const std::int64_t* grouped,
                Span<const UnitSpikes, Device> units, bool are_busy = false) {
  const Policy& policy = TuningOf<Device>::templates.in(job.traces.layout);
  const int most_values = Held * chosen(variant.threads, policy.usual.threads);
  // Most places for busy units are empty. Mixed in, they would leave multiprocessors without work.
  kernels::TemplateTiling tiling{.units_vary_fastest = !are_busy};
  if (job.traces.is_time_major()) {
    tiling.slots = std::min(
        {job.longest_row, chosen(variant.tile, policy.usual_tile(sizeof(T))), most_values});
    tiling.offsets = even_part(job.width, most_values / tiling.slots);
  } else {
    tiling.offsets = even_part(job.width, most_values);
    tiling.slots = even_part(job.longest_row, most_values / tiling.offsets);
  }
  const auto threads_for = [&] {
    return static_cast<int>(ceil_div(std::int64_t{tiling.slots} * tiling.offsets,
                                     std::int64_t{Held} * warp_size)) *
           warp_size;
  };
  while (kernels::template_shared_bytes<State>(tiling, threads_for()) >
         context.state().max_shared_bytes) {
    int& longer = tiling.slots > tiling.offsets ? tiling.slots : tiling.offsets;
    longer /= 2;
  }
  tiling.offset_tiles = static_cast<unsigned>(ceil_div(job.width, tiling.offsets));
  const std::int64_t tiles = ceil_div(job.longest_row, tiling.slots) * tiling.offset_tiles;
  tiling.units = static_cast<unsigned>(units.size());
  tiling.tiles = static_cast<unsigned>(tiles);
  // No overlap: with one, a busy unit makes this kernel a third slower.
  launch(context, "accumulate_templates", kernels::accumulate_templates<T, State, Held>,
         {tiles * units.size(), threads_for(),
          kernels::template_shared_bytes<State>(tiling, threads_for())},
         job, tiling, grouped, units.data());
}

}  // namespace

template <class T, class State>
void run(Context<Device>& context, const TemplatesJob<T, State, Device>& job) {
  const Variant variant =
      choose_variant(context, problem_of(TuningOf<Device>::templates, job.traces));
  const auto [grouped, table] = group_spikes(context, job);
  if (job.capacity == 0 || job.longest_row == 0) return;
  if (job.capacity >= kernels::least_busy_spikes) {
    const Span<const UnitSpikes, Device> busy(table + job.units, kernels::busy_places);
    accumulate<1>(context, job, Variant{.threads = 128}, grouped, busy, true);
  }
  const Span<const UnitSpikes, Device> units(table, job.units);
  accumulate<3>(context, job, variant, grouped, units);
}

template void run(Context<Device>&, const TemplatesJob<float, float, Device>&);
template void run(Context<Device>&, const TemplatesJob<float, double, Device>&);
template void run(Context<Device>&, const TemplatesJob<double, float, Device>&);
template void run(Context<Device>&, const TemplatesJob<double, double, Device>&);

}  // namespace spikefront::detail
