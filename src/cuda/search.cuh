#pragma once

// Launches the search that peaks and crossings share.

#include "kernels/common/search.cuh"
#include "launch.cuh"
#include "scan.hpp"
#include "spikefront/detail/memory.hpp"

namespace spikefront::detail {

template <class T>
kernels::Sweep plan_sweep(const Traces<const T, Device>& traces, int work) {
  using kernels::packs_in_flight;
  using kernels::warp_size;
  constexpr int pack = kernels::pack_size<T>;
  const auto steps = ceil_div(work, std::int64_t{packs_in_flight} * pack) * packs_in_flight;
  const int overhang = kernels::rows_are_aligned(traces) ? 0 : pack - 1;
  const std::int64_t packs = ceil_div(traces.row_length() + overhang, pack);
  std::int64_t across = packs;
  std::int64_t rows = 0;
  std::int64_t threads = 0;
  if (traces.is_time_major()) {
    // Enough rows that even narrow ones give several warps one unbroken run of memory.
    rows = ceil_div(ceil_div(256, packs), pack) * pack;
    threads = ceil_div(traces.samples, rows * steps) * rows * packs;
  } else {
    across = ceil_div(packs, warp_size * steps);
    threads = traces.channels * across * warp_size;
  }
  require(threads <= UINT32_MAX, "{} samples of {} channels are too many for one search",
          traces.samples, traces.channels);
  return {static_cast<unsigned>(threads), static_cast<unsigned>(across),
          static_cast<unsigned>(rows), static_cast<int>(steps)};
}

template <class Rule>
void search(Context<Device>& context, const TuningTable& table, const Rule& rule) {
  const auto traces = rule.traces();
  const auto& output = rule.job.output;
  const Variant variant = choose_variant(context, problem_of(table, rule.job.traces));
  const Variant& usual = table.in(rule.job.traces.layout).usual;
  const std::int64_t segments = ceil_div(traces.samples * traces.channels, kernels::segment_bits);
  PrefixSum prefix_sum(context, segments + 1);
  const auto [words, counts, scan_scratch] = scratch_arrays<std::uint32_t, kernels::Count, char>(
      context, segments * kernels::segment_words, segments + 1, prefix_sum.scratch_bytes());
  const kernels::Marks marks{words,          counts,          segments,
                             traces.range(), traces.channels, output.order == Order::by_time};

  if (segments > 0) {
    run(context,
        ZeroJob{words, static_cast<std::size_t>(scan_scratch - reinterpret_cast<char*>(words))});
    const bool is_small = segments < kernels::few_segments;
    const kernels::Sweep sweep =
        plan_sweep(traces, chosen(variant.work, is_small ? 1 : usual.work));
    launch(context, "mark_hits", kernels::mark_hits<Rule>,
           covering(sweep.threads, chosen(variant.threads, usual.threads)), rule, marks, sweep);
    if (!is_small) prefix_sum(scan_scratch, counts);
  }
  const std::int64_t entries = std::max(output.list.capacity, output.channel_offsets.size());
  const std::int64_t blocks =
      std::clamp<std::int64_t>(ceil_div(entries, kernels::list_threads), 1,
                               std::int64_t{4} * context.state().multiprocessors);
  launch(context, "list_hits", kernels::list_hits<Rule>, {blocks, kernels::list_threads}, rule,
         marks, output);
}

}  // namespace spikefront::detail
