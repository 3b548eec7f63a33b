#include "spikefront/stream/detector.hpp"

#include <algorithm>
#include <memory_resource>

#include "runs.hpp"
#include "support/cleaning.hpp"

namespace spikefront::test {
namespace {

DetectorCall call_for(int channels, double height, DetectorOptions options) {
  options.neighbours = channel_rows(line(channels, 2));
  return {std::vector(channels, height), options};
}

Signals shifted_and_negated(const Signals& x, const detail::Reach& reach) {
  Signals y(2 * x.channels, x.samples);
  for (int c = 0; c < y.channels; ++c) {
    for (std::int64_t t = 0; t < x.samples; ++t) {
      const std::int64_t from = c < x.channels ? t - reach.before : t + reach.after;
      y(c, t) = -x(c % x.channels, std::clamp<std::int64_t>(from, 0, x.samples - 1));
    }
  }
  return y;
}

class DetectorStream : public StreamTest {
 protected:
  static Detected detected_whole(const Signals& x, const DetectorCall& call) {
    const DetectorOptions& options = call.options;
    PreprocessOptions preprocess = options.preprocess;
    preprocess.causal |= options.live;
    Signals y = preprocessed_whole(x, preprocess);
    for (const detail::Reach& reach : call.shifts) y = shifted_and_negated(y, reach);
    const std::vector<double> scales = options.matching.value_or(Matching{}).scales;
    const oracle::DedupRule rule{
        options.exclusion_window(), options.range.start, options.range.stop,
        options.relative_strength ? call.heights : scales, options.keep_ties};
    Signals score = y;
    if (const auto& matching = options.matching) {
      score = oracle::multiply(matching->mixing, oracle::fir(y, matching->shape, precision()),
                               precision());
      score = oracle::zeroed(score, marks_whole(x, preprocess));
    }
    const Hits candidates = oracle::peaks(score, call.heights, static_cast<int>(options.polarity));
    const oracle::Rows rows =
        line(y.channels, options.neighbours == each_alone(y.channels) ? 0 : 2);
    const auto [before, after] = options.margins();
    Detected whole{oracle::deduplicate(candidates, rows, rule, precision()).survivors};
    for (Hit& spike : whole.spikes) {
      spike.value = y(spike.channel, spike.sample);
      for (std::int64_t t = spike.sample - before; t < spike.sample + after; ++t) {
        whole.waveforms.push_back(y(spike.channel, std::clamp<std::int64_t>(t, 0, y.samples - 1)));
      }
    }
    return whole;
  }

