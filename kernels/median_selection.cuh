#pragma once

// The median by selection, a warp to a sample. It looks for a pivot with half of the values below
// it: the middle values are then the greatest below the pivot, and the least of the rest.

#include "reference.cuh"

namespace spikefront::kernels {

/// A lane's share of a sample, in registers. Unused places hold NaN, which no comparison counts.
template <class T, int PerLane>
struct HeldValues {
  T values[PerLane];
  bool has_nan = false;

  __device__ explicit HeldValues(const GroupSample<T>& sample) {
    if (sample.members == nullptr && sample.size == PerLane * warp_size) {
#pragma unroll
      for (int i = 0; i < PerLane; ++i) {
        values[i] = sample.row[lane_index() + slot_of(i * warp_size)];
        has_nan |= detail::is_nan(values[i]);
      }
      return;
    }
#pragma unroll
    for (int i = 0; i < PerLane; ++i) {
      const int index = i * warp_size + lane_index();
      values[i] = index < sample.size ? sample[index] : detail::not_a_number<T>;
      has_nan |= index < sample.size && detail::is_nan(values[i]);
    }
  }

  template <class Visit>
  __device__ void for_each(Visit visit) const {
#pragma unroll
    for (int i = 0; i < PerLane; ++i) visit(values[i]);
  }

  template <class Visit>
  __device__ void for_each_triple(int triples, Visit visit) const {
#pragma unroll
    for (int i = 0; i < PerLane / 3; ++i) {
      if (i < triples) visit(i, values[3 * i], values[3 * i + 1], values[3 * i + 2]);
    }
  }
};

/// A lane's share of a sample that is too large for registers, read anew at each pass.
template <class T>
struct TileValues {
  GroupSample<T> sample;
  bool has_nan = false;

  __device__ explicit TileValues(const GroupSample<T>& sample) : sample(sample) {
    for_each([&](T value) { has_nan |= detail::is_nan(value); });
  }

  template <class Visit>
  __device__ void for_each(Visit visit) const {
    if (sample.members != nullptr) {
      for (int i = lane_index(); i < sample.size; i += warp_size) visit(sample[i]);
      return;
    }
    const auto in_round = [&](int i) { return sample.row[lane_index() + i * slot_of(warp_size)]; };
    const int rounds = sample.size / warp_size;
#pragma unroll 16
    for (int i = 0; i < rounds; ++i) visit(in_round(i));
    if (lane_index() < sample.size % warp_size) visit(in_round(rounds));
  }

  template <class Visit>
  __device__ void for_each_triple(int triples, Visit visit) const {
#pragma unroll 4
    for (int i = 0; i < triples; ++i) {
      const int first = 3 * i * warp_size + lane_index();
      visit(i, sample[first], sample[first + warp_size], sample[first + 2 * warp_size]);
    }
  }
};

template <class T, class Values>
class Selection {
 public:
  __device__ Selection(const Values& values, int size)
      : values_(values), size_(size), below_high_(size) {}

  __device__ T median() {
    T pivot = 0;
    if (search_by_guessing(pivot) || search_among_values(pivot)) return median_around(pivot);
    return detail::median_of_middles(low_, high_, size_);
  }

 private:
  static constexpr int guessed_rounds = 7;
  static constexpr int interpolated_rounds = 4;

  /// On ordinary data a few well-aimed pivots do it. Gives up when they stop making headway.
  __device__ bool search_by_guessing(T& pivot) {
    const int triples = size_ / (3 * warp_size);
    if (triples == 0) return false;
    // Medians of three are deaf to a saturated channel, and so is a geometric mean of ranges.
    T middles = 0;
    float range = 0;
    values_.for_each_triple(triples, [&](int index, T a, T b, T c) {
      const T least = fmin(a, b);
      const T greatest = fmax(a, b);
      middles += fmax(least, fmin(greatest, c));
      if (index == 0) range = static_cast<float>(fmax(greatest, c) - fmin(least, c));
    });
    pivot = warp_sum(middles) * static_cast<T>(quotient(1, triples * warp_size));
    const float typical_range = from_bits(warp_sum(to_bits(range) / warp_size));
    // About the distance between neighbouring values at the middle of a normal distribution.
    T spacing = 2 * typical_range * quotient(1, size_);

    for (int round = 0; round < guessed_rounds && pivot > low_ && !(pivot >= high_); ++round) {
      const int bracketed = below_high_ - below_low_;
      if (splits_at(pivot)) return true;
      if (below_low_ == 0 || below_high_ == size_) {
        const int ranks_to_go = size_ / 2 - below_;
        pivot += static_cast<T>(ranks_to_go) * spacing;
        spacing *= T(1.5);
      } else if (below_high_ - below_low_ == bracketed) {
        break;
      } else {
        pivot = interpolated();
      }
    }
    return false;
  }

