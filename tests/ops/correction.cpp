#include "spikefront/correction.hpp"

#include <algorithm>

#include "support/cleaning.hpp"
#include "support/fixture.hpp"

namespace spikefront::test {
namespace {

constexpr double rate = 30000;
constexpr int step = 768;

/// Within 0.1 s, the tip rises by `size` µm, and the tissue 1 mm above it sinks by half as much.
Drift shear(double size) { return {{0, 0.1}, {0, 1000}, {0, 0, size, -size / 2}}; }

Drift constant(double displacement) { return {{0}, {0}, {displacement}}; }

std::vector<Site> grid_of_sites(int columns, int rows, double pitch) {
  std::vector<Site> sites;
  sites.reserve(std::size_t{1} * columns * rows);
  for (int row = 0; row < rows; ++row) {
    for (int column = 0; column < columns; ++column) sites.push_back({pitch * column, pitch * row});
  }
  return sites;
}

class CorrectionTest : public TargetTest {
 protected:
  Signals corrected(const DriftCorrection& correction, const Signals& x,
                    const Placement& placement = {},
                    const std::vector<std::vector<double>>& settings = {}) {
    return on_target([&]<class T, class Space>(Context<Space>& context, T) {
      const Placed<T, Space> input(context, x, placement);
      const Placed<T, Space> output(context, x.channels, x.samples,
                                    {placement.layout, 2 * placement.row_gap, placement.row_gap});
      DriftCorrector<T, Space> corrector(context, correction);
      for (const std::vector<double>& each : settings) corrector.set_displacement(context, each);
      corrector.apply(context, input.view(), output.view().starting_at(placement.first_sample));
      return output.read();
    });
  }

  /// `[outputs, inputs]` at the start of the recording, for up to a step of channels.
  Signals weights_of(const DriftCorrection& correction,
                     const std::vector<std::vector<double>>& settings = {}) {
    Signals impulses(correction.channels(), correction.channels());
    for (int c = 0; c < impulses.channels; ++c) impulses(c, c) = 1;
    return corrected(correction, impulses, {}, settings);
  }

