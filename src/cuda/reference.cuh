#pragma once

// Fits a tile to an estimator and to the GPU, and launches the reference kernel.

#include <bit>

#include "kernels/reference.cuh"
#include "launch.cuh"

namespace spikefront::detail {

/// The budget of a tile where a table has no better one.
inline constexpr int usual_tile_bytes = 48 << 10;

/// Samples in a default tile. Small tiles let several blocks share a multiprocessor, so that one
/// computes while the others load and store; but channel-major rows need pieces of some length.
inline int usual_tile(const Problem& problem, int tile_bytes = usual_tile_bytes) {
  const auto fitting = static_cast<unsigned>(tile_bytes / (problem.channels * problem.value_bytes));
  const int least = problem.layout == Layout::channel_major ? 64 / problem.value_bytes : 2;
  return std::clamp(static_cast<int>(std::bit_floor(fitting)), least, 2048);
}

/// Whether tiles of channel-major output share the GPU's 32-byte sectors, which is slow.
template <class T>
bool splits_sectors(const Traces<T, Device>& output) {
  return (reinterpret_cast<std::uintptr_t>(output.data) | output.pitch * sizeof(T)) % 32 != 0;
}

template <class T>
class ReferenceLaunch {
 public:
  ReferenceLaunch(Context<Device>& context, const ReferenceJob<T, Device>& job,
                  const TuningTable& table)
      : context_(context),
        job_(job),
        problem_(problem_of(table, job.input)),
        variant_(choose_variant(context, problem_)) {}

  /// Whether shared memory holds a tile. If not the smallest, only `in_any_memory` will do.
  bool fits(int samples = 1) const {
    return bytes(plan(samples, 0, 0)) <= context_.state().max_shared_bytes;
  }

  template <class Estimator>
  void in_shared_memory() const {
    const auto [tiles, threads] = shape<Estimator>(0);
    launch_shared<Estimator>(tiles, threads);
  }

  /// For an estimator that takes a group of any size. Each warp gets `workspace` values.
  template <class Estimator>
  void in_any_memory(int workspace = 0) const {
    const auto [tiles, threads] = shape<Estimator>(workspace);
    if (bytes(tiles) <= context_.state().max_shared_bytes) {
      return launch_shared<Estimator>(tiles, threads);
    }
    const kernels::TilePlan spilled = plan(threads / kernels::warp_size, threads, workspace);
    const std::int64_t blocks = std::min<std::int64_t>(
        ceil_div(job_.input.samples, spilled.samples), context_.state().multiprocessors);
    const auto [scratch] = scratch_arrays<T>(context_, blocks * spilled.values);
    launch(context_, "subtract_reference", kernels::subtract_reference_spilled<T, Estimator>,
           {blocks, threads}, job_, spilled, scratch);
  }

 private:
  static std::size_t bytes(const kernels::TilePlan& plan) { return plan.values * sizeof(T); }

  int default_tile(int lanes) const {
    if (lanes == 1) return usual_tile(problem_);  // A thread to a sample needs many samples.
    if (job_.output.data == nullptr) return kernels::pack_size<T>;
    const int budgeted = usual_tile(problem_, problem_.policy().tile_budget);
    if (job_.input.is_time_major()) return budgeted;
    if (!splits_sectors(job_.output)) return usual_tile(problem_);
    return std::max<int>(128 / sizeof(T), budgeted);
  }

  kernels::TilePlan plan(int samples, int threads, int workspace) const {
    const int pitch = (kernels::slot_of(job_.input.channels - 1) + 1) | 1;
    const bool whole_packs = job_.input.is_time_major() || samples % kernels::pack_size<T> == 0;
    return {
        .samples = samples,
        .pitch = pitch,
        .workspace = workspace,
        .values = samples * (pitch + job_.groups.count) + threads / kernels::warp_size * workspace,
        .loads_packs = whole_packs && kernels::rows_are_aligned(job_.input) &&
                       chosen(variant_.work, samples < 4 ? 1 : kernels::pack_size<T>) > 1,
        .stores_packs = whole_packs && kernels::rows_are_aligned(job_.output)};
  }

  template <class Estimator>
  std::pair<kernels::TilePlan, int> shape(int workspace) const {
    const DeviceState& device = context_.state();
    const bool time_major = job_.input.is_time_major();
    int samples = chosen(variant_.tile, default_tile(Estimator::lanes));
    // A short buffer is spread over the GPU, down to one task for each of a few warps.
    const std::int64_t few_tasks = 4 * kernels::warp_size / Estimator::lanes;
    while (std::int64_t{samples} * job_.groups.count > few_tasks && samples > 1 &&
           job_.input.samples < std::int64_t{samples} * device.multiprocessors) {
      samples /= 2;
    }
    while (samples > 1 &&
           bytes(plan(samples, Estimator::max_threads, workspace)) > device.max_shared_bytes) {
      samples /= 2;
    }
    // The fewer blocks fit on a multiprocessor, the more threads each needs to keep memory busy.
    const std::size_t resident = device.max_shared_bytes / bytes(plan(samples, 0, 0));
    const int usual_threads = Estimator::lanes == 1 || (time_major && resident >= 4) ? 128
                              : resident >= 3 || resident == 0                       ? 512
                                                                                     : 1024;
    const int threads = std::min(chosen(variant_.threads, usual_threads), Estimator::max_threads);
    return {plan(samples, threads, workspace), threads};
  }

  template <class Estimator>
  void launch_shared(const kernels::TilePlan& tiles, int threads) const {
    launch(context_, "subtract_reference", kernels::subtract_reference<T, Estimator>,
           {ceil_div(job_.input.samples, tiles.samples), threads, bytes(tiles)}, job_, tiles);
  }

  Context<Device>& context_;
  const ReferenceJob<T, Device>& job_;
  Problem problem_;
  Variant variant_;
};

}  // namespace spikefront::detail
