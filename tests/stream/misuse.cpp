// What a rig needs when its input goes wrong, and the calls that catch a caller's mistakes.

#include <algorithm>
#include <utility>

#include "runs.hpp"
#include "shift_stage.hpp"
#include "spikefront/stream/detector.hpp"
#include "spikefront/stream/preprocessor.hpp"
#include "spikefront/stream/templates.hpp"

namespace spikefront::test {
namespace {

constexpr int channels = 6;

DetectorOptions alone(DetectorOptions options, int outputs) {
  options.neighbours = each_alone(outputs);
  return options;
}

/// A detector on a recording, in chunks of 50 samples.
template <class Space>
struct Rig {
  Rig(Context<Space>& context, const Signals& x, const DetectorOptions& options,
      const std::vector<detail::Reach>& shifts = {})
      : context(context),
        values(cast<float>(x.values)),
        recording(channel_major<Host>(values.data(), x.channels, x.samples)),
        detector(context, channels, 50, std::vector<float>(channels << shifts.size(), 12),
                 alone(options, channels << shifts.size()),
                 shift_stages<float>(context, channels, shifts)) {}

  Hits push(SampleRange range) {
    Hits all;
    for (std::int64_t t = range.start; t < range.stop; t += 50) {
      const auto found = detector.push(context, recording.slice({t, range.clamp(t + 50)}));
      for (const Hit& spike : hits_of(download(context, found.spikes))) all.push_back(spike);
    }
    return all;
  }

