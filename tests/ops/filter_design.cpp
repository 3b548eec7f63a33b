// Which bands are accepted, and that those keep the promised accuracy in `float`.

#include <array>
#include <numbers>

#include "support/filter.hpp"
#include "support/fixture.hpp"

namespace spikefront::test {
namespace {

/// Noise of 5 counts under an offset, a slow wave, hum, and all three; and two full-scale steps.
Signals hard_inputs(double rate, std::int64_t samples) {
  Random random(samples);
  const auto wave = [&](double hertz, std::int64_t t) {
    return 2000 * std::sin(2 * std::numbers::pi * hertz * static_cast<double>(t) / rate + 1);
  };
  Signals x(6, samples);
  for (std::int64_t t = 0; t < samples; ++t) {
    const double noise = 5 * random.gaussian();
    x(0, t) = std::round(noise + 30000);
    x(1, t) = std::round(noise + wave(3, t));
    x(2, t) = std::round(noise + wave(50, t));
    x(3, t) = std::round(noise + 28000 + wave(7, t) + wave(60, t));
    x(4, t) = t < samples / 2 ? 32767 : -32768;
    x(5, t) = std::round(noise + (t < samples / 3 ? -32000 : 32000));
  }
  return x;
}

void expect_accurate(const Band& band, std::int64_t samples) {
  auto cpu = make_context<Host>();
  const Signals x = hard_inputs(band.sample_rate, samples);
  for (const Pass pass : {Pass::zero_phase, Pass::causal}) {
    EXPECT_LT(share_of_filter_bound(run_filter(cpu, x, {pass, band}), filter_oracle(x, pass, band)),
              1)
        << pass << ", " << describe(band) << ", " << samples << " samples";
  }
}

/// Long enough for the zero-phase filter to join two blocks.
void expect_accurate(const Band& band) {
  const detail::BlockGrid grid = Butterworth(band).grid();
  expect_accurate(band, grid.length + grid.warm_up + 1000);
}

TEST(FilterOracle, MatchesValuesFromSciPy) {
  // Samples 1, N / 2 and N - 1 of the filtered `1000 + 7 t^2 mod 101`, from SciPy 1.17.
  struct Known {
    Pass pass;
    Band band;
    int samples;
    std::array<double, 3> values;
  };
  const std::vector<Known> known{
      {Pass::zero_phase, {30000, 300, 6000, 5}, 200, {12.32277999, -38.49970616, -0.54701663}},
      {Pass::zero_phase, {30000, 300, 6000, 5}, 10, {7.34709583, 22.90399344, 11.15798608}},
      {Pass::zero_phase, {10000, 300, 0, 5}, 200, {1.09620164, -35.00991634, 5.35889314}},
      {Pass::zero_phase, {20000, 500, 9000, 2}, 200, {-1.16749665, -47.35827708, 6.88516160}},
      {Pass::causal, {30000, 300, 6000, 5}, 200, {0.12533660, -18.51577465, -14.76909714}},
      {Pass::causal, {50000, 100, 0, 8}, 200, {6.77814407, -51.63163453, 20.74763938}},
  };
  for (const auto& [pass, band, samples, values] : known) {
    Signals x(1, samples);
    for (int t = 0; t < samples; ++t) x(0, t) = 1000 + 7 * t * t % 101;
    const Signals y = filter_oracle(x, pass, band);
    EXPECT_NEAR(y(0, 1), values[0], 1e-7) << describe(band);
    EXPECT_NEAR(y(0, samples / 2), values[1], 1e-7) << describe(band);
    EXPECT_NEAR(y(0, samples - 1), values[2], 1e-7) << describe(band);
  }
}

TEST(FilterDesign, EveryUsualBandIsAccepted) {
  for (int rate = 10000; rate <= 50000; rate += 2500) {
    for (int order = 1; order <= 8; ++order) {
      for (const double low : {100, 150, 300, 1000, 4000}) {
        EXPECT_NO_THROW(Butterworth({1.0 * rate, low, 0, order}));
        EXPECT_NO_THROW(Butterworth({1.0 * rate, low, low + 200, order}));
        EXPECT_NO_THROW(Butterworth({1.0 * rate, low, 0.49 * rate, order}));
      }
    }
    if (rate >= 12500) {
      EXPECT_NO_THROW(Butterworth({.sample_rate = 1.0 * rate}));
    }
  }
}

TEST(FilterDesign, UsualBandsAreAccurateOnHardInput) {
  for (const double rate : {10000, 12500, 30000, 50000}) {
    for (const double low : {100, 300}) {
      for (const double high : {0.0, rate < 12500 ? 4000.0 : 6000.0}) {
        expect_accurate({rate, low, high});
        for (const int samples : {2, 3, 10, 34, 200}) expect_accurate({rate, low, high}, samples);
      }
    }
  }
}

TEST(FilterDesign, BandsAtTheLimitsAreAccurateOnHardInput) {
  expect_accurate({50000, 100, 300, 8});
  expect_accurate({30000, 27, 0, 8});
  expect_accurate({30000, 36, 3000, 6});
  expect_accurate({2500, 2.5, 0, 2});
  expect_accurate({30000, 3, 0, 1});
  expect_accurate({30000, 100, 14850, 8});
  expect_accurate({10000, 4900, 4950, 3});
  expect_accurate({10000, 4980, 0, 5});
  expect_accurate({30000, 1000, 1020, 4});
}

TEST(FilterDesign, AGentleBandIsAFirstOrderHighPassAndAButterworthLowPass) {
  auto cpu = make_context<Host>();
  const auto warped = [](double hertz) { return std::tan(std::numbers::pi * hertz / 30000); };
  for (const int order : {1, 2, 5, 8}) {
    for (const double hertz : {50, 300, 2000, 6000, 9000}) {
      Signals x(2, 3000);
      for (int t = 0; t < x.samples; ++t) {
        x(0, t) = std::sin(2 * std::numbers::pi * hertz * t / 30000);
        x(1, t) = std::cos(2 * std::numbers::pi * hertz * t / 30000);
      }
      const Signals y = run_filter(cpu, x,
                                   {.pass = Pass::causal,
                                    .band = {.sample_rate = 30000, .order = order, .gentle = true},
                                    .precision = in_double});
      const double expected = 1 / std::hypot(1, warped(300) / warped(hertz)) /
                              std::hypot(1, std::pow(warped(hertz) / warped(6000), order));
      EXPECT_NEAR(std::hypot(y(0, 2999), y(1, 2999)), expected, 1e-9) << order << ", " << hertz;
    }
  }
}

TEST(FilterDesign, OnlyACausalFilterIsGentleByDefault) {
  auto cpu = make_context<Host>();
  const auto response = [&](Pass pass, std::optional<bool> gentle) {
    std::vector<float> impulse(200);
    std::vector<float> values(200);
    impulse[100] = 1;
    const auto x = time_major<Host>(impulse.data(), 1, 200);
    const auto y = time_major<Host>(values.data(), 1, 200);
    const Butterworth band({.sample_rate = 30000, .gentle = gentle});
    if (pass == Pass::causal) {
      CausalFilter<float, Host>(cpu, band, 1).apply(cpu, x, y);
    } else {
      filter_zero_phase(cpu, x, band, y);
    }
    return values;
  };
  for (const Pass pass : {Pass::zero_phase, Pass::causal}) {
    EXPECT_EQ(response(pass, std::nullopt), response(pass, pass == Pass::causal));
    EXPECT_NE(response(pass, true), response(pass, false));
  }
}

TEST(FilterDesign, GentleBandsAreAccurateOnHardInput) {
  auto cpu = make_context<Host>();
  for (Band band : {Band{30000, 300, 6000, 2},
                    {50000, 100, 300, 8},
                    {30000, 3, 0, 5},
                    {30000, 36, 3000, 6},
                    {30000, 100, 14850, 8},
                    {10000, 4900, 4950, 3},
                    {30000, 1000, 1020, 4}}) {
    band.gentle = true;
    const detail::BlockGrid grid = Butterworth(band).grid();
    const Signals x = hard_inputs(band.sample_rate, grid.length + grid.warm_up + 1000);
    for (const Pass pass : {Pass::zero_phase, Pass::causal}) {
      const Signals exact =
          run_filter(cpu, x, {.pass = pass, .band = band, .precision = in_double});
      EXPECT_LT(share_of_filter_bound(run_filter(cpu, x, {pass, band}), exact), 1)
          << pass << ", " << describe(band);
    }
  }
}

TEST(FilterDesign, BandsThatWouldMissTheBoundAreRefused) {
  const auto refuses = [](const Band& band, std::initializer_list<const char*> words) {
    return refused([&] { return Butterworth(band); }, words);
  };
  EXPECT_TRUE(refuses({30000, 10, 6000}, {"10", "too low"}));
  EXPECT_TRUE(refuses({30000, 1e-300, 0, 1}, {"too low"}));
  EXPECT_TRUE(refuses({1000, 2.2, 3.3, 7}, {"2.2", "3.3", "too narrow"}));
  EXPECT_TRUE(refuses({1000, 1.63, 13.42, 8}, {"too narrow"}));
  EXPECT_TRUE(refuses({1000, 3.21, 3.61, 4}, {"too narrow"}));
  EXPECT_TRUE(refuses({1000, 9.35, 9.64, 8}, {"too narrow"}));
  EXPECT_TRUE(refuses({30000, 5000, 5040, 8}, {"too narrow"}));
  EXPECT_TRUE(refuses({30000, 300, 14950}, {"14950", "14850"}));

  EXPECT_TRUE(refuses({.sample_rate = 0}, {"sample_rate"}));
  EXPECT_TRUE(refuses({.sample_rate = inf}, {"sample_rate"}));
  EXPECT_TRUE(refuses({.sample_rate = 30000, .order = 0}, {"order"}));
  EXPECT_TRUE(refuses({.sample_rate = 30000, .order = 9}, {"order", "9"}));
  for (const double low : {0.0, -300.0, 15000.0, nan})
    EXPECT_TRUE(refuses({.sample_rate = 30000, .low = low, .high = 0}, {"low edge"}));
  for (const double high : {300.0, -1.0, nan, inf})
    EXPECT_TRUE(refuses({.sample_rate = 30000, .high = high}, {"high edge"}));
}

}  // namespace
}  // namespace spikefront::test
