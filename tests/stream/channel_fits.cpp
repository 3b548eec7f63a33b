// What is fitted across channels: channel labels, whitening and matching.

#include "runs.hpp"
#include "spikefront/matrices.hpp"
#include "spikefront/stream/verdicts.hpp"
#include "spikefront/stream/whitening.hpp"
#include "support/cleaning.hpp"

namespace spikefront::test {
namespace {

constexpr double fit_rate = 500;
constexpr std::int64_t fit_samples = 4000;

/// Noise of each channel's `own` size, with its share of a `common` noise of 1.
Signals mixture(const std::vector<double>& own, const std::vector<double>& common) {
  Random random(3);
  Signals x(static_cast<int>(own.size()), fit_samples);
  for (std::int64_t t = 0; t < fit_samples; ++t) {
    const double shared = random.gaussian();
    for (int c = 0; c < x.channels; ++c) x(c, t) = own[c] * random.gaussian() + common[c] * shared;
  }
  return x;
}

Source<double> source_of(const Signals& x) {
  return {x.channels, x.samples, fit_rate, [&x](SampleRange range) {
            return channel_major<Host>(x.values.data(), x.channels, x.samples).slice(range);
          }};
}

std::vector<Verdict> verdicts_on(const Signals& x, const std::vector<Site>& sites = {},
                                 const PreprocessOptions& options = {}) {
  auto host = make_context<Host>();
  return judge_channels(host, source_of(x), options, sites);
}

TEST(Verdicts, EachRuleCondemnsJustPastItsLimitInAnyUnit) {
  std::vector<double> own(40, 1);
  std::vector<Verdict> expected(40, Verdict::good);
  own[3] = 0.32;
  own[11] = 0.5;
  own[25] = 1.7;
  own[39] = 2.4;
  expected[3] = Verdict::dead;
  expected[39] = Verdict::noisy;
  const Signals x = mixture(own, std::vector<double>(40, 0));
  EXPECT_EQ(verdicts_on(x), expected);
  EXPECT_EQ(verdicts_on(x, {}, {.gains = std::vector(40, 1e-6), .reference = Reference::median}),
            expected);

  std::vector<double> common(40, 1);
  common[7] = 0.35;
  common[20] = 0.65;
  expected.assign(40, Verdict::good);
  expected[7] = Verdict::dead;
  EXPECT_EQ(verdicts_on(mixture(std::vector<double>(40, 1), common)), expected);
}

TEST(Verdicts, NeighboursAreTheNearestOnTheShank) {
  // Every third column lies apart, and the last three are a shank too small to judge.
  std::vector<double> own;
  std::vector<Site> sites;
  for (int c = 0; c < 43; ++c) {
    own.push_back(c % 3 == 0 ? 5 : 1);
    sites.push_back({.y = (c % 3 == 0 ? 1000 : 0) + 1.0 * c, .shank = c / 40});
  }
  const Signals x = mixture(own, std::vector<double>(43, 0));
  std::vector<Verdict> expected(40, Verdict::good);
  expected.resize(43, Verdict::unjudged);
  EXPECT_EQ(verdicts_on(x, sites), expected);
  EXPECT_EQ(verdicts_on(x)[21], Verdict::noisy);
}

TEST(Verdicts, TheLastWindowsAreReadOnlyIfTheyCanDecide) {
  Signals x = mixture(std::vector<double>(12, 1), std::vector<double>(12, 1));
  Source<double> source = source_of(x);
  std::int64_t reached = 0;
  source.read = [&, read = source.read](SampleRange range) {
    reached = range.stop;
    return read(range);
  };
  auto host = make_context<Host>();
  EXPECT_EQ(judge_channels(host, source)[4], Verdict::good);
  EXPECT_EQ(reached, 2250);
  for (std::int64_t t = 1500; t < fit_samples; ++t) x(4, t) *= 10;
  EXPECT_EQ(judge_channels(host, source)[4], Verdict::noisy);
  EXPECT_EQ(reached, fit_samples);
}

TEST(Verdicts, AFaultInFewWindowsAndPaddingCondemnNothing) {
  Signals x = mixture(std::vector<double>(12, 1), std::vector<double>(12, 1));
  for (std::int64_t t = 0; t < 1500; ++t) x(4, t) *= 10;
  EXPECT_EQ(verdicts_on(x), std::vector(12, Verdict::good));

  x = mixture(std::vector<double>(12, 1), std::vector<double>(12, 1));
  for (std::int64_t t = 1700; t < fit_samples; ++t) {
    for (int c = 0; c < 12; ++c) x(c, t) = c == 5 ? 1e4 : 1;
  }
  EXPECT_EQ(verdicts_on(x, {}, {.band = Band{fit_rate, 20, 100}}), std::vector(12, Verdict::good));
  EXPECT_EQ(verdicts_on(Signals(12, fit_samples)), std::vector(12, Verdict::unjudged));
  EXPECT_EQ(verdicts_on(x.slice(0, 255)), std::vector(12, Verdict::unjudged));
  EXPECT_TRUE(refused([&] { verdicts_on(x, {{}}); }, {"sites", "1", "12"}));
}

class ChannelFits : public StreamTest {};

TEST_P(ChannelFits, WhiteningAndMatchingComeFromTheWindowsLessWhatIsBlanked) {
  const Signals x = mixture({1, 2, 1, 3, 1, 1}, {2, 2, 1, 1, 0, 3}).slice(0, 2000);
  const PreprocessOptions options{.blanking = Blanking{.excluded = {{1500, 2000}}}};
  const std::vector<Site> sites = staggered_sites(6);
  const std::vector<double> covariance = oracle::covariance(x.slice(0, 1500), in_double);
  const auto whitening = whitening_matrix(Eigen::MatrixXd::Map(covariance.data(), 6, 6), sites);
  const Taps taps{{-0.25, 1, 0.5}, 3, 1};
  const Signals score = oracle::fir(oracle::zeroed(x, marks_whole(x, options)), taps, in_double);
  on_back_end([&](auto& context) {
    EXPECT_EQ(fit_whitening(context, source_of(x), options, sites), ChannelWeights(whitening));
    const Matching matching =
        fit_matching(context, source_of(x), options, sites, {{0.25, -1, -0.5}, 1});
    EXPECT_EQ(matching.shape, taps);
    ASSERT_EQ(matching.scales.size(), 6);
    Eigen::SparseMatrix<double, Eigen::RowMajor> mixing = smoothing_matrix(sites) * whitening;
    for (int c = 0; c < 6; ++c) mixing.row(c) *= matching.scales[c];
    EXPECT_EQ(matching.mixing, ChannelWeights(mixing));
    EXPECT_EQ(estimate_score_noise(context, source_of(x), options, matching).noise,
              oracle::noise(oracle::multiply(matching.mixing, score, in_double).slice(0, 1500),
                            in_double));
  });
}

SPIKEFRONT_ON_EVERY_BACK_END(ChannelFits);

}  // namespace
}  // namespace spikefront::test
