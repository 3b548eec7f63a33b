#pragma once

#include <cstdint>
#include <type_traits>

#include "spikefront/core/space.hpp"
#include "spikefront/detail/lifetime.hpp"

namespace spikefront {

/// The samples `[start, stop)`. The default is all of them.
struct SampleRange {
  std::int64_t start = INT64_MIN;
  std::int64_t stop = INT64_MAX;

  SPIKEFRONT_HD constexpr bool empty() const { return stop <= start; }
  /// At most `INT64_MAX`, which is the size of the default range.
  SPIKEFRONT_HD constexpr std::int64_t size() const {
    if (empty()) return 0;
    return start < 0 && stop > INT64_MAX + start ? INT64_MAX : stop - start;
  }
  SPIKEFRONT_HD constexpr bool contains(std::int64_t sample) const {
    return start <= sample && sample < stop;
  }
  /// The part of this range that lies in `bounds`; an empty range in `bounds` if there is none.
  [[nodiscard]] SPIKEFRONT_HD constexpr SampleRange within(SampleRange bounds) const {
    const std::int64_t first = bounds.clamp(start);
    return {first, SampleRange{first, bounds.stop}.clamp(stop)};
  }
  /// The nearest of `start` to `stop`, both included.
  SPIKEFRONT_HD constexpr std::int64_t clamp(std::int64_t sample) const {
    const std::int64_t capped = sample < stop ? sample : stop;
    return capped < start ? start : capped;
  }
  friend constexpr bool operator==(SampleRange, SampleRange) = default;
};

enum class Layout {
  channel_major,  ///< `[channels, samples]`: a row is one channel
  time_major,     ///< `[samples, channels]`: a row is one sample, as in recording files
};

/// The samples before a spike, and from it on.
struct SpikeMargins {
  int before = INT32_MAX;
  int after = INT32_MAX;
};

/// A view of channels over time. It owns nothing, and can be passed to a kernel.
///
/// Samples are numbered from `first_sample`, here and in every list and range used with the view.
template <class T, class Space>
struct Traces {
  using value_type = std::remove_const_t<T>;

  T* data = nullptr;
  int channels = 0;
  std::int64_t samples = 0;
  std::int64_t pitch = 0;  ///< Values from the start of one row to the start of the next.
  Layout layout = Layout::time_major;
  std::int64_t first_sample = 0;
  bool is_numbered = false;  ///< Set by `starting_at`: a `first_sample` of 0 is then meant.
  /// The traces of a `Detection` hold only this much about each spike. Reading further is refused.
  SpikeMargins margins{};

  SPIKEFRONT_HD constexpr bool is_time_major() const { return layout == Layout::time_major; }
  SPIKEFRONT_HD constexpr std::int64_t rows() const { return is_time_major() ? samples : channels; }
  SPIKEFRONT_HD constexpr std::int64_t row_length() const {
    return is_time_major() ? channels : samples;
  }
  SPIKEFRONT_HD constexpr std::int64_t channel_stride() const {
    return is_time_major() ? 1 : pitch;
  }
  SPIKEFRONT_HD constexpr std::int64_t sample_stride() const { return is_time_major() ? pitch : 1; }
  SPIKEFRONT_HD constexpr SampleRange range() const {
    return {first_sample, first_sample + samples};
  }

  SPIKEFRONT_HD constexpr T& operator()(int channel, std::int64_t sample) const {
    return data[channel * channel_stride() + (sample - first_sample) * sample_stride()];
  }

  /// The samples of `wanted` that this view has, under the same numbers.
  [[nodiscard]] SPIKEFRONT_HD constexpr Traces slice(SampleRange wanted) const {
    const SampleRange part = wanted.within(range());
    T* const start = part.empty() ? data : &(*this)(0, part.start);
    return {start, channels, part.size(), pitch, layout, part.start, is_numbered, margins};
  }

  /// The same values, with the first sample numbered `sample`.
  [[nodiscard]] SPIKEFRONT_HD constexpr Traces starting_at(std::int64_t sample) const {
    return {data, channels, samples, pitch, layout, sample, true, margins};
  }

  template <class Constant>
    requires std::same_as<Constant, const T>
  SPIKEFRONT_HD constexpr operator Traces<Constant, Space>() const {
    return {data, channels, samples, pitch, layout, first_sample, is_numbered, margins};
  }
};

/// Views `[channels, samples]` values. A pitch of 0 means that the rows adjoin.
template <class Space, class T>
SPIKEFRONT_HD constexpr Traces<T, Space> channel_major(T* data SPIKEFRONT_BORROWS, int channels,
                                                       std::int64_t samples,
                                                       std::int64_t pitch = 0) {
  return {data, channels, samples, pitch == 0 ? samples : pitch, Layout::channel_major};
}

/// Views `[samples, channels]` values. A pitch of 0 means that the rows adjoin.
template <class Space, class T>
SPIKEFRONT_HD constexpr Traces<T, Space> time_major(T* data SPIKEFRONT_BORROWS, int channels,
                                                    std::int64_t samples, std::int64_t pitch = 0) {
  return {data, channels, samples, pitch == 0 ? channels : pitch, Layout::time_major};
}

namespace detail {

/// The value type of a view or a list, without `const`.
template <class View>
using ValueOf = typename std::remove_cvref_t<View>::value_type;

}  // namespace detail
}  // namespace spikefront
