// What `detect` tells of each spike, and matched detection.

#include <algorithm>
#include <cmath>

#include "cli/recordings.hpp"

namespace spikefront::test {
namespace {

class DescribedSpikes : public ProgramTest {};

TEST_F(DescribedSpikes, WaveformsAreSlicesOfTheTracesAndFeaturesTheirProjections) {
  succeed("simulate --columns 16 --seconds 1 -o made");
  succeed("preprocess made --bad 5 -o traces");
  succeed("detect made --bad 5 --method matched --waveforms --features 3 --before-ms 0.2 -o out");
  const Numbers traces = load_traces<float>("traces/traces.bin");
  const double gain = std::stod(json_at("traces/recording.json", "/channels/0/gain"));
  const Table peaks = load_table("out/peaks.npy");
  const Numbers waveforms = load("out/waveforms.npy");
  const Numbers features = load("out/features.npy");
  const Numbers basis = load("out/feature_basis.npy");
  const Numbers ids = load("out/unit_ids.npy");
  const Numbers rows = load("out/template_channels.npy");
  const std::int64_t slots = shape_of("out/template_channels.npy")[1];
  ASSERT_GT(peaks.size(), 10);
  ASSERT_EQ(shape_of("out/waveforms.npy"),
            (std::vector<std::int64_t>{std::ssize(peaks), 66, slots}));
  ASSERT_EQ(shape_of("out/features.npy"), (std::vector<std::int64_t>{std::ssize(peaks), 3, slots}));

  double worst_value = 0;
  double worst_feature = 0;
  for (std::int64_t i = 0; i < std::ssize(peaks); ++i) {
    const auto value = [&](int column, std::int64_t offset) {
      const auto t = std::clamp<std::int64_t>(std::llround(peaks[i][0]) + offset, 0, 29999);
      return column < 0 ? 0 : gain * traces[t * 16 + column];
    };
    EXPECT_NEAR(peaks[i][2], value(static_cast<int>(peaks[i][1]), 0), 1e-3);
    const std::int64_t row = std::ranges::find(ids, peaks[i][1]) - ids.begin();
    for (std::int64_t slot = 0; slot < slots; ++slot) {
      double projection = 0;
      for (int k = 0; k < 66; ++k) {
        const double cut = waveforms[(i * 66 + k) * slots + slot];
        worst_value = std::max(
            worst_value, std::abs(cut - value(static_cast<int>(rows[row * slots + slot]), k - 6)));
        projection += cut * basis[66 + k];
      }
      worst_feature =
          std::max(worst_feature, std::abs(projection - features[(i * 3 + 1) * slots + slot]));
    }
  }
  EXPECT_LT(worst_value, 1e-3);
  EXPECT_LT(worst_feature, 1e-3);
}

TEST_F(DescribedSpikes, ChunksAndThreadsChangeNoFile) {
  succeed("simulate --faults --columns 24 --seconds 1 -o made");
  const std::string line = "detect made --method matched --waveforms --features 2 ";
  succeed(line + "-o usual");
  succeed(line + "--chunk-ms 23 --threads 1 -o other");
  EXPECT_EQ(results_in("other"), results_in("usual"));
  EXPECT_EQ(shape_of("usual/peak_locations.npy"), shape_of("usual/peaks.npy"));
}

TEST_F(DescribedSpikes, MatchingFindsSpikesThatAThresholdMisses) {
  // Uniform noise has no tails, so no threshold of 5 noise levels sees these.
  Frames frames(4, 30000, 10);
  for (int peak = 500; peak < 30000; peak += 1000) {
    for (int k = -8; k <= 8; ++k) {
      for (int c = 0; c < 4; ++c) frames(peak + k, c) += std::round(16 * std::exp(-k * k / 20.0));
    }
  }
  const std::string line =
      "detect --band none --probe tetrodes --polarity positive " + frames.save();
  succeed(line + "-o threshold");
  succeed(line + "--method matched -o matched");
  EXPECT_EQ(load_table("threshold/peaks.npy"), Table{});
  const Numbers found = load("matched/peaks.npy", "sample_index");
  EXPECT_EQ(found.size(), 30);
  for (const double sample : found) EXPECT_NEAR(std::fmod(sample, 1000), 500, 3);
  EXPECT_EQ(load("matched/noise.npy"), load("threshold/noise.npy"));
  EXPECT_EQ(json_at("matched/run.json", "/drift/estimated"), "false");
}

TEST_F(DescribedSpikes, TheUsersOwnPositionsAndMotionAreReplacedOnlyOnRequest) {
  succeed("simulate --columns 16 --seconds 6 -o made");
  fs::create_directories("out/motion");
  write_file("out/motion/spatial_bins_um.npy", "mine");
  write_file("out/peak_locations.npy", "mine");
  const Contents mine = contents_of("out");
  EXPECT_TRUE(fails(run("detect made -o out"), 1, "peak_locations.npy"));
  EXPECT_TRUE(fails(run("detect made/traces.bin --columns 16 --rate 30000 -o out"), 1,
                    "remove peak_locations.npy"));
  EXPECT_EQ(contents_of("out"), mine);
  write_file("other/motion/displacement_seg1.npy", "mine");
  EXPECT_TRUE(fails(run("detect made -o other"), 1, "motion: already exists"));
  succeed("detect made -o out --locate none");
  EXPECT_EQ(read_file("out/peak_locations.npy"), "mine");
  EXPECT_EQ(read_file("out/motion/spatial_bins_um.npy"), "mine");

  const std::string line = "detect made --overwrite -o out ";
  succeed(line);
  EXPECT_EQ(json_at("out/run.json", "/drift/estimated"), "true");
  EXPECT_EQ(shape_of("out/motion/displacement_seg0.npy")[0], 6);
  succeed(line + "--stop 0.1");
  EXPECT_EQ(shape_of("out/peak_locations.npy"), shape_of("out/peaks.npy"));
  EXPECT_FALSE(fs::exists("out/motion"));
}

TEST_F(DescribedSpikes, WhatCannotBeDoneIsRefusedAtOnce) {
  save_noise("noise.npy", {1, 1});
  const std::string line = "detect -o out" + Frames(2, 100).save();
  EXPECT_TRUE(fails(run(line + "--method matched --noise noise.npy"), 2, "--noise"));
  EXPECT_TRUE(fails(run(line + "--method matched --polarity both"), 2, "--polarity"));
  EXPECT_TRUE(fails(run(line + "--locate centre"), 2, "--probe"));
  EXPECT_TRUE(fails(run(line + "--features 91"), 2, "90 samples"));
  EXPECT_FALSE(fs::exists("out"));
  EXPECT_TRUE(holds(succeed(line + "--features 2 --method matched --waveforms").err, "cosines"));
  EXPECT_FALSE(fs::exists("out/peak_locations.npy"));
}

}  // namespace
}  // namespace spikefront::test