  /// Checks the detector offline and live, and returns the least number of spikes.
  std::size_t expect_as_whole(const Signals& x, DetectorCall call,
                              const std::vector<Feeding>& ways) {
    std::size_t least = SIZE_MAX;
    for (const bool live : {false, true}) {
      call.options.live = live;
      const Detected expected = detected_whole(x, call);
      least = std::min(least, expected.spikes.size());
      for (const Feeding& feeding : ways) {
        SCOPED_TRACE(testing::Message() << (live ? "live, " : "offline, ") << feeding);
        const Detected actual = detect(x, feeding, call);
        EXPECT_TRUE(same(actual.spikes, expected.spikes));
        EXPECT_TRUE(same(actual.waveforms, expected.waveforms));
      }
    }
    return least;
  }
};

TEST_P(DetectorStream, AnyChunksGiveTheSpikesOfOneBuffer) {
  const Signals x = random.recording(9, 12000);
  DetectorCall call = call_for(8, 9, {.preprocess = usual_preprocessing()});
  call.options.preprocess.columns = {0, 1, 2, 3, 5, 6, 7, 8};
  call.options.preprocess.gains.assign(8, 0.5);
  EXPECT_GT(expect_as_whole(x, call, feedings(x.samples)), 50);
}

TEST_P(DetectorStream, CleaningInAnyChunksGivesTheSpikesOfOneBuffer) {
  const Signals x = faulty_recording(random, 7, 8000);
  EXPECT_GT(expect_as_whole(x, call_for(7, 18, {.preprocess = cleaning(7)}), feedings(x.samples)),
            20);
}

TEST_P(DetectorStream, SoDoesItWithHumAndArtefacts) {
  const Signals x = recording_for_full_cleaning(random, 9, 5000);
  EXPECT_GT(
      expect_as_whole(x, call_for(9, 25, {.preprocess = full_cleaning(9)}), feedings(x.samples)),
      20);
}

TEST_P(DetectorStream, MatchingInAnyChunksGivesTheScoresSpikesWithTheTracesValues) {
  for (const auto& [samples, taps, origin] :
       {std::tuple(8000, 45, 15), {300, 120, 110}, {20, 90, 3}}) {
    const Signals x = faulty_recording(random, 5, samples);
    DetectorCall call = call_for(5, 1, {.preprocess = cleaning(5), .window = 9});
    if (samples < 1000) call.options.preprocess = {.band = Band{30000}};
    call.options.matching =
        Matching{random_taps(random, 1, taps), random_weights(random, line(5, 1), 5)};
    call.options.matching->shape.origin = origin;
    if (samples == 8000) call.options.matching->scales = {1, 0.25, 2, 8, 0.5};
    EXPECT_GE(expect_as_whole(x, call, feedings(x.samples)), samples / 100);
    call.options.range = {samples / 2, samples - 5};
    EXPECT_TRUE(same(detect(x, chunks_of(999), call).spikes, detected_whole(x, call).spikes));
  }
}

TEST_P(DetectorStream, ManyChannelsInLongChunks) {
  const Signals x = random.recording(131, 7300);
  const DetectorCall call = call_for(131, 22, {.preprocess = {.band = Band{30000}}});
  EXPECT_GT(expect_as_whole(x, call, {{{7300}, chunks_of(1).input}, chunks_of(30)}), 20);
}

TEST_P(DetectorStream, TiesAndFlatTopsUnderRandomRules) {
  for (int round = 0; round < 8; ++round) {
    const Signals x = signals(5, 200, Distribution::ties);
    DetectorCall call = call_for(5, 0,
                                 {.polarity = static_cast<Polarity>(round % 3 - 1),
                                  .window = random.index(9),
                                  .relative_strength = random.chance(0.5),
                                  .keep_ties = random.chance(0.5),
                                  .before = random.index(12),
                                  .after = random.index(12)});
    call.heights = random.choices({1, 2, 3}, 5);
    call.heights[round % 5] = inf;
    SCOPED_TRACE(round);
    EXPECT_GT(expect_as_whole(x, call, feedings(x.samples)), 0);
  }
}

TEST_P(DetectorStream, ABorderMayFallAnywhereInAChainOfRivalsOrAFlatTop) {
  Signals x(3, 60);
  x(0, 0) = x(2, 59) = -99;  // The ends of a recording are never peaks.
  x(0, 5) = -9;              // The next one loses to this, and still beats the third.
  x(1, 13) = -7;
  x(2, 21) = -5;
  x(1, 35) = x(1, 36) = x(1, 37) = -6;
  x(0, 48) = -4;
  x(1, 58) = -5;  // A competing peak at the very edge of the window.
  DetectorCall call = call_for(3, 3, {.window = 10, .before = 2, .after = 3});
  for (std::int64_t border = 0; border <= x.samples; ++border) {
    Feeding feeding = chunks_of(x.samples);
    feeding.sizes = {border, x.samples};
    for (const bool live : {false, true}) {
      call.options.live = live;
      EXPECT_TRUE(same(detect(x, feeding, call).spikes, {{5, 0, -9}, {35, 1, -6}, {58, 1, -5}}))
          << feeding;
    }
  }
}

TEST_P(DetectorStream, TheShortestRecordings) {
  for (int samples = 0; samples <= 4; ++samples) {
    const Signals x = Signals::of_channels({{-9, -1, -8, 0}, {0, -7, 0, -9}}).slice(0, samples);
    for (const auto& preprocess : {PreprocessOptions{}, usual_preprocessing()}) {
      expect_as_whole(x, {{0.01, 0.01}, {.preprocess = preprocess, .neighbours = each_alone(2)}},
                      {chunks_of(1), chunks_of(9)});
    }
  }
}

TEST_P(DetectorStream, AdjoiningRangesConcatenateToTheWholeRun) {
  const Signals x = random.recording(6, 16000);
  for (const bool causal : {false, true}) {
    DetectorCall call = call_for(6, 15, {.preprocess = usual_preprocessing()});
    call.options.preprocess.causal = causal;
    const Detected whole = detected_whole(x, call);
    ASSERT_GT(whole.spikes.size(), 50);
    const std::int64_t spike = whole.spikes[whole.spikes.size() * 2 / 3].sample;
    std::vector<std::int64_t> borders{-7,    1,         3584,  3584,  7170,
                                      spike, spike + 1, 15999, 20000, 30000};
    std::sort(borders.begin(), borders.end());
    Detected joined;
    for (std::size_t i = 1; i < borders.size(); ++i) {
      call.options.range = {borders[i - 1], borders[i]};
      const Detected part = detect(x, feedings(x.samples)[2 + i % 3], call);
      joined.spikes.insert(joined.spikes.end(), part.spikes.begin(), part.spikes.end());
      joined.waveforms.insert(joined.waveforms.end(), part.waveforms.begin(), part.waveforms.end());
    }
    EXPECT_TRUE(same(joined.spikes, whole.spikes));
    EXPECT_TRUE(same(joined.waveforms, whole.waveforms));
  }
}

TEST_P(DetectorStream, StagesWithAReachGiveTheSpikesOfOneBuffer) {
  const Signals x = random.recording(3, 9000);
  DetectorCall call = call_for(12, 9, {.preprocess = usual_preprocessing()});
  call.shifts = {{7, 5}, {2, 40}};
  EXPECT_GT(expect_as_whole(x, call, feedings(x.samples)), 50);
}

TEST_P(DetectorStream, StagesMeetTheEndsOfShortRecordings) {
  for (const int samples : {0, 1, 3, 8, 9, 10, 25, 60}) {
    const Signals x = signals(2, samples, Distribution::ties);
    DetectorCall call =
        call_for(8, 1, {.polarity = Polarity::both, .window = 1, .before = 9, .after = 9});
    call.shifts = {{4, 0}, {3, 9}};
    SCOPED_TRACE(samples);
    const std::size_t spikes =
        expect_as_whole(x, call, {chunks_of(1), chunks_of(4), chunks_of(99)});
    EXPECT_TRUE(samples < 25 || spikes > 0);
  }
}

TEST_P(DetectorStream, ARangeThroughStagesThatWorkInBlocksIsThatPartOfTheWhole) {
  const Signals x = random.recording(2, 12000);
  for (const bool causal : {false, true}) {
    DetectorCall call = call_for(8, 15, {.preprocess = {.band = Band{30000}, .causal = causal}});
    call.shifts = {{300, 10, 1000}, {5, 700, 64}};
    for (const SampleRange range : {SampleRange{}, {3000, 4100}, {7168, 99999}}) {
      call.options.range = range;
      const Detected expected = detected_whole(x, call);
      ASSERT_FALSE(expected.spikes.empty());
      const Detected actual = detect(x, feedings(x.samples)[3], call);
      EXPECT_TRUE(same(actual.spikes, expected.spikes));
      EXPECT_TRUE(same(actual.waveforms, expected.waveforms));
    }
  }
}

TEST_P(DetectorStream, ARangePastTwoToThe32HasTheRightSamples) {
  const Signals x = random.recording(4, 13000);
  DetectorCall call = call_for(4, 15, {.preprocess = usual_preprocessing(), .range = {5000, 9000}});
  Hits expected = detected_whole(x, call).spikes;
  ASSERT_FALSE(expected.empty());
  const std::int64_t start = Butterworth(Band{30000}).grid().length << 21;
  for (Hit& spike : expected) spike.sample += start;
  call.options.range = shifted(call.options.range, start);
  EXPECT_TRUE(same(detect({x, start}, chunks_of(1000), call).spikes, expected));
}

TEST_P(DetectorStream, AFloodIsComplete) {
  // Every sample is a candidate.
  Signals x = signals(40, 700, Distribution::gaussian);
  for (int c = 0; c < x.channels; ++c) {
    for (std::int64_t t = 0; t < x.samples; ++t) x(c, t) = std::abs(x(c, t)) * (t % 2 ? 1 : -1);
  }
  const std::vector<double> heights(x.channels, 0);
  const DetectorOptions all{.polarity = Polarity::both,
                            .neighbours = each_alone(40),
                            .window = 0,
                            .before = 0,
                            .after = 1};
  EXPECT_EQ(expect_as_whole(x, {heights, all}, {chunks_of(700), chunks_of(250)}), 40 * 698);
  // Here even the shortest part of a chunk overflows the first list of candidates.
  const DetectorCall wide = call_for(40, 0, {.polarity = Polarity::both, .window = 20});
  EXPECT_GT(expect_as_whole(x, wide, {chunks_of(700)}), 0);
}

TEST_P(DetectorStream, NewHeightsApplyToTheSpikesOfTheNextPush) {
  const std::vector<float> chunk{0, 0, -5, 0, 0, 0, 0, 0};
  for (const bool live : {false, true}) {
    const auto samples = on_back_end([&]<class Space>(Context<Space>& context) {
      Detector<float, Space> detector(context, 1, 8, std::vector<float>{9},
                                      {.window = 1, .after = 1, .live = live});
      std::vector<std::int64_t> found;
      for (const float height : {4.0F, 6.0F, 5.0F}) {
        const auto heights = upload(context, std::vector{height});
        detector.set_heights(context, heights);
        const auto pushed = detector.push(context, time_major<Host>(chunk.data(), 1, 8));
        for (const auto& spike : download(context, pushed.spikes)) found.push_back(spike.sample);
      }
      return found;
    });
    EXPECT_EQ(samples, (std::vector<std::int64_t>{2, 18}));
  }
}

SPIKEFRONT_ON_EVERY_TARGET(DetectorStream);

class CountingAllocator : public std::pmr::memory_resource {
 public:
  std::size_t bytes = 0;  ///< All that were ever handed out.

