#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "spikefront/core/traces.hpp"

namespace spikefront::detail {

/// So many equal stored values in a row are no signal: a gap, padding, or a dead or saturated
/// input.
inline constexpr std::int64_t least_constant_run = 32;

/// The intervals in which none of some columns changes, over adjoining blocks of a recording.
class ConstantRuns {
 public:
  struct Run {
    SampleRange samples{0, 0};
    std::size_t hash = 0;  ///< Of the values that repeat.
  };

  /// Samples so close that every long run holds one of them, and the `length - 1` after it.
  static std::vector<std::int64_t> probes_in(SampleRange block, int length = 2) {
    std::vector<std::int64_t> probes;
    for (auto t = block.start; t + length <= block.stop; t += least_constant_run - length + 1) {
      probes.push_back(t);
    }
    return probes;
  }

  /// The runs at both ends of a block that is not empty, and the long ones that hold a probe.
  template <class T>
  static std::vector<Run> find(Traces<const T, Host> block, std::span<const std::int32_t> columns,
                               std::span<const std::int64_t> probes) {
    const SampleRange range = block.range();
    const auto repeats = [&](std::int64_t t) {
      return std::ranges::all_of(columns, [&](int c) { return block(c, t) == block(c, t - 1); });
    };
    std::vector<Run> runs;
    const auto add_run_at = [&](std::int64_t t) {
      if (!runs.empty() && t < runs.back().samples.stop) return;
      auto [start, stop] = SampleRange{t, t + 1};
      while (start > range.start && repeats(start)) --start;
      while (stop < range.stop && repeats(stop)) ++stop;
      if (stop - start < least_constant_run && start > range.start && stop < range.stop) return;
      Run& run = runs.emplace_back(Run{{start, stop}});
      for (const int c : columns) {
        const T value = block(c, t);
        // NOLINTNEXTLINE(misc-redundant-expression): a NaN equals nothing, so each is new.
        run.hash = run.hash * 1000003 + (value == value ? std::hash<T>{}(value) : t);
      }
    };
    add_run_at(range.start);
    for (const std::int64_t t : probes) {
      if (repeats(t + 1)) add_run_at(t);
    }
    add_run_at(range.stop - 1);
    return runs;
  }

  /// Takes what `find` gave for the next block.
  void append(const std::vector<Run>& runs) {
    for (const Run& run : runs) {
      if (!latest_.samples.empty() && run.samples.start == latest_.samples.stop &&
          run.hash == latest_.hash) {
        latest_.samples.stop = run.samples.stop;
        continue;
      }
      if (latest_.samples.size() >= least_constant_run) long_.push_back(latest_.samples);
      latest_ = run;
    }
  }

  /// The run that goes on at the end of the last block.
  SampleRange latest() const { return latest_.samples; }

  /// The parts of `window` that are in a long run, or all of it if it is in one run of any length.
  std::vector<SampleRange> within(SampleRange window) const {
    std::vector<SampleRange> runs = long_;
    if (latest().size() >= least_constant_run || latest().within(window) == window) {
      runs.push_back(latest());
    }
    for (SampleRange& run : runs) run = run.within(window);
    std::erase_if(runs, [](SampleRange run) { return run.empty(); });
    return runs;
  }

 private:
  std::vector<SampleRange> long_;
  Run latest_;
};

}  // namespace spikefront::detail
