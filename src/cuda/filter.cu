#include "kernels/filter.cuh"
#include "kernels/filter_causal.cuh"
#include "launch.cuh"

namespace spikefront::detail {

constinit const TuningTable TuningOf<Device>::filter{
    .operation = "filter",
    .time_major = {.usual = {.threads = 128}, .threads = {32, 64}},
    .channel_major = {.usual = {.threads = 128}, .threads = {32, 64}}};

namespace {

/// Calls `use` with the cascade's size as a constant.
template <class T, class Use>
void with_size(const Cascade<T>& cascade, Use use) {
  if (cascade.size == 3) return use(std::integral_constant<int, 3>{});
  if (cascade.size == 5) return use(std::integral_constant<int, 5>{});
  use(std::integral_constant<int, max_filter_order>{});
}

template <class T>
SampleRange whole_segments(SampleRange range) {
  constexpr int size = kernels::segment_size<T>;
  return {floor_div(range.start, size) * size, (floor_div(range.stop - 1, size) + 1) * size};
}

}  // namespace

template <class In, class T>
void run(Context<Device>& context, const ZeroPhaseJob<In, T, Device>& job) {
  const Problem problem = problem_of(TuningOf<Device>::filter, job.output);
  const Variant variant = choose_variant(context, problem);
  constexpr std::size_t thread_bytes = kernels::segment_pitch<T> * sizeof(T);
  int threads = std::min(chosen(variant.threads, problem.policy().usual.threads),
                         kernels::max_filter_threads);
  while (threads * thread_bytes > context.state().max_shared_bytes) threads /= 2;

  const SampleRange wanted = job.output.range();
  const std::int64_t first_block = floor_div(wanted.start, job.grid.length);
  const std::int64_t blocks = floor_div(wanted.stop - 1, job.grid.length) - first_block + 1;
  const std::int64_t tasks = blocks * kernels::threads_across(job.output);
  const LaunchShape shape{ceil_div(tasks, threads), threads, threads * thread_bytes};
  const std::int64_t longest_run =
      std::min(job.grid.length + job.grid.warm_up, job.input.range().stop - wanted.start) +
      job.grid.padding;
  const std::int64_t segments = ceil_div(longest_run, kernels::segment_size<T>);
  const SampleRange runs{job.grid.run_of(first_block, job.input.range()).start,
                         job.grid.run_of(first_block + blocks - 1, job.input.range()).stop};
  kernels::HeldBits held{nullptr,
                         job.blanked.samples == 0 ? SampleRange{0, 0} : whole_segments<T>(runs)};
  with_size(job.cascade, [&](auto size) {
    const auto [checkpoints, words] = scratch_arrays<T, std::uint32_t>(
        context, segments * kernels::state_values<size> * shape.blocks * threads,
        held.range.size() / kernels::warp_size);
    if (!held.range.empty()) {
      held.words = words;
      launch(context, "pack_held_bits", kernels::pack_held_bits<In, T>, covering(held.range.size()),
             job, held, runs.start);
    }
    launch(context, "filter_zero_phase", kernels::filter_zero_phase<In, T, size>, shape, job, held,
           first_block, tasks, checkpoints);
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
