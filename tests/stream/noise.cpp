#include <algorithm>

#include "runs.hpp"
#include "spikefront/stream/detector.hpp"

namespace spikefront::test {
namespace {

using enum ChannelState;

/// The noise windows of 50,003 samples at 999.5 Hz, which rounds up.
constexpr double rate = 999.5;
constexpr std::int64_t samples = 50003;
constexpr Band band{rate, 10, 200};
std::vector<SampleRange> five_windows() {
  return {{0, 1000}, {12250, 13250}, {24501, 25501}, {36752, 37752}, {49003, 50003}};
}

void fill(Signals& x, int channel, SampleRange range, double value) {
  for (std::int64_t t = range.start; t < range.stop; ++t) x(channel, t) = value;
}

class NoiseStream : public StreamTest {
 protected:
  static double noise_of(const Signals& y, int channel, const std::vector<SampleRange>& windows) {
    std::vector<double> noises;
    noises.reserve(windows.size());
    for (const SampleRange window : windows) {
      noises.push_back(oracle::noise(y.slice(window.start, window.stop), precision())[channel]);
    }
    return oracle::median(noises, precision());
  }
};

TEST_P(NoiseStream, IsTheMedianOverFiveWindowsOfThePreprocessedWhole) {
  const Signals x = random.recording(4, samples);
  PreprocessOptions options = PreprocessOptions{.band = band, .reference = Reference::median};
  options.columns = {3, 0, 1};
  options.gains = {0.5, 2, 1};
  const Signals y = preprocessed_whole(x, options);
  for (const std::int64_t max_chunk : {333, 100000}) {
    const auto actual = estimate(x, rate, options, max_chunk).estimate;
    for (int c = 0; c < 3; ++c) EXPECT_EQ(actual.noise[c], noise_of(y, c, five_windows()));
    EXPECT_EQ(actual.states, std::vector(3, good));
  }
}

TEST_P(NoiseStream, LeavesOutWhatIsBlankedAndWindowsWithUnderAQuarterLeft) {
  Signals x = random.recording(2, samples);
  fill(x, 1, {24700, 24800}, 5);  // A run, of which the second half is blanked too.
  PreprocessOptions options{.band = band, .blanking = Blanking{}};
  options.blanking->excluded = {
      {0, 751}, {12250, 13000}, {24550, 24560}, {24750, 24900}, {36000, 50003}};
  const Signals y = preprocessed_whole(x, options);
  const auto actual = estimate(x, rate, options, 333).estimate;
  for (int c = 0; c < 2; ++c) {
    std::vector<double> third;
    for (std::int64_t t = 24501; t < 25501; ++t) {
      if (y(c, t) != 0 && (c == 0 || !SampleRange{24700, 24800}.contains(t)))
        third.push_back(y(c, t));
    }
    EXPECT_EQ(actual.noise[c],
              oracle::median({noise_of(y, c, {{13000, 13250}}),
                              oracle::noise(Signals::of_channels({third}), precision())[0]},
                             precision()));
  }
  options.blanking->excluded.push_back({13000, 30000});
  EXPECT_THROW(estimate(x, rate, options), Error);
}

TEST(RunningNoise, LeavesOutWhatIsBlanked) {
  auto host = make_context<Host>();
  Detector<float, Host> detector(
      host, 1, 100, std::vector<float>{1},
      {.preprocess = {.blanking =
                          Blanking{.gaps = false, .excluded = {{20, 80}, {124, 200}}, .still = 0}},
       .live = true,
       .noise_samples = 100});
  const std::vector<float> values(100, -2);
  (void)detector.push(host, time_major<Host>(values.data(), 1, 100));
  EXPECT_FLOAT_EQ(detector.running_noise(host).value().noise[0], 2 / 0.67448975F);
  (void)detector.push(host, time_major<Host>(values.data(), 1, 100));
  EXPECT_FALSE(detector.running_noise(host).has_value());
}

TEST_P(NoiseStream, ARecordingOfUpToFiveWindowsIsMeasuredWhole) {
  for (const std::int64_t length : {2, 777, 5000}) {
    const Signals x = random.recording(3, length);
    const Signals y = preprocessed_whole(x, {.band = band});
    EXPECT_TRUE(
        same(estimate(x, rate, {.band = band}).estimate.noise, oracle::noise(y, precision())));
  }
}

TEST_P(NoiseStream, ACausalFilterHasSettledBeforeEachWindow) {
  const Signals x = random.recording(1, samples);
  const PreprocessOptions options{.band = band, .causal = true};
  const double expected = noise_of(preprocessed_whole(x, options), 0, five_windows());
  EXPECT_NEAR(estimate(x, rate, options, 700).estimate.noise[0], expected, 1e-4 * expected);
}

TEST_P(NoiseStream, ReadsOnlyTheWindowsAndWhatTheFilterNeeds) {
  const Signals x = random.recording(1, samples);
  EXPECT_EQ(estimate(x, rate, {}).reads, five_windows());
  std::vector<SampleRange> supports;
  for (const SampleRange window : five_windows()) {
    supports.push_back(Butterworth(band).support(window).within({0, samples}));
  }
  EXPECT_EQ(estimate(x, rate, {.band = band}, 100000).reads, supports);
}

TEST_P(NoiseStream, ConstantWindowsAreLeftOutAndWithNoneLeftTheChannelIsFlat) {
  Signals x = random.recording(3, samples);
  std::vector<SampleRange> windows = five_windows();
  fill(x, 0, windows[1], 5);
  for (const SampleRange window : windows) fill(x, 1, window, static_cast<double>(window.stop % 7));
  windows.erase(windows.begin() + 1);
  const auto actual = estimate(x, rate, {.band = band}, 400).estimate;
  const Signals y = preprocessed_whole(x, {.band = band});
  EXPECT_TRUE(same(actual.noise, {noise_of(y, 0, windows), nan, noise_of(y, 2, five_windows())}));
  EXPECT_EQ(actual.states, (std::vector{good, flat, good}));
  EXPECT_TRUE(same(actual.heights(4), {4 * actual.noise[0], inf, 4 * actual.noise[2]}));
}

TEST_P(NoiseStream, TheShortestRunIsFoundWhereverItStarts) {
  constexpr int channel = 37;
  const Signals clean = random.recording(40, 200);
  for (std::int64_t start = 0; start + 32 <= clean.samples; ++start) {
    Signals x = clean;
    fill(x, channel, {start, start + 32}, 9000);
    std::vector<double> kept;
    for (std::int64_t t = 0; t < x.samples; ++t) {
      if (x(channel, t) != 9000) kept.push_back(x(channel, t));
    }
    EXPECT_EQ(estimate(x, rate, {.columns = {channel, 2}}, 130).estimate.noise[0],
              oracle::noise(Signals::of_channels({kept}), precision())[0])
        << "from " << start;
  }
}

TEST_P(NoiseStream, RunsOf32EqualValuesAreLeftOutAndSoAreWindowsWithUnderAQuarterLeft) {
  Signals x = random.recording(4, samples);
  std::vector<std::vector<SampleRange>> runs(x.channels);
  for (const SampleRange window : five_windows()) {
    const std::int64_t t = window.start;
    fill(x, 0, {t + 100, t + 131}, 9000);  // One too short.
    runs[1].insert(runs[1].end(), {{t + 31 + t % 29, t + 63 + t % 29}, {t + 300, t + 900}});
    runs[2].push_back({t + (t < 30000 ? 249 : 250), window.stop});
  }
  runs[3] = {{12000, 12260}, {13240, 24600}};  // These reach into windows from outside.
  for (int c = 0; c < x.channels; ++c) {
    for (const SampleRange run : runs[c]) fill(x, c, run, 9000);
  }
  const Signals y = preprocessed_whole(x, {.band = band});
  std::vector<double> expected;
  for (int c = 0; c < x.channels; ++c) {
    std::vector<double> noises;
    for (const SampleRange window : five_windows()) {
      std::vector<double> kept;
      for (std::int64_t t = window.start; t < window.stop; ++t) {
        const auto holds_sample = [&](SampleRange run) { return run.contains(t); };
        if (std::ranges::none_of(runs[c], holds_sample)) kept.push_back(y(c, t));
      }
      if (kept.size() < 250) continue;
      noises.push_back(oracle::noise(Signals::of_channels({kept}), precision())[0]);
    }
    EXPECT_EQ(noises.size(), c == 2 ? 2 : 5);
    expected.push_back(oracle::median(noises, precision()));
  }
  for (const std::int64_t max_chunk : {7, 333, 100000}) {
    EXPECT_TRUE(same(estimate(x, rate, {.band = band}, max_chunk).estimate.noise, expected))
        << max_chunk;
  }
}

TEST_P(NoiseStream, AChannelWithNoWindowLeftYieldsNoPeaks) {
  Signals x = random.recording(1, samples);
  for (const SampleRange window : five_windows()) fill(x, 0, {window.start + 200, window.stop}, 3);
  const NoiseEstimate<double> noise = estimate(x, rate, {.band = band}).estimate;
  EXPECT_EQ(noise.states, std::vector{noiseless});
  EXPECT_EQ(noise.heights(5), std::vector{inf});
}

TEST_P(NoiseStream, NoiseThatIsNothingBesideTheRmsYieldsNoPeaks) {
  Signals x(2, 2000);
  fill(x, 0, {0, 500}, 30000);
  x(1, 7) = 1;
  const auto actual = estimate(x, rate, {}).estimate;
  EXPECT_TRUE(same(actual.noise, {0, 0}));
  EXPECT_EQ(actual.states, std::vector(2, noiseless));
  EXPECT_TRUE(same(actual.heights(5), {inf, inf}));
}

TEST_P(NoiseStream, AnEmptyRecordingYieldsNoPeaks) {
  const Estimated actual = estimate(
      Signals(2, 0), rate, PreprocessOptions{.band = band, .reference = Reference::median});
  EXPECT_TRUE(actual.reads.empty());
  EXPECT_TRUE(same(actual.estimate.heights(5), {inf, inf}));
}

SPIKEFRONT_ON_EVERY_TARGET(NoiseStream);

Source<double> source_of(const Signals& x, std::int64_t& samples_read) {
  return {x.channels, x.samples, rate, [&](SampleRange range) {
            samples_read += range.size();
            return channel_major<Host>(x.values.data(), x.channels, x.samples).slice(range);
          }};
}

TEST(EstimateNoise, TheBorderOfNoiselessLiesAtOnePartIn100000) {
  // One sample in four is large, so the RMS is half of that, and the noise is 1.4826.
  Signals x(2, 2000, 1);
  fill(x, 0, {0, 500}, 2 * 148000);
  fill(x, 1, {0, 500}, 2 * 148500);
  for (std::size_t i = 0; i < x.values.size(); i += 2) x.values[i] *= -1;  // No constant runs.
  auto host = make_context<Host>();
  std::int64_t read = 0;
  EXPECT_EQ(estimate_noise(host, source_of(x, read)).states, (std::vector{good, noiseless}));
}

TEST(FlatColumns, AreThoseThatAreConstantInEveryWindow) {
  Signals x(4, samples);
  x(0, 1000) = 1;  // Between windows.
  x(1, samples - 1) = 1;
  x(2, 12250) = 1;
  fill(x, 3, five_windows()[2], 8);
  std::int64_t read = 0;
  EXPECT_EQ(flat_columns(source_of(x, read)), (std::vector<std::int32_t>{0, 3}));
  EXPECT_EQ(flat_columns(source_of(x, read), {3, 1}), std::vector<std::int32_t>{3});
}

TEST(FlatColumns, LeavingThemOutNeverEndsInTheEmptyListThatMeansAll) {
  Signals x(3, 100);
  x(2, 50) = 1;
  std::int64_t read = 0;
  EXPECT_EQ(without_flat_columns(source_of(x, read)), std::vector<std::int32_t>{2});
  EXPECT_THROW(without_flat_columns(source_of(x, read), {1, 0}), Error);
}

TEST(EstimateNoise, RefusesABandForAnotherRate) {
  auto host = make_context<Host>();
  const Signals x = Random(1).recording(1, 500);
  std::int64_t read = 0;
  const auto at = [&](double source_rate, double band_rate) {
    Source<double> source = source_of(x, read);
    source.sample_rate = source_rate;
    return estimate_noise(host, source, {.band = Band{band_rate}});
  };
  EXPECT_TRUE(refused([&] { at(15000, 30000); }, {"15000", "30000"}));
  EXPECT_TRUE(refused([&] { at(30400, 30000); }, {"30400"}));
  EXPECT_GT(at(30250, 30000).noise[0], 0);
  EXPECT_TRUE(refused([&] { at(30000, 20000); }, {"30000", "20000"}));
}

TEST(FlatColumns, AGlanceClearsAHealthyRecording) {
  const Signals x = Random(1).recording(4, samples);
  std::int64_t read = 0;
  EXPECT_TRUE(flat_columns(source_of(x, read)).empty());
  EXPECT_LT(read, 100);
}

TEST(EstimateNoise, RefusesABadSource) {
  auto host = make_context<Host>();
  const Signals x(2, 100);
  std::int64_t read = 0;
  const auto changed = [&](auto change) {
    Source<double> source = source_of(x, read);
    change(source);
    return [&host, source] { estimate_noise(host, source); };
  };
  EXPECT_TRUE(refused(changed([](auto& s) { s.sample_rate = nan; }), {"sample_rate"}));
  EXPECT_TRUE(refused(changed([](auto& s) { s.read = nullptr; }), {"read"}));
  EXPECT_TRUE(refused(changed([](auto& s) { s.samples = 200; }), {"100", "200"}));
  EXPECT_TRUE(refused(changed([](auto& s) { s.columns = 3; }), {"2 channels", "3"}));
}

}  // namespace
}  // namespace spikefront::test
