// What cleaning learns from the noise windows: blanking, hum, channel labels and artefacts.

#include <algorithm>
#include <cmath>

#include "runs.hpp"
#include "spikefront/hum.hpp"
#include "spikefront/stream/cleaning.hpp"
#include "spikefront/stream/verdicts.hpp"
#include "support/cleaning.hpp"
#include "support/interference.hpp"

namespace spikefront::test {
namespace {

/// Six seconds, so there are five noise windows.
class CleaningFit : public testing::Test {
 protected:
  static constexpr int rate = 3000;
  static constexpr std::int64_t samples = std::int64_t{6} * rate;
  using Labels = std::vector<Verdict>;

  Signals noise(const std::vector<double>& sizes) {
    Signals x(static_cast<int>(sizes.size()), samples);
    for (std::size_t i = 0; i < x.values.size(); ++i)
      x.values[i] = sizes[i / samples] * random.gaussian();
    return x;
  }

  static void add_spikes(Signals& x, int channel, double height) {
    for (std::int64_t t = 7 + channel; t < x.samples; t += 97) x(channel, t) -= height;
  }

  static Source<double> source(const Signals& x) {
    return {x.channels, x.samples, rate, [&x](SampleRange range) {
              return channel_major<Host>(x.values.data(), x.channels, x.samples).slice(range);
            }};
  }

  Labels labels_of(const Signals& x, const std::vector<Site>& sites = {},
                   const PreprocessOptions& options = {}) {
    return judge_channels(host, source(x), options, sites);
  }

  static Labels good_but(int channels, int first, int last, Verdict label) {
    Labels labels(channels, Verdict::good);
    std::fill(labels.begin() + first, labels.begin() + last + 1, label);
    return labels;
  }

