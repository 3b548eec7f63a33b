#pragma once

namespace spikefront {

/// Where a spike comes from, in µm: `x` and `y` as for a `Site`, and `z` away from the probe.
template <class T>
struct Location {
  T x;
  T y;
  T z;

  friend constexpr bool operator==(const Location&, const Location&) = default;
};

}  // namespace spikefront