 private:
  void* do_allocate(std::size_t size, std::size_t alignment) override {
    bytes += size;
    return std::pmr::new_delete_resource()->allocate(size, alignment);
  }
  void do_deallocate(void* block, std::size_t size, std::size_t alignment) override {
    std::pmr::new_delete_resource()->deallocate(block, size, alignment);
  }
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }
};

/// What a detector allocates during each of several pushes of noise, with its thresholds at zero.
std::vector<std::size_t> bytes_per_push(bool live, const std::vector<std::int64_t>& sizes) {
  CountingAllocator allocator;
  auto host = make_context<Host>(&allocator);
  const DetectorCall call = call_for(32, 0, {.preprocess = usual_preprocessing(), .live = live});
  const std::int64_t max_chunk = Feeding{sizes}.max_chunk();
  Detector<float, Host> detector(host, 32, max_chunk, cast<float>(call.heights), call.options);
  const auto noise = cast<float>(Random(1).signals(32, max_chunk, Distribution::gaussian).values);
  std::vector<std::size_t> bytes;
  for (const std::int64_t size : sizes) {
    allocator.bytes = 0;
    (void)detector.push(host, time_major<Host>(noise.data(), 32, size));
    bytes.push_back(allocator.bytes);
  }
  return bytes;
}

TEST(Detector, LivePushesAllocateNothing) {
  EXPECT_EQ(bytes_per_push(true, {30, 1, 0, 1000, 999, 77}), std::vector<std::size_t>(6));
}

TEST(Detector, MemoryStopsGrowingUnderALastingFlood) {
  const auto bytes = bytes_per_push(false, std::vector<std::int64_t>(12, 7168));
  EXPECT_EQ(std::vector(bytes.begin() + 4, bytes.end()), std::vector<std::size_t>(8));
}

TEST(Detector, SlicesAndThreadsChangeNothing) {
  const Signals x = Random(2).recording(256, 15000);
  const auto values = cast<std::int16_t>(x.values);
  const auto recording = channel_major<Host>(values.data(), x.channels, x.samples);
  const auto spikes = [&](int threads, std::int64_t chunk) {
    Context<Host> host({.threads = threads, .tuning = {.use_cache = false}});
    const DetectorCall call = call_for(256, 22, {.preprocess = usual_preprocessing()});
    Detector<std::int16_t, Host> detector(host, 256, chunk, cast<float>(call.heights),
                                          call.options);
    Hits all;
    const auto take = [&](Detection<float, Host> found) {
      for (const Hit& spike : hits_of(download(host, found.spikes))) all.push_back(spike);
    };
    for (std::int64_t t = 0; t < x.samples; t += chunk) {
      take(detector.push(host, recording.slice({t, t + chunk})));
    }
    take(detector.finish(host));
    return all;
  };
  const Hits block_by_block = spikes(1, 1000);
  EXPECT_GT(block_by_block.size(), 100);
  EXPECT_TRUE(same(spikes(1, 15000), block_by_block));
  EXPECT_TRUE(same(spikes(2, 12000), block_by_block));
}

TEST(Detector, RefusesBadSettings) {
  auto host = make_context<Host>();
  const auto with = [&](int heights, DetectorOptions options) {
    if (options.neighbours.size() == 0) options.neighbours = each_alone(3);
    return [&host, heights, options] {
      Detector<float, Host>(host, 3, 10, std::vector<float>(heights), options);
    };
  };
  EXPECT_TRUE(refused(with(2, {}), {"heights", "2", "3"}));
  EXPECT_TRUE(refused(with(3, {.window = -1}), {"window", "-1"}));
  EXPECT_TRUE(refused(with(3, {.after = INT32_MIN}), {"after"}));
  EXPECT_TRUE(refused(with(3, {.range = {5, 4}}), {"range", "5", "4"}));
  EXPECT_TRUE(refused(with(3, {.range = {4, 5}, .live = true}), {"range", "live"}));
  EXPECT_TRUE(refused(with(3, {.neighbours = channel_rows(line(4, 1))}), {"neighbours", "4"}));
  EXPECT_TRUE(refused(with(3, {.noise_samples = 9}), {"noise_samples", "live"}));
  EXPECT_TRUE(refused(with(3, {.live = true, .noise_samples = -1}), {"noise_samples", "-1"}));
  Detector<float, Host> offline(host, 1, 10, std::vector<float>(1));
  EXPECT_TRUE(refused([&] { (void)offline.running_noise(host); }, {"noise_samples"}));
  EXPECT_TRUE(refused([&] { offline.relative(); }, {"live"}));
  EXPECT_TRUE(refused([&] { offline.catch_up(host); }, {"live"}));
}

}  // namespace
}  // namespace spikefront::test