  Random random{4};
  Context<Host> host = make_context<Host>();
};

TEST_F(CleaningFit, AChannelIsDeadOrNoisyJustPastTheLimitsInAnyUnitUnlessItHasSpikes) {
  std::vector<double> sizes(40, 1);
  sizes[3] = sizes[9] = 0.33;
  sizes[15] = 0.45;
  sizes[21] = 2.7;
  sizes[27] = sizes[39] = 3.4;
  Signals x = noise(sizes);
  for (const int c : {0, 1, 5, 6, 7, 9, 12, 18, 27, 30, 33}) add_spikes(x, c, 12 * sizes[c]);
  Labels expected = good_but(40, 3, 3, Verdict::dead);
  expected[39] = Verdict::noisy;
  EXPECT_EQ(labels_of(x), expected);
  EXPECT_EQ(labels_of(x, {}, {.gains = std::vector(40, 1e-6), .reference = Reference::median}),
            expected);
}

TEST_F(CleaningFit, NoiseThatSwellsSmoothlyIsTissueAndWithAnEdgeAFault) {
  std::vector<double> sizes(30, 1);
  for (int c = 20; c < 30; ++c) sizes[c] = std::min(1.3 * sizes[c - 1], 6.0);
  EXPECT_EQ(labels_of(noise(sizes)), Labels(30, Verdict::good));
  std::fill(&sizes[20], &sizes[27], 1);
  EXPECT_EQ(labels_of(noise(sizes)), good_but(30, 27, 29, Verdict::noisy));
}

TEST_F(CleaningFit, OneNoisyChannelWithSpikesSparesItselfButNotItsRow) {
  std::vector<double> sizes(30, 1);
  std::fill(&sizes[20], &sizes[26], 6);
  Signals x = noise(sizes);
  for (const int c : {0, 2, 4, 6, 8, 10, 12, 14, 22}) add_spikes(x, c, 12 * sizes[c]);
  Labels expected = good_but(30, 20, 25, Verdict::noisy);
  expected[22] = Verdict::good;
  EXPECT_EQ(labels_of(x), expected);
}

TEST_F(CleaningFit, AChannelThatPicksUpMoreOfTheCommonNoiseIsNotNoisy) {
  Signals x = noise(std::vector<double>(8, 1));
  for (std::int64_t t = 0; t < samples; ++t) {
    const double common = 4 * random.gaussian();
    for (int c = 0; c < 8; ++c) x(c, t) += common * (c == 5 ? 9 : 0.6 + 0.1 * c);
  }
  EXPECT_EQ(labels_of(x), Labels(8, Verdict::good));
}

TEST_F(CleaningFit, SitesInTheAirAreFoundThoughTheyAreTheMost) {
  Signals x = noise(std::vector<double>(32, 1));
  for (int c = 0; c < 10; ++c) add_spikes(x, c, 12);
  for (std::int64_t t = 0; t < samples; ++t) {
    const double in_air = 8 * random.gaussian();
    for (int c = 10; c < 32; ++c) x(c, t) += in_air;
  }
  EXPECT_EQ(labels_of(x), good_but(32, 10, 31, Verdict::noisy));
}

TEST_F(CleaningFit, OneChannelThatSeemsToSpikeCondemnsNoOthers) {
  std::vector<double> sizes(12, 1);
  sizes[4] = 5;
  Signals x = noise(sizes);
  add_spikes(x, 4, 80);
  EXPECT_EQ(labels_of(x), Labels(12, Verdict::good));
}

TEST_F(CleaningFit, AChannelThatFailsInTwoWindowsIsFaultyAndInOneIsKept) {
  for (const auto& [factor, label] :
       {std::pair(2.5, Verdict::unsteady), {0.1, Verdict::unsteady}, {0, Verdict::stuck}}) {
    Signals x = noise(std::vector<double>(12, 1));
    for (std::int64_t t = samples * 8 / 10; t < samples; ++t) x(4, t) *= factor;
    EXPECT_EQ(labels_of(x), Labels(12, Verdict::good));
    for (std::int64_t t = samples * 6 / 10; t < samples * 8 / 10; ++t) x(4, t) *= factor;
    EXPECT_EQ(labels_of(x), good_but(12, 4, 4, label)) << factor;
  }
}

TEST_F(CleaningFit, PopsGoBothWaysAndOnlySitesBesideThemCanTell) {
  Signals x = noise(std::vector<double>(12, 1));
  add_spikes(x, 4, 40);
  for (std::int64_t t = 50; t < samples; t += 97) x(4, t) += 15;
  EXPECT_EQ(labels_of(x, staggered_sites(12)), Labels(12, Verdict::good));
  for (std::int64_t t = 50; t < samples; t += 97) x(4, t) += 20;
  EXPECT_EQ(labels_of(x, staggered_sites(12)), good_but(12, 4, 4, Verdict::popping));
  EXPECT_EQ(labels_of(x), Labels(12, Verdict::good));
}

TEST_F(CleaningFit, PaddingAndTooLittleToCompareCondemnNothing) {
  Signals x = noise(std::vector<double>(12, 1));
  for (int c = 0; c < 12; ++c) std::fill_n(&x(c, 7000), samples - 7000, c == 5 ? 1e4 : 1);
  EXPECT_EQ(labels_of(x, {}, {.band = Band{rate, 100, 1000}}), Labels(12, Verdict::good));
  EXPECT_EQ(labels_of(Signals(12, samples)), Labels(12, Verdict::unjudged));
  EXPECT_EQ(labels_of(x.slice(0, 255)), Labels(12, Verdict::unjudged));
  EXPECT_EQ(labels_of(noise({1, 1, 9})), Labels(3, Verdict::unjudged));
  EXPECT_TRUE(refused([&] { labels_of(x, {{}}); }, {"sites", "1", "12"}));
}

TEST_F(CleaningFit, BlankingGetsEachColumnsStepAndLosesThoseThatAreStuck) {
  Signals x = noise(std::vector<double>(6, 10));
  for (std::size_t i = 0; i < x.values.size(); ++i)
    x.values[i] = std::round(x.values[i] + 100) * (i < samples ? 4 : 0.25);
  std::fill_n(&x(2, samples * 6 / 10), samples * 4 / 10, 7);
  std::fill_n(&x(3, samples * 8 / 10), samples * 2 / 10, 7);
  std::fill_n(&x(4, 0), 2000, 7);
  const Blanking blanking = fit_blanking(host, source(x), {.rail = 9000});
  EXPECT_EQ(blanking.columns, (std::vector<std::int32_t>{0, 1, 4, 5}));
  EXPECT_EQ(blanking.steps, (std::vector{4.0, 0.25, 0.25, 0.25, 0.25, 0.25}));
  EXPECT_NEAR(blanking.centres[0], 400, 8);
  EXPECT_NEAR(blanking.spreads[0], 100, 20);
  EXPECT_EQ(blanking.rail, 9000);
}

TEST_F(CleaningFit, ARecordingThatIsStraightByNatureIsNotTakenForAGap) {
  Signals smooth(2, samples);
  for (std::int64_t t = 0; t < 2 * samples; ++t)
    smooth.values[t] = std::round(9 * std::sin(0.13 * static_cast<double>(t)));
  const Blanking blanking = fit_blanking(host, source(smooth));
  EXPECT_EQ(oracle::blank_marks(smooth, blanking), Marks(samples));
  EXPECT_NE(oracle::blank_marks(smooth, {.steps = {1, 1}}), Marks(samples));
  Signals silent(4, samples);
  add_spikes(silent, 1, 50);
  EXPECT_EQ(oracle::blank_marks(silent, fit_blanking(host, source(silent))), Marks(samples));
}

TEST_F(CleaningFit, TheHumIsFoundEvenInOneWindowOrOnOneChannel) {
  for (const double frequency : {50.0, 59.85}) {
    const Signals wanted = noise(std::vector<double>(5, 10));
    Signals hum_alone = humming(random, random_hum(random, 5, rate, frequency), samples);
    const int humming_channels = frequency == 50 ? 1 : 4;
    std::fill(&hum_alone(humming_channels, 0), &hum_alone(4, samples - 1) + 1, 0);
    for (int c = 0; frequency > 50 && c < 4; ++c)
      std::fill_n(&hum_alone(c, 0), samples * 8 / 10, 0);
    Signals x = wanted + hum_alone;
    const Hum hum = fit_hum(host, source(x)).value_or(Hum{});
    ASSERT_NEAR(hum.frequency, frequency, 0.06);

    const auto traces = channel_major<Host>(x.values.data(), 5, samples);
    HumRemover<double, Host>(host, hum).apply(host, traces, traces);
    for (int c = 0; c < 5; ++c) {
      double left = 0;
      for (std::int64_t t = samples * 85 / 100; t < samples; ++t)
        left += std::pow(x(c, t) - wanted(c, t), 2);
      EXPECT_LT(std::sqrt(left / (0.15 * samples)), c < humming_channels ? 6 : 3) << "of over 20";
    }
  }
}

TEST_F(CleaningFit, AQuickFitOfHumReadsUpToTheFirstWindowThatHasAny) {
  Signals hum_alone = humming(random, random_hum(random, 5, rate, 50), samples);
  for (int c = 0; c < 5; ++c) std::fill_n(&hum_alone(c, 0), samples * 4 / 10, 0);
  const Signals x = noise(std::vector<double>(5, 10)) + hum_alone;
  Source<double> watched = source(x);
  std::int64_t furthest = 0;
  watched.read = [&](SampleRange range) {
    furthest = std::max(furthest, range.stop);
    return source(x).read(range);
  };
  EXPECT_NEAR(fit_hum(host, watched, {}, HumWindows::first).value_or(Hum{}).frequency, 50, 0.06);
  EXPECT_EQ(furthest, (samples + rate) / 2);
}

TEST_F(CleaningFit, NeitherNoiseNorARegularNeuronNorASlowerTrainIsHum) {
  for (const auto& [period, jitter] :
       {std::pair(1e9, 0.0), {60, 0.01}, {50, 0.01}, {300, 0}, {120, 0}}) {
    Signals x = noise(std::vector<double>(4, 10));
    double t = 5;
    while (t < samples - 3) {
      for (int i = -2; i <= 2; ++i)
        x(1, std::llround(t) + i) -= 300 * std::exp(-std::pow(std::round(t) + i - t, 2));
      t += period * (1 + jitter * random.gaussian());
    }
    EXPECT_FALSE(fit_hum(host, source(x))) << period;
  }
}

TEST_F(CleaningFit, ArtefactsTakeTheNoiseOnBothSidesOfTheReference) {
  Signals x = noise(std::vector<double>(60, 3));
  for (std::int64_t t = 0; t < samples; ++t) {
    const double shared = 4 * random.gaussian();
    for (int c = 0; c < 60; ++c) x(c, t) += shared;
  }
  const PreprocessOptions options{.reference = Reference::mean};
  const Artefacts artefacts =
      fit_artefacts(host, source(x), options, staggered_sites(60)).value_or(Artefacts{});
  EXPECT_NEAR(artefacts.noise.at(7), 5, 0.2);
  EXPECT_NEAR(artefacts.referenced_noise.at(7), 3, 0.2);
  EXPECT_EQ(std::pair(artefacts.margin, artefacts.span), std::pair(9, 7));
  EXPECT_FALSE(fit_artefacts(host, source(x), options, std::vector<Site>(60)));
}

TEST_F(CleaningFit, ArtefactsTakeTheNoiseFromLaterInAWindowWhoseStartIsBlanked) {
  Signals x = noise(std::vector<double>(60, 3));
  for (int c = 0; c < 60; ++c) std::fill_n(&x(c, 0), 5000, 0);
  Source<double> one_window = source(x);
  one_window.sample_rate = 30000;
  const auto artefacts =
      fit_artefacts(host, one_window, {.blanking = Blanking{}}, staggered_sites(60));
  EXPECT_NEAR(artefacts.value_or(Artefacts{}).noise.at(7), 3, 0.2);
}

}  // namespace
}  // namespace spikefront::test
