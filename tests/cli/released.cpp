// The files in tests/released.

#include <algorithm>
#include <cstdlib>

#include "cli/recordings.hpp"
#include "spikefront/core/context.hpp"

namespace spikefront::test {
namespace {

class Released : public ProgramTest, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    if (const GpuStatus gpu = gpu_status(); GetParam() == "Device" && !gpu.usable) {
      GTEST_SKIP() << "no GPU: " << gpu.description;
    }
    ProgramTest::SetUp();
  }

  static void fetch(const char* release) {
    fs::copy(fs::path(SPIKEFRONT_RELEASED) / release, ".", fs::copy_options::recursive);
  }

  static Outcome run_there(const std::string& line) {
    return succeed(line + (GetParam() == "Device" ? " --device cuda" : " --device cpu"));
  }

  /// Each file of `released` but its metadata.
  static void expect_same_bytes(const fs::path& released, const fs::path& folder) {
    for (const std::string& name : names_in(released)) {
      if (name.ends_with(".json")) continue;
      EXPECT_TRUE(read_file(released / name) == read_file(folder / name)) << folder / name;
    }
  }
};

TEST_P(Released, RecordingsGiveTheSameResults) {
  fetch("1.0");
  EXPECT_EQ(run_there("detect simulated --csv -o a").err, "");
  expect_same_bytes("result", "a");
  EXPECT_EQ(run_there("detect preprocessed -o b").err, "");
  expect_same_bytes("result_of_preprocessed", "b");
  run_there("preprocess simulated --out-dtype int16 -o c");
  expect_same_bytes("preprocessed", "c");
  run_there("templates simulated --sorting simulated/truth -o d");
  EXPECT_EQ(json_at("d/run.json", "/counts/spikes"), "4");
}

TEST_P(Released, AResultLendsItsNoiseAndIsReplacedWhole) {
  fetch("1.0");
  run_there("detect simulated --csv --noise result/noise.npy -o a");
  expect_same_bytes("result", "a");
  run_there("events simulated --channels 0 --level 1 -o result --overwrite");
  EXPECT_EQ(names_in("result"), (std::vector<std::string>{"events.npy", "run.json"}));
}

TEST_P(Released, RealRecordingsGiveTheSameBytesAndNoFalseWarning) {
  SPIKEFRONT_SKIP_WITHOUT_DATA();
  fetch("1.0");
  fs::create_directory_symlink(shared_recordings(), "data");
  for (const char* line : {"detect data/locust_tetrode/locust_trial_01.raw --columns 4 --rate "
                           "15000 --probe tetrodes -o locust",
                           "detect data/simulated_64ch/traces.bin --columns 64 --rate 30000 --gain "
                           "2.34375 --probe data/simulated_64ch/geom.csv -o sim"}) {
    EXPECT_EQ(run_there(line).err, "");
  }
  // Described as a raw file, it keeps its reference site, as it did then.
  run_there(
      "detect data/np1_openephys --columns 385 --rate 30000 --probe data/np1_openephys/geom.csv "
      "--no-clean -o np1");
  // NOLINTNEXTLINE(bugprone-command-processor): the command is a constant.
  EXPECT_EQ(std::system("sha256sum --check --quiet arrays.sha256"), 0);
}

TEST_P(Released, JoinedCompressedAndCleanedRecordingsGiveTheSamePeaks) {
  fetch("1.1");
  for (const std::string name : {"joined", "archive", "preprocessed"}) {
    run_there("detect " + name + " -o a --overwrite --no-clean");
    EXPECT_TRUE(read_file("a/peaks.npy") == read_file("peaks_of_" + name + ".npy")) << name;
  }
}

TEST_P(Released, AnotherProgramsReferenceIsNotAppliedAgain) {
  fetch("1.1");
  const std::string description = read_file("joined/recording.json");
  run_there("detect joined --reference none -o plain");
  run_there("detect joined -o referenced");
  ASSERT_EQ(json_at("referenced/run.json", "/settings/reference"), "median");
  write_file("joined/recording.json", R"({"referenced_by": "CatGT",)" + description.substr(1));
  run_there("detect joined -o once");
  EXPECT_EQ(json_at("once/run.json", "/settings"), json_at("plain/run.json", "/settings"));
}

TEST_P(Released, PartsMergeButNotWithOneThatIsCleanedByOtherRules) {
  fetch("1.1");
  succeed("merge parts/0 parts/1 -o a");
  expect_same_bytes("merged", "a");

  succeed("simulate --columns 16 --seconds 0.6 --faults --seed 4 -o simulated");
  run_there("detect simulated --reference none --features 2 --part 1/2 -o parts/1 --overwrite");
  EXPECT_TRUE(fails(run("merge parts/0 parts/1 -o b"), 1, "they differ in"));
}

INSTANTIATE_TEST_SUITE_P(, Released, testing::Values("Host", "Device"),
                         [](const auto& info) { return info.param; });

}  // namespace
}  // namespace spikefront::test
