// What a sink is given is what a result folder holds.

#include <algorithm>
#include <map>
#include <mutex>

#include "run/inputs.hpp"
#include "spikefront/io/frame_reader.hpp"
#include "spikefront/io/npy.hpp"
#include "spikefront/run/events.hpp"
#include "spikefront/run/preprocess.hpp"
#include "spikefront/run/templates.hpp"

namespace spikefront::test {
namespace {

class Commands : public RunTest {
 protected:
  std::vector<double> load(const char* name, const char* field = "") const {
    return io::read_npy(folder / name).to_doubles(field);
  }
};

TEST_P(Commands, DetectHandsOverThePeaksNoiseAndTemplatesOfItsFolder) {
  run::Input input = simulated(20, 2);
  input.recording->columns[3].good = false;
  const auto plan =
      run::plan_detect(input, {.run = {.start = 0.2, .device = device(), .chunk_ms = 300}});
  const run::Summary summary = run::detect(plan, {folder});
  Hits expected;
  const auto samples = load("peaks.npy", "sample_index");
  const auto columns = load("peaks.npy", "channel_index");
  for (const double amplitude : load("peaks.npy", "amplitude")) {
    const std::size_t i = expected.size();
    expected.push_back(
        {static_cast<std::int64_t>(samples[i]), static_cast<int>(columns[i]), amplitude});
  }
  EXPECT_EQ(summary.count, std::ssize(expected));
  EXPECT_GT(summary.count, 30);

  on_back_end([&]<class Space>(Context<Space>& context) {
    EXPECT_TRUE(same(spikes_of(context, plan), expected));
    Templates templates(context, plan.channels(), plan.detector.neighbours, plan.span());
    Templates longer(context, plan.channels(), 1, {.before = 31});
    run::detect(context, plan, [&](const auto& batch) {
      batch.add_to(context, templates, {batch.spikes.channels, batch.spikes.capacity});
      EXPECT_TRUE(same({batch.noise.begin(), batch.noise.end()}, load("noise.npy")));
      EXPECT_TRUE(refused(
          [&] { batch.add_to(context, longer, {batch.spikes.channels, batch.spikes.capacity}); },
          {"31", "30"}));
    });
    const TemplateState<> state = templates.state(context);
    EXPECT_TRUE(same(cast<double>(state.counts), load("template_counts.npy")));
  });
}

TEST_P(Commands, APlanCanBeChangedBeforeItIsRun) {
  auto plan = run::plan_detect(simulated(8, 1));
  on_back_end([&](auto& context) {
    Hits expected = spikes_of(context, plan);
    std::erase_if(expected, [](const Hit& spike) { return spike.sample < 15000; });
    plan.range.start = 15000;
    EXPECT_FALSE(expected.empty());
    EXPECT_TRUE(same(spikes_of(context, plan), expected));
    plan.noise.assign(8, 1e6F);
    EXPECT_TRUE(spikes_of(context, plan).empty());
    plan.noise.pop_back();
    EXPECT_TRUE(refused([&] { spikes_of(context, plan); }, {"7 noise levels", "8 columns"}));
    plan.range.stop += 1;
    EXPECT_TRUE(refused([&] { spikes_of(context, plan); }, {"range", "30001"}));
    EXPECT_TRUE(refused([&] { spikes_of(context, {}); }, {"no input"}));
  });
}

TEST_P(Commands, PreprocessHandsOverTheTracesOfItsFolder) {
  run::Input input = simulated(16, 0.5);
  for (io::Column& column : input.recording->columns) column.gain = 1;
  const auto plan =
      run::plan_preprocess(input, {.run = {.start = 0.1, .device = device(), .chunk_ms = 70}});
  EXPECT_EQ(run::preprocess(plan, {folder}).count, 12000);
  std::vector<float> expected(std::size_t{12000} * 16);
  io::FrameReader(io::open_recording(folder)).read(0, 12000, expected);
  on_back_end([&](auto& context) {
    std::vector<float> values;
    run::preprocess(context, plan, [&](auto traces) {
      EXPECT_EQ(traces.first_sample, 3000 + std::ssize(values) / 16);
      for (const float value : download(context, traces)) values.push_back(value);
    });
    EXPECT_TRUE(values == expected);
  });
}

TEST_P(Commands, TemplatesAndEventsGiveWhatTheirFoldersHold) {
  const run::Summary truth =
      run::simulate(run::plan_simulate({.columns = 385, .seconds = 1.2}), {folder / "sim"});
  const run::RunOptions options{.device = device(), .chunk_ms = 400};
  const auto averaging =
      run::plan_templates({folder / "sim", {.bad = io::parse_column_list("8-383")}},
                          {.run = options, .sorting = folder / "sim/truth"});
  const auto following = run::plan_events(
      {folder / "sim"}, {.run = options, .sync = true, .bit = 6, .direction = Direction::both});
  EXPECT_EQ(run::templates(averaging, {folder / "a"}).count, truth.count);
  EXPECT_EQ(run::events(following, {folder / "b"}).count, 2);
  on_back_end([&](auto& context) {
    const TemplateState<> state = run::templates(context, averaging);
    EXPECT_TRUE(same(cast<double>(state.counts), load("a/template_counts.npy")));
    EXPECT_EQ(static_cast<float>(state.mean(0)(1, 30)), load("a/templates.npy")[30 * 385 + 1]);
    std::vector<Event<double>> events;
    run::events(context, following,
                [&](auto found) { events.insert(events.end(), found.begin(), found.end()); });
    EXPECT_EQ(events, (std::vector<Event<double>>{{15000, 30000, 0, 15000, 1, Direction::rising},
                                                  {30000, -1, 0, 30000, 0, Direction::falling}}));
  });
  EXPECT_EQ(load("b/events.npy", "onset"), (std::vector<double>{15000, 30000}));
}

/// As a compressed file would be, it is read in blocks.
class Blocks : public run::FrameSource {
 public:
  Blocks(std::shared_ptr<const run::FrameSource> frames, std::int64_t length)
      : frames_(std::move(frames)), length_(length) {}

