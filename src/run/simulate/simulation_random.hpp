#pragma once

#include <cstdint>

namespace spikefront::run {

/// What a stream of random numbers is for.
enum class Purpose : std::uint64_t {
  channel,
  neuron,
  firing,
  noise,
  common,
  transient,
  pop,
  coupling
};

/// SplitMix64. Unlike the standard engines it starts in no time, so that every frame can have its
/// own, and unlike the standard distributions it gives the same numbers with every compiler.
class Random {
 public:
  Random(std::uint64_t seed, Purpose purpose, std::int64_t first, std::int64_t second = 0)
      : state_(seed) {
    state_ = bits() + static_cast<std::uint64_t>(purpose);
    state_ = bits() + static_cast<std::uint64_t>(first);
    state_ = bits() + static_cast<std::uint64_t>(second);
  }

  std::uint64_t bits() {
    std::uint64_t z = state_ += 0x9e3779b97f4a7c15;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
  }

  double uniform(double low = 0, double high = 1) {
    return low + (high - low) * static_cast<double>(bits() >> 11) * 0x1p-53;
  }

 private:
  std::uint64_t state_;
};

}  // namespace spikefront::run
