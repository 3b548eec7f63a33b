// What is fitted across channels: whitening and matching.

#include "runs.hpp"
#include "spikefront/matrices.hpp"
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