  Context<Space>& context;
  std::vector<float> values;
  Traces<float, Host> recording;
  Detector<float, Space> detector;
};

class Misuse : public StreamTest {};

TEST_P(Misuse, ANaNIsToldAndPassesAndAResetGivesWhatANewDetectorWould) {
  Signals x = random.recording(channels, 6000);
  const Signals sound = x;
  x(4, 1020) = nan;
  on_back_end([&]<class Space>(Context<Space>& context) {
    const DetectorOptions options{.preprocess = usual_preprocessing(), .live = true};
    for (const auto& shifts : {std::vector<detail::Reach>{}, {{3, 8}}}) {
      Rig rig(context, x, options, shifts);
      EXPECT_FALSE(rig.push({0, 1000}).empty());
      EXPECT_TRUE(rig.detector.spoilt_channels(context).empty());
      (void)rig.push({1000, 1200});
      (void)rig.push({1200, 2000});
      Rig spared(context, sound, options, shifts);
      (void)spared.push({0, 2000});
      const auto later = std::ssize(spared.push({2000, 3000}));
      EXPECT_GT(later, 3);
      EXPECT_EQ(std::ssize(rig.push({2000, 3000})), later);
      EXPECT_EQ(rig.detector.spoilt_channels(context), std::vector<std::int32_t>{4});

      rig.detector.reset(context, 3001);
      EXPECT_TRUE(rig.detector.spoilt_channels(context).empty());
      Hits expected = Rig(context, x.slice(3001, 6000), options, shifts).push({0, 2999});
      for (Hit& spike : expected) spike.sample += 3001;
      EXPECT_GT(expected.size(), 10);
      EXPECT_TRUE(same(rig.push({3001, 6000}), expected));
    }
  });
}

TEST_P(Misuse, AResetStartsAnOfflineStreamAgainOrAtALaterSample) {
  const Signals x = random.recording(channels, 16000);
  on_back_end([&]<class Space>(Context<Space>& context) {
    const DetectorOptions options{.preprocess = usual_preprocessing()};
    Rig rig(context, x, options);
    const Hits first = rig.push({0, 9000});
    EXPECT_FALSE(first.empty());
    (void)rig.detector.finish(context);
    rig.detector.reset(context);
    EXPECT_TRUE(same(rig.push({0, 9000}), first));

    const std::int64_t block = Butterworth(Band{30000}).grid().length;
    rig.detector.reset(context, block);
    Hits expected = Rig(context, x.slice(block, block + 9000), options).push({0, 9000});
    for (Hit& spike : expected) spike.sample += block;
    EXPECT_TRUE(same(rig.push({block, block + 9000}), expected));
  });
}

TEST_P(Misuse, TheRunningNoiseIsThatOfTheLatestSamples) {
  const Signals x = random.recording(channels, 2000);
  PreprocessOptions causal = usual_preprocessing();
  causal.causal = true;
  const Signals y = preprocessed_whole(x, causal);
  on_back_end([&]<class Space>(Context<Space>& context) {
    for (const std::int64_t length : {20, 333}) {
      Rig rig(context, x, {.preprocess = causal, .live = true, .noise_samples = length});
      (void)rig.push({0, length - 1});
      EXPECT_FALSE(rig.detector.running_noise(context));
      for (const std::int64_t stop : {length, length + 77, std::int64_t{2000}}) {
        (void)rig.push({rig.detector.next_sample(), stop});
        EXPECT_TRUE(same(cast<double>(rig.detector.running_noise(context).value().noise),
                         oracle::noise(y.slice(stop - length, stop), in_float)));
      }
      rig.detector.reset(context, 5000);
      EXPECT_FALSE(rig.detector.running_noise(context));
    }
  });
}

TEST_P(Misuse, TemplatesAreFilledOnlyFromTracesThatCoverThem) {
  const Signals x = random.recording(channels, 3000);
  on_back_end([&]<class Space>(Context<Space>& context) {
    for (const bool live : {false, true}) {
      Rig rig(context, x, {.before = 4, .after = 7, .live = live});
      Templates<Space> checked(context, channels, channels, {4, 11});
      Templates<Space> plain(context, channels, channels, {4, 11});
      for (std::int64_t t = 0; t < x.samples; t += 50) {
        const auto [spikes, traces] = rig.detector.push(context, rig.recording.slice({t, t + 50}));
        rig.detector.add_to(context, checked, {spikes.channels, spikes.capacity});
        plain.add(context, traces, spikes, {spikes.channels, spikes.capacity});
      }
      const TemplateState<> state = checked.state(context);
      EXPECT_GT(std::ranges::max(state.counts), 0);
      EXPECT_TRUE(same(state.means, plain.state(context).means));
      const auto labels = upload(context, std::vector<std::int32_t>(1 << 16));
      for (const TemplateOptions span : {TemplateOptions{5, 11}, {4, 12}, {}}) {
        Templates<Space> longer(context, channels, channels, span);
        EXPECT_TRUE(
            refused([&] { rig.detector.add_to(context, longer, labels); }, {"only 4 and 7"}));
      }
    }
  });
}

SPIKEFRONT_ON_EVERY_BACK_END(Misuse);

/// `stream` is to take sample 1000 next.
template <class Stream>
void expect_careful(Context<Host>& host, Stream stream) {
  const std::vector<float> values(10);
  const auto push_at = [&](std::int64_t sample) {
    (void)stream.push(host, time_major<Host>(values.data(), 1, 10).starting_at(sample));
  };
  EXPECT_TRUE(refused([&] { push_at(0); }, {"sample 0", "1000"}));
  push_at(1000);
  EXPECT_TRUE(refused([&] { push_at(1020); }, {"1020", "1010"})) << "a buffer was dropped";
  EXPECT_TRUE(refused([&] { push_at(1000); }, {"1000", "1010"})) << "a buffer came twice";
  push_at(1010);

  const Stream other = std::move(stream);
  EXPECT_EQ(other.next_sample(), 1020);
  EXPECT_TRUE(refused([&] { push_at(1020); }, {"moved from"}));
}

TEST(Streams, RefuseAChunkOutOfTurnAndUseAfterAMove) {
  auto host = make_context<Host>();
  expect_careful(
      host, Detector<float, Host>(host, 1, 10, std::vector<float>(1), {.range = {1031, 2000}}));
  expect_careful(host, Preprocessor<float, Host>(host, 1, 10, {}, {1000, 2000}));
  expect_careful(host, EventTracker<float, Host>(host, 1, {1.0}, {.first_sample = 1000}));
  expect_careful(host, TemplateStream<float, Host>(host, {host, 1, 1}, 1000));

  CausalFilter<float, Host> filter(host, Butterworth({30000}), 1);
  const auto reset = [&] { filter.reset(host); };
  const auto other = std::move(filter);
  EXPECT_TRUE(refused(reset, {"moved from"}));
}

}  // namespace
}  // namespace spikefront::test
