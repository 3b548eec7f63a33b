// The observer, the wording of messages, and runs side by side.

#include <atomic>
#include <thread>

#include "run/inputs.hpp"

namespace spikefront::test {
namespace {

class Control : public RunTest {};

TEST_P(Control, OfTwoRunsInTwoThreadsOneCanBeCancelledAndTheOtherIsUndisturbed) {
  const auto plan = run::plan_detect(simulated(16, 3, 1), {.run = {.threads = 1, .chunk_ms = 100}});
  const auto endless =
      run::plan_detect(simulated(16, 1e6, 2), {.run = {.device = device(), .chunk_ms = 100}});
  on_back_end([&](auto& context) {
    const Hits alone = spikes_of(context, plan);
    std::atomic<bool> started = false;
    std::atomic<bool> cancel = false;
    std::jthread other([&] {
      const run::Observer observer{
          .progress = [&](const run::Progress& p) { started = started || p.done > 0; },
          .cancelled = [&] { return cancel.load(); }};
      EXPECT_THROW(run::detect(endless, {folder / "out"}, observer), run::Cancelled);
      started = true;
    });
    while (!started) std::this_thread::yield();
    const auto cancel_halfway = [&](const run::Progress& p) { cancel = 2 * p.done > p.total; };
    EXPECT_TRUE(same(spikes_of(context, plan, {.progress = cancel_halfway}), alone));
    EXPECT_FALSE(alone.empty());
    cancel = true;
  });
  EXPECT_FALSE(std::filesystem::exists(folder / "out"));
}

TEST_P(Control, TheObserverHearsEverythingOnTheCallersThreadAndNothingIsPrinted) {
  const auto on_this_thread = [caller = std::this_thread::get_id()] {
    EXPECT_EQ(std::this_thread::get_id(), caller);
  };
  std::vector<std::string> warnings;
  std::string notes;
  run::Progress last;
  const run::Observer observer{
      .warning = [&](std::string_view text) { on_this_thread(), warnings.emplace_back(text); },
      .note = [&](std::string_view text) { on_this_thread(), notes += text; },
      .progress = [&](const run::Progress& p) { on_this_thread(), last = p; },
      .cancelled = [&] { return on_this_thread(), false; }};
  testing::internal::CaptureStdout();
  testing::internal::CaptureStderr();
  const auto plan = run::plan_detect(
      simulated(64, 1),
      {.run = {.device = device()}, .processing = {.per_shank = true}, .threshold = 1000},
      observer);
  const run::Summary summary = run::detect(plan, {folder}, observer);
  const std::string printed = testing::internal::GetCapturedStdout();
  EXPECT_EQ(printed + testing::internal::GetCapturedStderr(), "");

  ASSERT_EQ(warnings.size(), 2);
  EXPECT_EQ(plan.warnings, std::vector{warnings[0]});
  EXPECT_EQ(summary.warnings, warnings);
  EXPECT_EQ(warnings[1], "no spikes were found: check `threshold` and `polarity`");
  EXPECT_TRUE(notes.starts_with(GetParam().device ? "Device: cuda" : "Device: cpu"));
  EXPECT_EQ(last.done, 30000);
  EXPECT_EQ(last.total, 30000);
}

TEST_P(Control, WhatASinkThrowsReachesTheCallerAndTheContextStaysUsable) {
  struct Enough {};
  const auto plan = run::plan_detect(simulated(16, 2), {.run = {.chunk_ms = 50}});
  on_back_end([&](auto& context) {
    const Hits expected = spikes_of(context, plan);
    EXPECT_THROW(run::detect(context, plan, [](const auto&) { throw Enough(); }), Enough);
    int batches = 0;
    const auto run_short = [&](const auto&) { ++batches, throw OutOfMemory("the sink's own"); };
    EXPECT_THROW(run::detect(context, run::plan_detect(plan.input), run_short), OutOfMemory);
    EXPECT_EQ(batches, 1) << "no batch comes twice";
    EXPECT_TRUE(same(spikes_of(context, plan), expected));
  });
}

TEST_P(Control, EachFrontEndNamesItsOwnOptions) {
  const run::Input input = simulated(4, 0.1);
  EXPECT_TRUE(
      refused([&] { (void)run::plan_detect(input, {.window_ms = -1}); }, {"`window_ms` is -1"}));
  EXPECT_TRUE(refused([&] { (void)run::plan_detect(input, {.threshold = nan}); }, {"`threshold`"}));
  EXPECT_TRUE(refused([&] { (void)run::plan_detect(input, {.run = {.stop = nan}}); }, {"`stop`"}));

  const run::Observer shouting{.option_name = [](std::string_view flag, std::string_view field) {
    return std::string(flag) + "!" + std::string(field);
  }};
  run::simulate(run::plan_simulate({.seconds = 0.01}), {folder / "my --rate"});
  std::filesystem::remove(folder / "my --rate/recording.json");
  EXPECT_TRUE(
      refused([&] { (void)run::plan_detect({folder / "my --rate/traces.bin"}, {}, shouting); },
              {"my --rate/traces.bin", "--columns!columns", "--rate!sample_rate"}));
  EXPECT_THROW((void)run::plan_detect({folder / "my --rate"}), io::FileError);
}

SPIKEFRONT_ON_EVERY_BACK_END(Control);

}  // namespace
}  // namespace spikefront::test
