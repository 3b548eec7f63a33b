#include <algorithm>
#include <cmath>

#include "cli/recordings.hpp"

namespace spikefront::test {
namespace {

class Simulate : public ProgramTest {};

TEST_F(Simulate, TheSeedAloneDecidesTheFiles) {
  succeed("simulate -o a --columns 33 --seconds 1 --seed 5");
  succeed("simulate -o b --columns 33 --seconds 1 --seed 5 --threads 1");
  succeed("simulate -o c --columns 33 --seconds 1 --seed 6");
  EXPECT_EQ(fs::file_size("a/traces.bin"), 33U * 30000 * 2);
  EXPECT_EQ(contents_of("a"), contents_of("b"));
  EXPECT_NE(contents_of("a").at("traces.bin"), contents_of("c").at("traces.bin"));
}

TEST_F(Simulate, DetectFindsTheTrueSpikesAndLittleElse) {
  succeed("simulate -o sim --columns 32 --seconds 4");
  succeed("detect sim -o out");
  const Numbers truth = load("sim/truth/spike_times.npy");
  const Numbers found = load("out/peaks.npy", "sample_index");
  const auto share_near = [](const Numbers& samples, const Numbers& others) {
    const auto is_near = [&](double sample) {
      const auto next = std::ranges::lower_bound(others, sample - 3);
      return next != others.end() && *next <= sample + 3;
    };
    return static_cast<double>(std::ranges::count_if(samples, is_near)) /
           static_cast<double>(samples.size());
  };
  EXPECT_GT(truth.size(), 100U);
  EXPECT_GT(share_near(truth, found), 0.9);
  EXPECT_GT(share_near(found, truth), 0.9);
}

TEST_F(Simulate, SpikesFallOffWithDistance) {
  succeed("simulate -o sim --columns 32 --seconds 4");
  succeed("templates sim --sorting sim/truth -o out");
  const Numbers means = load("out/templates.npy");
  // The first unit lies at the bottom of the probe, and each two columns are 20 um further up.
  const auto trough = [&](int column) { return means[30 * 32 + column]; };
  EXPECT_LT(std::min({trough(0), trough(1), trough(2), trough(3), trough(4), trough(5)}), -50);
  EXPECT_LT(std::abs(trough(30)), 15);
}

TEST_F(Simulate, FaultsAreWhereTheirTruthSays) {
  constexpr int columns = 24;
  succeed("simulate -o sim --columns 24 --seconds 1 --faults");
  succeed("simulate -o again --columns 24 --seconds 1 --faults --threads 1");
  EXPECT_EQ(contents_of("sim"), contents_of("again"));
  EXPECT_EQ(json_at("sim/recording.json", "/rail"), "512");
  EXPECT_DOUBLE_EQ(std::stod(json_at("sim/recording.json", "/channels/23/delay")), 11.0 / 13);
  EXPECT_EQ(read_file("sim/truth/stretches.csv"),
            "start_sample,stop_sample,cause\n7500,8100,gap\n9900,10800,saturated\n"
            "11910,12390,excluded\n14910,15390,excluded\n25500,26400,saturated\n");
  EXPECT_EQ(read_file("sim/truth/exclude.csv"),
            "start,stop\n0.397000,0.413000\n0.497000,0.513000\n");
  EXPECT_EQ(load_csv("sim/truth/drift.csv")[50], (Numbers{0.25, 12}));

  const Numbers traces = load_traces<std::int16_t>("sim/traces.bin");
  const auto at = [&](int sample, int column) { return traces[sample * columns + column]; };
  EXPECT_EQ(
      std::count(&traces[7499 * std::size_t{columns}], &traces[8101 * std::size_t{columns}], 0) /
          columns,
      600);
  EXPECT_EQ(at(10280, 0), 511);
  EXPECT_LT(at(12003, 8), -200);

  // A late channel sees the common noise early, so it is most like the others' next sample.
  const auto mismatch = [&](int lag) {
    double sum = 0;
    for (int t = 1; t < 1500; ++t) {
      sum += std::abs(at(t + 1, 22) - at(t - 1, 22) - at(t + 1 + lag, 0) + at(t - 1 + lag, 0));
    }
    return sum;
  };
  EXPECT_LT(mismatch(1), 0.9 * mismatch(0));

  succeed("detect sim -o out --reference none --no-drop-bad");
  EXPECT_EQ(json_at("out/run.json", "/settings/hum_hz").substr(0, 3), "50.");
  const Numbers noise = load("out/noise.npy");
  const std::string verdicts = read_file("sim/truth/verdicts.csv");
  for (int column = 0; column < columns; ++column) {
    const char* seen = noise[column] < 5    ? "dead"
                       : noise[column] > 40 ? "noisy"
                       : column == 21       ? "popping"
                                            : "good";
    EXPECT_TRUE(holds(verdicts, "\n" + std::to_string(column) + "," + seen)) << noise[column];
  }

  succeed("simulate -o sim --columns 4 --seconds 0.1 --overwrite");
  EXPECT_EQ(names_in("sim/truth"),
            (std::vector<std::string>{"spike_clusters.npy", "spike_times.npy"}));
  write_file("sim/truth/units.csv", "mine");
  succeed("simulate -o sim --columns 4 --seconds 0.1 --overwrite");
  EXPECT_EQ(read_file("sim/truth/units.csv"), "mine");
}

TEST_F(Simulate, ANeuropixelsFileEndsInASyncWord) {
  succeed("simulate -o sim --columns 385 --seconds 0.6");
  EXPECT_EQ(json_at("sim/recording.json", "/channels/384/kind"), "sync");
  succeed("events sim --channels 384 --bit 6 -o out");
  EXPECT_EQ(load("out/events.npy", "onset"), Numbers{15000});
}

}  // namespace
}  // namespace spikefront::test
