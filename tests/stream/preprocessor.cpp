#include "spikefront/stream/preprocessor.hpp"

#include "runs.hpp"
#include "support/cleaning.hpp"
#include "support/interference.hpp"

namespace spikefront::test {
namespace {

class PreprocessorStream : public StreamTest {};

std::vector<PreprocessOptions> settings_for_six_columns() {
  return {
      {},
      usual_preprocessing(),
      {.columns = {5, 0, 2}, .gains = {0.195, -2, 1}, .reference = Reference::mean},
      {.columns = {1, 2, 3}, .gains = {3, 0.1, 1}, .band = Band{20000, 100, 0, 3}},
      {.columns = {4, 3, 2, 1, 0},
       .band = Band{30000},
       .reference = Reference::median,
       .groups = {0, 1, -1, 1, 0}},
      {.columns = {2, 3, 4, 5}, .band = Band{30000}, .causal = true, .reference = Reference::mean}};
}

TEST_P(PreprocessorStream, AnyChunksGiveTheTracesOfOneBuffer) {
  const Signals x = random.recording(6, 12345);
  for (const PreprocessOptions& options : settings_for_six_columns()) {
    const Signals expected = preprocessed_whole(x, options);
    for (const Feeding& feeding : feedings(x.samples)) {
      EXPECT_TRUE(same(preprocess(x, feeding, options).traces, expected)) << feeding;
    }
  }
}

TEST_P(PreprocessorStream, CleaningGivesTheTracesAndMarksOfOneBufferInAnyChunksOrRange) {
  const Signals x = faulty_recording(random, 6, 9000);
  std::vector<PreprocessOptions> settings(4, cleaning(6));
  settings[1].causal = true;
  settings[1].rings = channel_rows(random_rows(random, 6, 6, 0, 5));
  settings[2].band = {};
  settings[2].matrix = random_weights(random, random_rows(random, 9, 6, 0, 6), 6);
  settings[3] = {.columns = {5, 1, 4}, .causal = true, .blanking = settings[0].blanking};
  for (const PreprocessOptions& options : settings) {
    const Signals whole = preprocessed_whole(x, options);
    Marks marks = marks_whole(x, options);
    std::ranges::replace(marks, join_mark, 0);
    std::vector<SampleRange> ranges{{7150, 9000}, {3584, 3585}, {1, 960}, {0, 9000}, {0, 9000}};
    for (const Feeding& feeding : feedings(x.samples)) {
      const SampleRange range = ranges.back();
      ranges.pop_back();
      const Preprocessed actual = preprocess(x, feeding, options, range);
      EXPECT_TRUE(same(actual.traces, whole.slice(range.start, range.stop))) << feeding;
      EXPECT_EQ(actual.marks, Marks(marks.begin() + range.start, marks.begin() + range.stop));
    }
  }
}

TEST_P(PreprocessorStream, SoDoesItWithHumArtefactsAndDrift) {
  const Signals x = recording_for_full_cleaning(random, 9, 6000);
  std::vector<PreprocessOptions> settings(5, full_cleaning(9));
  settings[1].causal = settings[4].causal = true;
  settings[2].reference = {};
  settings[2].matrix = random_weights(random, random_rows(random, 4, 9, 0, 6), 9);
  settings[2].drift = {};
  settings[3].blanking = {};
  // With no filter to make it start from sample 0, the hum's stage has to ask for its own run-in.
  settings[4].band = {};
  settings[4].delays = {};
  settings[4].artefacts = artefacts_in_line(9, 300);
  for (const PreprocessOptions& options : settings) {
    auto [all, traces, marks] = whole(x, options);
    for (std::int16_t& mark : marks) mark = detail::causes_in(mark);
    EXPECT_GT(std::ranges::count(marks, Blanked::artefact), 30);
    std::vector<SampleRange> ranges{{4150, 6000}, {3200, 3201}, {1, 960}, all, all};
    for (const Feeding& feeding : feedings(x.samples)) {
      const SampleRange range = ranges.back();
      ranges.pop_back();
      const Preprocessed actual = preprocess(x, feeding, options, range);
      EXPECT_TRUE(same(actual.traces, traces.slice(range.start, range.stop))) << feeding;
      EXPECT_EQ(actual.marks, Marks(marks.begin() + range.start, marks.begin() + range.stop));
    }
  }
}

TEST_P(PreprocessorStream, ACausalStreamRemovesHumFromItsThirdBlockOn) {
  const Hum hum = random_hum(random, 4, 20000);
  const Signals noise = signals(4, 20000, Distribution::gaussian);
  const Signals x = precision()(noise + humming(random, hum, 20000));
  const Signals y = preprocess(x, chunks_of(20), {.causal = true, .hum = hum}).traces;
  EXPECT_TRUE(same(y.slice(0, 2000), x.slice(0, 2000)));
  EXPECT_TRUE(std::ranges::equal(y.slice(4000, 20000).values, noise.slice(4000, 20000).values,
                                 [](double a, double b) { return std::abs(a - b) < 10; }));
}

TEST_P(PreprocessorStream, RecordingsMayEndAnywhereInABlock) {
  const auto grid = Butterworth(Band{30000}).grid();
  const auto block = static_cast<int>(grid.length);
  const auto warm_up = static_cast<int>(grid.warm_up);
  const PreprocessOptions options{.band = Band{30000}};
  for (const int samples : around({1, 34, block, block + warm_up})) {
    const Signals x = random.recording(2, samples);
    const Signals expected = preprocessed_whole(x, options);
    for (const int size : {samples / 3 + 1, block, block + warm_up}) {
      EXPECT_TRUE(same(preprocess(x, chunks_of(size), options).traces, expected))
          << samples << " samples in chunks of " << size;
    }
  }
}

TEST_P(PreprocessorStream, ARangeIsThatPartOfTheWhole) {
  const Signals x = random.recording(6, 15000);
  for (const PreprocessOptions& options : settings_for_six_columns()) {
    const Signals whole = preprocessed_whole(x, options);
    for (const SampleRange range : {SampleRange{-5, 1},
                                    {3584, 7168},
                                    {7167, 7169},
                                    {9000, 99999},
                                    {40, 40},
                                    {20000, 30000}}) {
      const Feeding feeding = feedings(x.samples)[3];
      const SampleRange part = range.within({0, x.samples});
      const Preprocessed actual = preprocess(x, feeding, options, range);
      EXPECT_TRUE(same(actual.traces, whole.slice(part.start, part.stop)))
          << range.start << ", " << feeding;
      EXPECT_EQ(actual.range.start, part.empty() ? 0 : part.start);
    }
  }
}

SPIKEFRONT_ON_EVERY_TARGET(PreprocessorStream);

TEST(Preprocessor, AShortRangeNeedsOnlyItsOwnBlocks) {
  auto host = make_context<Host>();
  const SampleRange range{5'000'000'000, 5'000'000'100};
  const Preprocessor<float, Host> filtered(host, 4, 100, usual_preprocessing(), range);
  EXPECT_EQ(filtered.input_range(), Butterworth(Band{30000}).support(range));
  const Preprocessor<float, Host> plain(host, 4, 100, {}, range);
  EXPECT_EQ(plain.input_range(), range);
}

TEST(Preprocessor, RefusesBadSettings) {
  auto host = make_context<Host>();
  const auto with = [&](std::int64_t max_chunk, const PreprocessOptions& options) {
    return [&host, max_chunk, options] { Preprocessor<float, Host>(host, 3, max_chunk, options); };
  };
  EXPECT_TRUE(refused(with(0, {}), {"max_chunk", "0"}));
  EXPECT_TRUE(refused(with(INT64_MAX, {}), {"max_chunk"}));
  EXPECT_TRUE(refused(with(9, {.columns = {0, 3}}), {"columns", "3"}));
  EXPECT_TRUE(refused(with(9, {.gains = {1, 2}}), {"gains", "2", "3"}));
  EXPECT_TRUE(refused(with(9, {.gains = {1, 2, nan}}), {"gains", "nan"}));
  EXPECT_TRUE(refused(with(9, {.reference = Reference::mean, .groups = {0}}), {"groups", "1"}));
  EXPECT_TRUE(refused(with(9, {.groups = {0, 0, 0}}), {"groups", "no reference"}));
  EXPECT_TRUE(refused(with(9, {.delays = {0.5}}), {"delays", "1", "3"}));
  EXPECT_TRUE(refused(with(9, {.hum = Hum{3e4, 50, {1, -1}, {1}}}), {"hum", "1", "3"}));
  EXPECT_TRUE(refused(with(9, {.band = Band{2e4}, .hum = full_cleaning(3).hum}), {"hum", "4000"}));
  EXPECT_TRUE(refused(with(9, {.artefacts = artefacts_in_line(2, 0)}), {"artefacts", "2", "3"}));
  const ChannelRows two_rows = channel_rows(line(2, 1));
  EXPECT_TRUE(refused(with(9, {.rings = two_rows}), {"rings", "no reference"}));
  EXPECT_TRUE(
      refused(with(9, {.reference = Reference::mean, .rings = two_rows}), {"rings", "2", "3"}));
  EXPECT_TRUE(refused(with(9, {.matrix = {two_rows, {1, 1, 1, 1}, 2}}), {"matrix", "2", "3"}));
}

TEST(Preprocessor, ARefusedChunkLeavesTheStreamAsItWas) {
  auto host = make_context<Host>();
  Preprocessor<float, Host> stream(host, 2, 3);
  const std::vector<float> values(12);
  const auto push = [&](int channels, int samples) {
    return stream.push(host, time_major<Host>(values.data(), channels, samples));
  };
  EXPECT_TRUE(refused([&] { push(2, 4); }, {"4", "max_chunk", "3"}));
  EXPECT_TRUE(refused([&] { push(3, 1); }, {"3 channels", "2"}));
  EXPECT_EQ(push(2, 3).range(), (SampleRange{0, 3}));
  (void)stream.finish(host);
  EXPECT_TRUE(refused([&] { push(2, 1); }, {"finished"}));
  EXPECT_TRUE(refused([&] { (void)stream.finish(host); }, {"finished"}));
}

}  // namespace
}  // namespace spikefront::test