  /// Keeps both ends of the bracket on actual values, so every round drops some, ties or not.
  /// Halving in the order of the bits bounds the rounds. If it finds no pivot, the ends are the
  /// middle values.
  __device__ bool search_among_values(T& pivot) {
    low_ = least_from(low_);
    high_ = greatest_below(high_);
    for (int round = 0; low_ < high_ && below_high_ - below_low_ > 2; ++round) {
      pivot = interpolated();
      if (round >= interpolated_rounds || !(pivot > low_ && pivot <= high_)) {
        const Bits<T> low = to_ordered(low_);
        pivot = from_ordered<T>(low + (to_ordered(high_) - low) / 2);
        if (!(pivot > low_)) pivot = high_;
      }
      if (splits_at(pivot)) return true;
      if (below_ < size_ / 2) {
        low_ = least_from(pivot);
      } else {
        high_ = greatest_below(pivot);
      }
    }
    return false;
  }

  /// Whether the pivot lies next to the middle. If not, it becomes an end of the bracket.
  __device__ bool splits_at(T pivot) {
    // Counting in floating point shares the work between two of the GPU's pipelines.
    float count = 0;
    values_.for_each([&](T value) { count += value < pivot ? 1.0F : 0.0F; });
    below_ = warp_sum(static_cast<int>(count));
    if (below_ < size_ / 2) {
      low_ = pivot, below_low_ = below_;
    } else if (below_ > (size_ + 1) / 2) {
      high_ = pivot, below_high_ = below_;
    } else {
      return true;
    }
    return false;
  }

  __device__ T median_around(T pivot) const {
    const T lower = below_ == (size_ + 1) / 2 ? greatest_below(pivot) : 0;
    const T upper = below_ == size_ / 2 ? least_from(pivot) : lower;
    return detail::median_of_middles(lower, upper, size_);
  }

  __device__ T interpolated() const {
    const float share = quotient(size_ - 2 * below_low_, 2 * (below_high_ - below_low_));
    return detail::fused(high_ - low_, static_cast<T>(share), low_);
  }

  __device__ T least_from(T bound) const {
    T least = detail::infinity<T>;
    values_.for_each([&](T value) {
      if (value >= bound) least = fmin(least, value);
    });
    return warp_min(least);
  }

  /// A bound of NaN is above everything, infinity included.
  __device__ T greatest_below(T bound) const {
    T greatest = -detail::infinity<T>;
    values_.for_each([&](T value) {
      if (!(value >= bound)) greatest = fmax(greatest, value);
    });
    return warp_max(greatest);
  }

  /// Approximate, which only aims the pivots and cannot change the result.
  __device__ static float quotient(int a, int b) {
    return __fdividef(static_cast<float>(a), static_cast<float>(b));
  }

  const Values& values_;
  int size_;
  int below_ = 0;  // Values below the latest pivot.
  // The middle values lie between the ends, and have the ranks [below_low_, below_high_).
  T low_ = -detail::infinity<T>;
  T high_ = detail::not_a_number<T>;
  int below_low_ = 0;
  int below_high_;
};

template <class Values, int MaxThreads>
struct SelectionMedian {
  static constexpr int lanes = warp_size;
  static constexpr int max_threads = MaxThreads;

  template <class T>
  __device__ static T estimate(const GroupSample<T>& sample) {
    const Values values(sample);
    if (__any_sync(all_lanes, values.has_nan) != 0) return detail::not_a_number<T>;
    return Selection<T, Values>(values, sample.size).median();
  }
};

}  // namespace spikefront::kernels
