// What a killed run leaves, and runs that meet in one folder.

#include <unistd.h>

#include <csignal>

#include "cli/earlier_result.hpp"

namespace spikefront::test {
namespace {

class Recovery : public WithEarlierResult {
 protected:
  /// It clears up, and is then refused.
  static void expect_cleared_by_the_next_run(const Conditions& conditions = {}) {
    EXPECT_TRUE(fails(run("detect sim -o out", conditions), 1, "--overwrite"));
  }

  static void kill_a_run(const Conditions& conditions = {}) {
    Process process(endless_run(), conditions);
    ASSERT_TRUE(starts_writing());
    process.signal(SIGKILL);
    EXPECT_EQ(process.wait().status, 128 + SIGKILL);
  }
};

TEST_F(Recovery, AKillLeavesTheEarlierResultWholeAndTheNextRunClearsUp) {
  const std::vector<std::string> names = names_in("out");
  Process process(endless_run());
  ASSERT_TRUE(starts_writing());
  process.signal(SIGKILL);
  EXPECT_EQ(process.wait().status, 128 + SIGKILL);
  Contents visible = contents_of("out");
  std::erase_if(visible, [](const auto& entry) { return entry.first.starts_with('.'); });
  EXPECT_EQ(visible, earlier);

  succeed("detect sim -o out --csv --overwrite");
  EXPECT_EQ(names_in("out"), names);
}

TEST_F(Recovery, WhatRelease1LeftInTheMiddleOfReplacingIsUndone) {
  const fs::path stage = "out/.spikefront-partial-abcdef";
  write_file(stage / "new/run.json", "{}");
  fs::create_directory(stage / "earlier");
  for (const char* name : {"run.json", "peaks.npy"})
    fs::rename(fs::path("out") / name, stage / "earlier" / name);
  write_file("out/peaks.npy", "of the killed run");
  EXPECT_TRUE(fails(run("detect sim -o out"), 1, "--overwrite"));
  EXPECT_EQ(contents_of("out"), earlier);
}

TEST_F(Recovery, AKillAtAnyStepOfReplacingOrOfUndoingEndsInOneWholeResult) {
  succeed("detect sim -o out --overwrite");
  fs::copy("out", "before");
  const Contents before = contents_of("before");
  const std::string replacing = "detect sim -o out --overwrite --csv --threshold 3";
  succeed(replacing);
  const Contents after = results_in("out");

  int undone = 0;
  for (int change = 1;; ++change) {
    fs::remove_all("out");
    fs::copy("before", "out");
    if (run(replacing, {.kill_at_change = change}).status == 0) break;
    // The run that clears up is killed too, each time at another step.
    run("detect sim -o out", {.kill_at_change = 1 + change * 5 % 17});
    expect_cleared_by_the_next_run();
    if (contents_of("out") == before) {
      ++undone;
    } else {
      EXPECT_EQ(results_in("out"), after) << change;
      EXPECT_EQ(json_at("out/run.json", "/settings/threshold"), "3.0") << change;
    }
  }
  EXPECT_EQ(undone, 11 + 12) << "a rename for each earlier file, and for each new one";
}

TEST_F(Recovery, WithoutSoundLocksALiveRunIsLeftAloneAndAKilledOneIsCleared) {
  for (const char* locks : {"absent", "local"}) {
    {
      Process first(endless_run(), {.locks = locks});
      ASSERT_TRUE(starts_writing());
      EXPECT_TRUE(fails(run("detect sim -o out --overwrite", {.locks = locks}), 1, "another run"));
      EXPECT_TRUE(starts_writing());
    }
    expect_cleared_by_the_next_run({.locks = locks});
    EXPECT_EQ(contents_of("out"), earlier) << locks;
  }
}

TEST_F(Recovery, ARunOnAnotherMachineCountsAsLiveUntilItHasBeenSilentForTwoMinutes) {
  const fs::path work = "out/.spikefront-partial-elsewhere-1-abcdef";
  write_file(work / "new/peaks.npy", "of that run");
  EXPECT_TRUE(fails(run("detect sim -o out --overwrite"), 1, "another run"));
  fs::last_write_time(work, fs::last_write_time(work) - std::chrono::minutes(3));
  expect_cleared_by_the_next_run();
  EXPECT_EQ(contents_of("out"), earlier);
}

TEST_F(Recovery, AKilledRunDoesNotKeepAnotherUserOutOfASharedFolder) {
  const Conditions colleague{.user = 54321};
  if (run("--version", colleague).status != 0) GTEST_SKIP() << "no other user can run the program";
  fs::permissions(".", fs::perms::all);
  fs::permissions("out", fs::perms::all);
  kill_a_run();
  EXPECT_EQ(run("detect sim -o out --overwrite --csv", colleague).err, "");
  EXPECT_EQ(contents_of("out").size(), earlier.size());
}

TEST_F(Recovery, ASecondInterruptEndsTheRunAtOnce) {
  // With nobody to read its long warning of flat columns, the program is stuck in a write.
  Frames frames(60000, 2, 0);
  for (int column = 0; column < frames.columns; ++column) frames.fill(column, column % 2, 2, 1);
  Process process("detect --device cpu -o wide" + frames.save());
  process.read_errors_until("warning");
  // Two signals that are pending together count as one.
  for (int tries = 0; tries < 100; ++tries) {
    process.signal(SIGINT);
    usleep(1000);
  }
  EXPECT_EQ(process.wait().status, 128 + SIGINT);
}

}  // namespace
}  // namespace spikefront::test
