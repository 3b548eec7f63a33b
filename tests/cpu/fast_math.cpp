// This program is compiled and linked with -ffast-math, as a user's may be.

#include <gtest/gtest.h>

#include <bit>
#include <cstdint>
#include <vector>

#include "spikefront/convert.hpp"
#include "spikefront/core/template_state.hpp"
#include "spikefront/noise.hpp"
#include "spikefront/probe.hpp"
#include "spikefront/stream/events.hpp"
#include "spikefront/stream/noise.hpp"

namespace spikefront::test {
namespace {

/// Hides a value from the optimiser, which assumes that there are no NaNs.
float from_bits(std::uint32_t bits) {
  const volatile std::uint32_t hidden = bits;
  return std::bit_cast<float>(std::uint32_t{hidden});
}

TEST(FastMath, PositionsThatAreNotNumbersAreStillRefused) {
  for (const std::uint32_t bits : {0x7fc00000U, 0x7f800000U}) {
    Eigen::MatrixX2f positions = Eigen::MatrixX2f::Zero(3, 2);
    positions(1, 1) = from_bits(bits);
    EXPECT_THROW((void)neighbours_within(positions, 50), std::invalid_argument);
  }
  EXPECT_THROW((void)neighbours_within(Eigen::MatrixX2f::Zero(3, 2), from_bits(0x7fc00000U)),
               std::invalid_argument);
}

TEST(FastMath, VariancesAreStillRoundedCorrectly) {
  constexpr int width = 1000;
  for (const int count : {3, 7, 41, 1001}) {
    TemplateState<float> state{.width = width, .unit_channels = {{0, 1}, {0}}, .counts = {count}};
    // Each quotient is whole, which multiplying by the reciprocal often misses.
    for (int k = 0; k < width; ++k) state.m2.push_back(static_cast<float>(k * count));
    const auto variance = state.variance(0);
    for (int k = 0; k < width; ++k) ASSERT_EQ(variance(0, k), static_cast<float>(k)) << count;
  }
}

TEST(FastMath, EventsStillHaveTheirPeaksAndANaNStillGivesNoHeight) {
  Context<Host> cpu({.tuning = {.use_cache = false}});
  EventTracker<float, Host> tracker(cpu, 1, {2.0});
  const std::vector<float> values{0, 3, 7, 4, 0};
  const auto events = tracker.push(cpu, time_major<Host>(values.data(), 1, 5));
  ASSERT_EQ(events.size(), 1);
  EXPECT_EQ(events[0].peak, 2);
  EXPECT_EQ(std::bit_cast<std::uint32_t>(events[0].value), std::bit_cast<std::uint32_t>(7.0F));

  const NoiseEstimate<float> estimate{{from_bits(0x7fc00000U)}, {ChannelState::good}};
  EXPECT_EQ(std::bit_cast<std::uint32_t>(estimate.heights(5)[0]), 0x7f800000U);
}

TEST(FastMath, DenormalsAreNotFlushedOnAnyThread) {
  Context<Host> cpu({.threads = 2, .tuning = {.use_cache = false}});
  for (const int samples : {1, 1 << 20}) {
    const std::vector<float> input(samples, from_bits(5));
    std::vector<float> output(samples);
    convert(cpu, time_major<Host>(input.data(), 1, samples),
            time_major<Host>(output.data(), 1, samples), {.gains = std::vector{2.0F}});
    for (const float value : output) ASSERT_EQ(std::bit_cast<std::uint32_t>(value), 10);
    const float noise = measure_noise(cpu, time_major<Host>(input.data(), 1, samples))[0];
    EXPECT_EQ(std::bit_cast<std::uint32_t>(noise), 7);
  }
}

}  // namespace
}  // namespace spikefront::test
