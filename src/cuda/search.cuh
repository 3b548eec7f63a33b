#pragma once

// Launches the search that peaks and crossings share.

#include "kernels/common/search.cuh"
#include "launch.cuh"
#include "spikefront/detail/memory.hpp"

namespace spikefront::detail {

inline constexpr Policy search_policy{
    .usual = {.threads = 128, .work = 32}, .threads = {128, 256, 512}, .work = {16, 32, 64}};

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

/// The sizes of what `list_hits` needs, for a bitmap of so many bits.
struct ListPlan {
  static constexpr int least_share = 64;

  ListPlan(Context<Device>& context, std::int64_t bits)
      : segments(ceil_div(bits, kernels::segment_bits)),
        blocks(std::clamp<std::int64_t>(segments / least_share, 1,
                                        std::int64_t{4} * context.state().multiprocessors)) {}

  std::int64_t words() const { return segments * kernels::segment_words; }

  std::int64_t segments;
  std::int64_t blocks;
};

/// Arrays that follow each other in scratch memory take one call.
inline void zero_between(Context<Device>& context, void* first, void* last) {
  const auto bytes = static_cast<char*>(last) - static_cast<char*>(first);
  run(context, ZeroJob{first, static_cast<std::size_t>(bytes)});
}

template <class Rule>
void search(Context<Device>& context, const TuningTable& table, const Rule& rule) {
  const auto traces = rule.traces();
  const auto& output = rule.job.output;
  const Variant variant = choose_variant(context, problem_of(table, rule.job.traces));
  const Variant& usual = table.in(rule.job.traces.layout).usual;
  const ListPlan listing(context, traces.samples * traces.channels);
  const auto [segments, list_blocks] = listing;
  const auto [words, counts, posted] = scratch_arrays<std::uint32_t, int, std::int64_t>(
      context, listing.words(), segments, list_blocks);
  const kernels::Marks marks{words,          counts,          segments,
                             traces.range(), traces.channels, output.order == Order::by_time};

  if (segments > 0) {
    zero_between(context, words, posted + list_blocks);
    const bool is_small =
        segments < 256;  // As a live chunk is, which needs all the threads it can get.
    const kernels::Sweep sweep =
        plan_sweep(traces, chosen(variant.work, is_small ? 1 : usual.work));
    launch(context, "mark_hits", kernels::mark_hits<Rule>,
           covering(sweep.threads, chosen(variant.threads, usual.threads)), rule, marks, sweep);
  }
  launch(context, "list_hits", kernels::list_hits<Rule>,
         LaunchShape{.blocks = list_blocks, .threads = kernels::list_threads, .overlaps = true},
         rule, marks, posted, output);
}

}  // namespace spikefront::detail
