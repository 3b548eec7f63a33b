#pragma once

#include <cstdint>

#include "spikefront/core/neighbours_ref.hpp"
#include "spikefront/detail/list.hpp"
#include "spikefront/detail/math.hpp"

namespace spikefront::detail {

/// Where `channel` stands in an ascending row that is not empty, or -1.
template <class Space>
SPIKEFRONT_HD int position_in(Span<const std::int32_t, Space> row, std::int32_t channel) {
  int low = 0;
  int high = static_cast<int>(row.size()) - 1;
  while (low < high) {
    const int middle = (low + high) / 2;
    if (row[middle] < channel) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return row[low] == channel ? low : -1;
}

/// The distances in the list at which a walk looks for competing peaks. Several walks can share
/// them out.
struct Steps {
  int first = 1;
  int stride = 1;
};

/// Both back ends test each candidate with `survives`, and list the survivors in order. If the
/// samples of `candidates` ever descend they report `counts_if_unordered` instead.
template <class T, class Space>
struct DedupJob {
  ListRef<T, Space> candidates;
  NeighboursRef<Space> neighbours;
  ListRef<T, Space> survivors;
  std::int64_t window;
  SampleRange range;    ///< The samples to report.
  const T* thresholds;  ///< Null, or what to divide each channel's strengths by.
  bool keep_ties;
  std::uint8_t* flags;   ///< Null, or receives `survives` of each stored candidate.
  std::uint32_t* masks;  ///< Null, or receives each stored candidate's mask.

  /// Sample numbers are not trusted, so their distance is taken without signed overflow.
  SPIKEFRONT_HD bool within_window(std::int64_t earlier, std::int64_t later) const {
    return static_cast<std::uint64_t>(later) - static_cast<std::uint64_t>(earlier) <=
           static_cast<std::uint64_t>(window);
  }

  SPIKEFRONT_HD T strength(std::int64_t index) const {
    const T absolute = magnitude(candidates.values[index]);
    return thresholds == nullptr ? absolute : absolute / thresholds[candidates.channels[index]];
  }

  SPIKEFRONT_HD bool has_row(std::int64_t index) const {
    return candidates.channels[index] >= 0 && candidates.channels[index] < neighbours.size;
  }

  /// Calls `visit(competing peak, position in the row)` for the competing peaks of a candidate that
  /// has a row, until it returns false. Returns whether it never did.
  template <class Visit>
  SPIKEFRONT_HD bool all_competitors(std::int64_t index, std::int64_t size, Steps steps,
                                     Visit visit) const {
    const std::int64_t sample = candidates.samples[index];
    const auto row = neighbours[candidates.channels[index]];
    const std::int32_t lowest = row[0];
    const std::int32_t highest = row[row.size() - 1];
    const auto goes_on_after = [&](std::int64_t other) {
      const std::int32_t channel = candidates.channels[other];
      if (channel < lowest || channel > highest) return true;
      const int position = position_in(row, channel);
      return position < 0 || visit(other, position);
    };
    // Outwards on both sides at once: a stronger competing peak is most often a near one.
    for (std::int64_t step = steps.first;; step += steps.stride) {
      const bool left = index >= step && within_window(candidates.samples[index - step], sample);
      const bool right =
          index + step < size && within_window(sample, candidates.samples[index + step]);
      if (!left && !right) return true;
      if (left && !goes_on_after(index - step)) return false;
      if (right && !goes_on_after(index + step)) return false;
    }
  }

  /// Whether a competing peak of this candidate may be among those that a truncated list lacks.
  SPIKEFRONT_HD bool undecided(std::int64_t index, std::int64_t size) const {
    return candidates.counts->found > size &&
           within_window(candidates.samples[index], candidates.samples[size - 1]);
  }

  SPIKEFRONT_HD bool survives(std::int64_t index, std::int64_t size, Steps steps = {}) const {
    const std::int64_t sample = candidates.samples[index];
    if (!range.contains(sample) || !has_row(index) || undecided(index, size)) return false;
    const T own = strength(index);
    return all_competitors(index, size, steps, [&](std::int64_t competitor, int) {
      const T other = strength(competitor);
      if (other != own) return !(other > own);
      if (candidates.samples[competitor] != sample) return candidates.samples[competitor] > sample;
      return keep_ties || candidates.channels[competitor] >= candidates.channels[index];
    });
  }

  SPIKEFRONT_HD void write_mask(std::int64_t index, std::int64_t size) const {
    std::uint32_t* const mask = masks + index * neighbours.mask_words;
    for (int word = 0; word < neighbours.mask_words; ++word) mask[word] = 0;
    if (!has_row(index)) return;
    const auto mark = [&](std::int64_t, int position) {
      mask[position / 32] |= 1U << (position % 32);
      return true;
    };
    const std::int32_t channel = candidates.channels[index];
    mark(index, position_in(neighbours[channel], channel));
    all_competitors(index, size, {}, mark);
  }

  /// After a truncated list, `found` also counts every candidate that is undecided or missing: it
  /// is then an upper bound, and above `stored`.
  SPIKEFRONT_HD ListCounts counts_for_survivors(std::int64_t count, std::int64_t size) const {
    ListCounts counts = counts_for(count, survivors.capacity);
    if (candidates.counts->found > size) counts.found += candidates.counts->found - size;
    for (std::int64_t index = size - 1; index >= 0 && undecided(index, size); --index) {
      ++counts.found;
    }
    return counts;
  }

  SPIKEFRONT_HD ListCounts counts_if_unordered(std::int64_t size) const { return {size, 0}; }
};

template <class T>
void run(Context<Host>& context, const DedupJob<T, Host>& job);
template <class T>
void run(Context<Device>& context, const DedupJob<T, Device>& job);

}  // namespace spikefront::detail
