// A change to a plan acts or is refused, and `run.json` says what ran.

#include <fstream>
#include <functional>
#include <set>

#include "run/base/options.hpp"
#include "run/inputs.hpp"
#include "spikefront/io/frame_reader.hpp"
#include "spikefront/run/merge.hpp"
#include "spikefront/spikefront.hpp"

namespace spikefront::test {
namespace {

class Plans : public RunTest {
 protected:
  static run::DetectPlan plan_of(run::RangePart part = {}) {
    return run::plan_detect(simulated(8, 1), {.run = {.device = device(), .part = part}});
  }

  run::Json settings_of(const run::DetectPlan& plan, const char* name) const {
    run::detect(plan, {.folder = folder / name, .overwrite = true});
    return run::Json::parse(std::ifstream(folder / name / "run.json"))["settings"];
  }
};
SPIKEFRONT_ON_EVERY_BACK_END(Plans);

/// Gives the option some other value that it allows.
void change(const run::Option& option) {
  const run::Json old = option.get();
  std::vector<run::Json> values{true, 2, 0.5, {1, 3}, "cpu", "auto", "x"};
  for (const auto word : io::internal::split(option.form, "|")) values.emplace_back(word);
  for (const run::Json& value : values) {
    try {
      option.set(value);
    } catch (const std::invalid_argument&) {
      continue;
    }
    if (option.get() != old) return;
  }
  FAIL() << "no other value for " << option.name;
}

TEST_P(Plans, AChangeToAnyOptionIsRecordedOrRefused) {
  const run::DetectPlan planned = plan_of();
  const run::Json usual = settings_of(planned, "a");
  run::DetectPlan plan = planned;
  std::set<std::string_view> acted;
  for (const run::Option& option : run::table_of(plan.options)) {
    plan = planned;
    change(option);
    if (!option.is_read_by_run) {
      const std::string name(option.name);
      EXPECT_TRUE(refused([&] { settings_of(plan, "a"); }, {name.c_str(), "new plan"}));
    } else if (!option.key.empty() && settings_of(plan, "a") != usual) {
      acted.insert(option.name);
    }
  }
  EXPECT_EQ(acted, (std::set<std::string_view>{"threshold", "method", "waveforms", "features"}));

  plan = planned;
  plan.input.open.gain = 2;
  EXPECT_TRUE(refused([&] { settings_of(plan, "a"); }, {"gain", "new plan"}));
}

TEST_P(Plans, AChangedDetectorIsRecordedAndNotMergedWithAnother) {
  const Matching matching{.shape = {{0.5, 1, 0.5}, 3, 1}};
  const std::function<void(DetectorOptions&)> changes[] = {
      [&](auto& detector) { detector.matching = matching; },
      [](auto& detector) { detector.polarity = Polarity::both; },
      [](auto& detector) { detector.neighbours = each_alone(8); },
      [](auto& detector) { detector.window = 7; },
      [](auto& detector) { detector.keep_ties = true; },
      [](auto& detector) { detector.preprocess.causal = true; },
      [](auto& detector) { detector.preprocess.band->low = 500; },
      [](auto& detector) { detector.preprocess.reference = Reference::mean; }};
  settings_of(plan_of({0, 2}), "first");
  const auto merge = [&] {
    run::merge({folder / "first", folder / "second"},
               {.folder = folder / "merged", .overwrite = true});
  };
  settings_of(plan_of({1, 2}), "second");
  merge();
  for (const auto& change : changes) {
    run::DetectPlan plan = plan_of({1, 2});
    change(plan.detector);
    const run::Json settings = settings_of(plan, "second");
    EXPECT_EQ(settings["method"], plan.detector.matching ? "matched" : "threshold");
    EXPECT_EQ(settings["polarity"], run::word_for(plan.detector.polarity));
    EXPECT_THROW(merge(), io::FileError) << &change - changes;
  }
}

TEST_P(Plans, ARecordingGivesTheStreamingClassesAllThatTheyNeed) {
  run::simulate(run::plan_simulate({.columns = 16, .seconds = 1}), {folder});
  const io::Recording recording = io::open_recording(folder);
  const Source<std::int16_t> source = io::source_of<std::int16_t>(recording);
  const DetectorOptions options{.preprocess = {.gains = std::vector(16, recording.columns[0].gain),
                                               .band = Band{recording.sample_rate},
                                               .reference = Reference::median},
                                .neighbours = neighbours_within(io::sites_of(recording), 50)};
  on_back_end([&]<class Space>(Context<Space>& context) {
    const auto noise = estimate_noise(context, source, options.preprocess);
    Detector<std::int16_t, Space> detector(context, 16, source.samples, noise.heights(5), options);
    Hits found =
        hits_of(download(context, detector.push(context, source.read({0, source.samples})).spikes));
    for (const Hit& spike : hits_of(download(context, detector.finish(context).spikes))) {
      found.push_back(spike);
    }
    EXPECT_GT(found.size(), 10);
    EXPECT_TRUE(same(found, spikes_of(context, run::plan_detect({folder}))));
  });
}

}  // namespace
}  // namespace spikefront::test
