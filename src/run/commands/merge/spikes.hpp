#pragma once

// The spikes of a range, from its files into those of the merged result, a block at a time.

#include <cstdint>
#include <functional>

#include "run/commands/merge/range_result.hpp"
#include "run/engine/description_files.hpp"
#include "run/result/peak_file.hpp"

namespace spikefront::run {

/// Is told how far the spikes have come.
using Reached = std::function<void(std::int64_t sample)>;

/// What the run of a `detect` result told of each spike.
DescriptionPlan descriptions_in(const RangeResult& result, const UnitTemplates& templates);

struct PeakWriters {
  const DescriptionPlan& plan;
  const std::vector<std::int32_t>& columns;  ///< Of each channel, ascending.
  TableFile<PeakRow>& peaks;
  DescriptionFiles& descriptions;
  Activity& activity;
};

void copy_peaks(const RangeResult& result, Context<Host>& cpu, const PeakWriters& writers,
                const Reached& reached);

void for_each_block_of_sorted(const RangeResult& result, std::int64_t units,
                              const std::function<void(const std::vector<SortedSpike>&)>& use);

}  // namespace spikefront::run