  /// Each step is multiplied by the weights of the displacement at its middle.
  void expect_steps(const std::vector<Site>& sites, const Motion& motion, const Signals& x) {
    const DriftCorrection correction(sites, motion, rate);
    for (Placement placement : one_of_each_layout(random)) {
      placement.first_sample = placement.layout == Layout::time_major ? step - 20 : 3 * step;
      EXPECT_TRUE(same(corrected(correction, x, placement),
                       oracle::correct_drift(correction, x, placement.first_sample, precision())))
          << x.channels << " channels, " << x.samples << " samples, " << placement;
    }
  }
};
SPIKEFRONT_ON_EVERY_TARGET(CorrectionTest);

TEST_P(CorrectionTest, WeightsAreThoseOfKrigingButForTheSmallest) {
  std::vector<Site> faulty = staggered_sites(70, 2);
  faulty[0].good = faulty[17].good = false;
  std::ranges::reverse(faulty);
  for (const std::vector<Site>& sites : {faulty, grid_of_sites(4, 10, 17.5)}) {
    for (const double displacement : {0, 7, -33, 1000}) {
      const Signals actual =
          weights_of({sites, {{0, constant(displacement)}, {1, constant(displacement)}}, rate});
      for (int c = 0; c < actual.channels; ++c) {
        const std::vector<double> exact = oracle::kriging_row(sites, c, displacement);
        const double largest = std::ranges::max(exact);
        ASSERT_GT(largest, 0.1);
        for (int input = 0; input < actual.channels; ++input) {
          const bool is_kept = actual(c, input) != 0;
          ASSERT_NEAR(actual(c, input), exact[input], is_kept ? 1e-5 : 0.002 * largest)
              << c << ", " << input << ", " << displacement;
          ASSERT_TRUE(!is_kept || (sites[input].good && sites[input].shank == sites[c].shank));
        }
      }
    }
  }
}

TEST_P(CorrectionTest, SizesAroundEveryEdge) {
  for (const int samples : around({1, 20, 48, 128, step, step + 20})) {
    expect_steps(staggered_sites(13), {{0, shear(60)}},
                 signals(13, samples, Distribution::gaussian));
  }
  for (const int channels : around({4, 64, 128, 384})) {
    expect_steps(staggered_sites(channels), {{0, shear(60)}},
                 signals(channels, 30, Distribution::gaussian));
  }
}

TEST_P(CorrectionTest, RowsThatAreLongOrLieFarApart) {
  const Signals x = signals(200, 150, Distribution::gaussian);
  expect_steps(grid_of_sites(8, 25, 6), {{0, shear(30)}}, x);
  expect_steps(staggered_sites(200), {{0, shear(-3000)}}, x);
  std::vector<Site> shuffled(200);
  const std::vector<Site> sites = staggered_sites(200, 3);
  for (int c = 0; c < 200; ++c) shuffled[c * 37 % 200] = sites[c];
  expect_steps(shuffled, {{0, shear(-500)}, {2, shear(500)}}, x);
}

TEST_P(CorrectionTest, EveryDistribution) {
  std::vector<Site> sites = staggered_sites(75);
  sites[30].good = false;
  for (const Distribution distribution : all_distributions()) {
    SCOPED_TRACE(distribution);
    expect_steps(sites, {{0, shear(25)}}, signals(75, 50, distribution));
  }
}

TEST_P(CorrectionTest, AShankWithNoEstimateOrNoLengthIsCopied) {
  std::vector<Site> sites = staggered_sites(12);
  for (Site& site : sites) site.shank = 1;
  for (int wire = 0; wire < 4; ++wire) sites.push_back({.shank = 2});
  sites.push_back({.shank = 3, .good = false});
  const Signals x = signals(17, 40, Distribution::some_nans);
  const DriftCorrection correction(sites, {{1, Drift{}}, {2, shear(20)}, {3, shear(20)}}, rate);
  EXPECT_TRUE(same(corrected(correction, x), x));
  EXPECT_TRUE(same(corrected(correction, x, {}, {std::vector(17, 30.0)}), x));
}

TEST_P(CorrectionTest, NoRowIsZeroInAGapBetweenBanks) {
  std::vector<Site> sites = staggered_sites(32);
  for (Site& site : sites) site.y += site.y > 150 ? 2000 : 0;
  const Signals weights = weights_of({sites, {{0, constant(700)}}, rate});
  for (int c = 0; c < 32; ++c) {
    double sum = 0;
    for (int input = 0; input < 32; ++input) sum += weights(c, input);
    EXPECT_NEAR(sum, 1, 0.4) << c;
  }
}

TEST_P(CorrectionTest, ADisplacementThatIsSetTakesThePlaceOfTheMotion) {
  const std::vector<Site> sites = staggered_sites(20);
  const DriftCorrection moving(sites, {{0, constant(-9)}}, rate);
  const Signals expected = weights_of({sites, {{0, constant(12)}}, rate});
  const std::vector<double> set(20, 12.3);
  EXPECT_TRUE(same(weights_of(moving, {set}), expected));
  EXPECT_TRUE(same(weights_of(DriftCorrection(sites), {set}), expected));
  EXPECT_TRUE(same(weights_of(moving, {set, {}}), weights_of(moving)));
}

TEST_P(CorrectionTest, AStepAtAJoinIsTakenThereAtOnce) {
  const std::vector<Site> sites = staggered_sites(20);
  const Signals x = signals(20, step, Distribution::gaussian);
  const Drift drift{{0.5, 1.5, 2.5, 3.5, 4.5}, {0}, {-40, -40, 10, 40, 40}};
  constexpr int join = 90 * step;
  const DriftCorrection joined(sites, {{0, drift}}, rate, {join});
  for (const auto& [first, displacement] : {std::pair(join - step, -40), {join, 40}}) {
    Placement placement;
    placement.first_sample = first;
    EXPECT_TRUE(same(corrected(joined, x, placement),
                     corrected({sites, {{0, constant(displacement)}}, rate}, x)));
  }
}

TEST(CorrectionArguments, BadOnesAreRefused) {
  const std::vector<Site> sites = staggered_sites(4);
  const auto with = [&](const Drift& drift) {
    return [&, drift] { DriftCorrection(sites, {{0, drift}}, rate); };
  };
  EXPECT_TRUE(refused(with({{0, 1}, {0}, {1}}), {"shank 0", "1 values", "2 times"}));
  EXPECT_TRUE(refused(with(constant(nan)), {"NaN"}));
  EXPECT_TRUE(refused(with({{1, 0}, {0}, {1, 1}}), {"ascend"}));
  EXPECT_TRUE(refused([&] { DriftCorrection(sites, {}, 0); }, {"sample_rate"}));
  EXPECT_TRUE(refused([] { DriftCorrection(std::vector<Site>{{0, nan}}); }, {"channel 0"}));
  EXPECT_TRUE(refused([] { DriftCorrection(staggered_sites(4097)); }, {"4097", "4096"}));
  EXPECT_TRUE(refused([] { DriftCorrection(std::vector<Site>{{0, 0}, {0, 3e6}}); }, {"2 m"}));

  auto cpu = make_context<Host>();
  EXPECT_TRUE(refused([&] { DriftCorrector<float, Host>(cpu, {}); }, {"no sites"}));
  DriftCorrector<float, Host> corrector(cpu, DriftCorrection(sites));
  std::vector<float> values(80);
  const auto x = time_major<Host>(values.data(), 4, 10);
  const auto y = time_major<Host>(&values[40], 4, 10);
  EXPECT_TRUE(refused([&] { corrector.apply(cpu, x, x); }, {"overlap"}));
  EXPECT_TRUE(
      refused([&] { corrector.apply(cpu, x.starting_at(5), y.starting_at(7)); }, {"5", "7"}));
  EXPECT_TRUE(
      refused([&] { corrector.apply(cpu, time_major<Host>(x.data, 3, 10), y); }, {"4 sites", "3"}));
  EXPECT_TRUE(refused([&] { corrector.set_displacement(cpu, std::vector(3, 0.0)); }, {"3", "4"}));
  EXPECT_TRUE(refused([&] { corrector.set_displacement(cpu, std::vector(4, inf)); }, {"infinity"}));
}

}  // namespace
}  // namespace spikefront::test
