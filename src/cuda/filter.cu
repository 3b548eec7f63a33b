#include "kernels/filter.cuh"
#include "kernels/filter_causal.cuh"
#include "launch.cuh"

namespace spikefront::detail {

// Each four warps of a block are a team.
constinit const TuningTable TuningOf<Device>::filter{.operation = "filter",
                                                     .time_major = {.threads = {128, 512}},
                                                     .channel_major = {.threads = {128, 512}}};

namespace {

/// Calls `use` with the cascade's size as a constant.
template <class T, class Use>
void with_size(const Cascade<T>& cascade, Use use) {
  if (cascade.size == 3) return use(std::integral_constant<int, 3>{});
  if (cascade.size == 5) return use(std::integral_constant<int, 5>{});
  use(std::integral_constant<int, max_filter_order>{});
}

template <class In, class T>
kernels::FilterPlan plan_of(const ZeroPhaseJob<In, T, Device>& job) {
  constexpr int segment = kernels::segment_size<T>;
  const auto [length, warm_up, padding] = job.grid;
  const SampleRange wanted = job.output.range();
  const std::int64_t first_block = floor_div(wanted.start, length);
  // A run that is not padded then starts with a segment.
  const auto lead = static_cast<int>(ceil_div(padding, segment) * segment + warm_up);
  const auto stop = static_cast<int>(lead + length + warm_up + padding);
  const int segments = kernels::last_result(stop, job.cascade.size) / segment + 1;
  const std::int64_t longest_descent =
      job.input.range().stop - wanted.start + padding + job.cascade.size;
  return {.first_block = first_block,
          .blocks = floor_div(wanted.stop - 1, length) - first_block + 1,
          .lead = lead,
          .segments = segments,
          .checkpoints = static_cast<int>(std::min<std::int64_t>(
              segments - lead / segment, ceil_div(longest_descent, segment) + 1))};
}

/// Unless the variant says otherwise, the teams are spread over all multiprocessors.
template <class T>
int teams_per_block(const DeviceState& device, const Variant& variant, std::int64_t teams) {
  const int wanted =
      chosen(variant.threads / kernels::team_threads,
             std::min<std::int64_t>(ceil_div(teams, device.multiprocessors), kernels::max_teams));
  const auto fitting = static_cast<int>(device.max_shared_bytes / sizeof(kernels::TeamTiles<T>));
  return std::max(1, std::min({wanted, fitting, kernels::max_teams}));
}

}  // namespace

template <class In, class T>
void run(Context<Device>& context, const ZeroPhaseJob<In, T, Device>& job) {
  using namespace kernels;
  const Variant variant = choose_variant(context, problem_of(TuningOf<Device>::filter, job.output));
  const FilterPlan plan = plan_of(job);
  const std::int64_t tasks = plan.blocks * job.output.channels;
  const int teams = teams_per_block<T>(context.state(), variant, ceil_div(tasks, warp_size));
  const LaunchShape shape{ceil_div(tasks, std::int64_t{teams} * warp_size), teams * team_threads,
                          teams * sizeof(TeamTiles<T>)};
  const std::int64_t held_segments = job.blanked.samples == 0 ? 0 : plan.blocks * plan.segments;
  const auto [checkpoints, held] = scratch_arrays<SectionState<T>, HeldBits>(
      context, shape.blocks * teams * warp_size * plan.checkpoints * job.cascade.size,
      held_segments);
  if (held_segments > 0) {
    launch(context, "pack_held_bits", pack_held_bits<In, T>,
           overlapping(covering(held_segments * warp_size)), job, plan, held);
  }
  with_size(job.cascade, [&](auto size) {
    launch(context, "filter_zero_phase", kernels::filter_zero_phase<In, T, size>, shape, job, plan,
           held_segments > 0 ? held : nullptr, checkpoints);
  });
}

template <class In, class T>
void run(Context<Device>& context, const CausalJob<In, T, Device>& job) {
  LaunchShape shape = covering(job.output.channels, kernels::warp_size);
  shape.shared_bytes = sizeof(T) * kernels::strip_size<T> * shape.threads;
  with_size(job.cascade, [&](auto size) {
    launch(context, "filter_causal", kernels::filter_causal<In, T, size>, shape, job);
  });
}

template void run(Context<Device>&, const ZeroPhaseJob<std::int16_t, float, Device>&);
template void run(Context<Device>&, const ZeroPhaseJob<std::int16_t, double, Device>&);
template void run(Context<Device>&, const ZeroPhaseJob<float, float, Device>&);
template void run(Context<Device>&, const ZeroPhaseJob<double, double, Device>&);
template void run(Context<Device>&, const CausalJob<std::int16_t, float, Device>&);
template void run(Context<Device>&, const CausalJob<std::int16_t, double, Device>&);
template void run(Context<Device>&, const CausalJob<float, float, Device>&);
template void run(Context<Device>&, const CausalJob<double, double, Device>&);

}  // namespace spikefront::detail