  void read(SampleRange frames, std::span<std::byte> out) const override {
    frames_->read(frames, out);
    const std::scoped_lock lock(mutex_);
    for (auto block = frames.start / length_; block * length_ < frames.stop; ++block)
      ++reads[block];
  }
  std::int64_t piece_frames() const override { return length_; }

  mutable std::map<std::int64_t, int> reads;

 private:
  std::shared_ptr<const run::FrameSource> frames_;
  std::int64_t length_;
  mutable std::mutex mutex_;
};

TEST_P(Commands, APassAsksForEachPieceOfASourceOnce) {
  const run::Input input = simulated(32, 3);
  on_back_end([&](auto& context) {
    // The last of these lengths is more than a GPU's uploads take at once.
    for (const std::int64_t length : {777, 9000, 40000}) {
      auto plan = run::plan_detect(input, {.run = {.start = 0.9, .chunk_ms = 200}});
      plan.noise.assign(32, 8);
      const Hits expected = spikes_of(context, plan);
      const auto blocks = std::make_shared<Blocks>(input.frames, length);
      plan.input.frames = blocks;
      EXPECT_TRUE(same(spikes_of(context, plan), expected)) << length;
      EXPECT_GE(blocks->reads.size(), 3);
      for (const auto& [block, reads] : blocks->reads)
        EXPECT_EQ(reads, 1) << length << ", " << block;
    }
  });
}

TEST_P(Commands, SoDoEventsAndTheFileOfPreprocessWhichCopiesItsSyncColumn) {
  const run::Input input = simulated(385, 0.6);
  const run::RunOptions options{.start = 0.35, .device = device(), .chunk_ms = 40};
  const auto blocks = std::make_shared<Blocks>(input.frames, 250);
  const auto most_reads = [&](SampleRange frames) {
    int most = 0;
    for (auto t = frames.start; t < frames.stop; t += 250)
      most = std::max(most, blocks->reads[t / 250]);
    blocks->reads.clear();
    return most;
  };
  auto events = run::plan_events(input, {.run = options, .sync = true, .bit = 6});
  events.input.frames = blocks;
  EXPECT_EQ(run::events(events, {folder / "events"}).count, 1);
  EXPECT_EQ(most_reads(events.range), 1);

  auto traces = run::plan_preprocess(input, {.run = options, .out_dtype = io::Dtype::int16});
  traces.input.frames = blocks;
  run::preprocess(traces, {folder / "traces"});
  EXPECT_EQ(most_reads({14000, 17500}), 1);  // Between two sampled blocks of the columns.
  std::vector<std::int16_t> written(traces.range.size() * 385);
  io::FrameReader(io::open_recording(folder / "traces")).read(0, traces.range.size(), written);
  for (auto t = traces.range.start; t < traces.range.stop; ++t) {
    ASSERT_EQ(written[(t - traces.range.start) * 385 + 384], t < 15000 ? 0 : 64) << t;
  }
}

TEST_P(Commands, AGentleLiveFilterReportsEachSpikeOnce) {
  run::simulate(run::plan_simulate({.columns = 64, .seconds = 6, .seed = 1}), {folder});
  const auto plan = run::plan_detect({folder});
  const io::Sorting truth = io::read_sorting(folder / "truth", plan.recording());
  std::vector<std::int16_t> frames(plan.range.size() * 64);
  io::FrameReader(plan.recording()).read(0, plan.range.size(), frames);
  const auto recording = time_major<Host, const std::int16_t>(frames.data(), 64, plan.range.size());

  // Returns the shares of the true spikes that are found, and that are extra.
  const auto score = [&]<class Space>(Context<Space>& context, const Band& band) {
    constexpr std::int64_t second = 30000;
    Detector<std::int16_t, Space> detector(
        context, 64, 3000, std::vector(64, std::numeric_limits<float>::infinity()),
        {.preprocess = {.band = band, .reference = Reference::median},
         .neighbours = plan.detector.neighbours,
         .window = 10,
         .before = 0,
         .after = 0,
         .live = true,
         .noise_samples = second});
    std::vector<Peak<float>> extra;
    for (std::int64_t t = 0; t < recording.samples; t += 3000) {
      const auto found = detector.push(context, recording.slice({t, t + 3000}));
      for (const Peak<float>& spike : download(context, found.spikes)) extra.push_back(spike);
      if (const auto noise = detector.running_noise(context))
        detector.set_heights(context, noise->heights(5));
    }
    double spikes = 0;
    double found = 0;
    for (std::size_t i = 0; i < truth.samples.size(); ++i) {
      if (truth.samples[i] < second) continue;
      ++spikes;
      // There is a neuron about every four channels.
      const auto match = std::ranges::find_if(extra, [&](const Peak<float>& spike) {
        return std::abs(spike.sample - truth.samples[i]) <= 10 &&
               std::abs(spike.channel - 4 * truth.labels[i] - 2) <= 7;
      });
      if (match != extra.end()) ++found, extra.erase(match);
    }
    return std::pair(found / spikes, static_cast<double>(extra.size()) / spikes);
  };
  on_back_end([&](auto& context) {
    const auto [found, extra] = score(context, {.sample_rate = 30000, .order = 2});
    EXPECT_GE(found, 0.97);
    EXPECT_LE(extra, 0.03);
    EXPECT_GT(score(context, {.sample_rate = 30000, .order = 2, .gentle = false}).second, 0.3)
        << "a steeper low edge rings";
  });
}

SPIKEFRONT_ON_EVERY_BACK_END(Commands);

}  // namespace
}  // namespace spikefront::test
