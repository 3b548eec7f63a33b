// Several files as one recording.

#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "cli/recordings.hpp"

namespace spikefront::test {
namespace {

class Joined : public ProgramTest {
 protected:
  /// Cuts int16 frames into `0.bin`, `1.bin` and so on, and returns the arguments that join them.
  static std::string cut_up(const std::string& bytes, std::size_t columns,
                            std::vector<std::size_t> joins) {
    const std::size_t frame_bytes = 2 * columns;
    joins.push_back(bytes.size() / frame_bytes);
    std::string line;
    for (std::size_t part = 0, start = 0; part < joins.size(); start = joins[part++]) {
      const std::string name = fmt::format("{}.bin", part);
      write_file(name, bytes.substr(start * frame_bytes, (joins[part] - start) * frame_bytes));
      line += " " + name;
    }
    return fmt::format("{} --columns {} --rate 30000 ", line, columns);
  }

  /// Three files, of which the second has other offsets on every channel.
  static std::string with_offsets() {
    Frames frames(16, 15000);
    for (std::int64_t t = 4000; t < 9001; ++t) {
      for (int c = 0; c < 16; ++c) frames(t, c) += c % 3 == 0 ? 2000 : -2000;
    }
    frames(12000, 5) = -400;
    frames.save();
    return cut_up(frames.bytes<std::int16_t>(), 16, {4000, 9001});
  }

  static Table places_of_peaks(const std::string& result) {
    Table peaks = load_table(result + "/peaks.npy");
    for (Numbers& peak : peaks) peak.resize(2);
    return peaks;
  }
};

TEST_F(Joined, ARecordingCutAtRandomGivesThePeaksOfTheWhole) {
  succeed("simulate --columns 32 --seconds 16 -o whole");
  std::mt19937 random(1);
  std::vector<std::size_t> joins(3);
  for (std::size_t& join : joins) join = 1 + random() % 479999;
  std::ranges::sort(joins);
  const std::string files = cut_up(read_file("whole/traces.bin"), 32, joins);
  succeed("detect whole/traces.bin --columns 32 --rate 30000 --probe linear:20 -o one");
  succeed("detect" + files + "--probe linear:20 -o joined");

  const Table expected = places_of_peaks("one");
  const Table found = places_of_peaks("joined");
  Table shared;
  std::ranges::set_intersection(found, expected, std::back_inserter(shared));
  ASSERT_GE(expected.size(), 1000U);
  EXPECT_LE(500 * (expected.size() - shared.size()), expected.size());
  EXPECT_LE(500 * (found.size() - shared.size()), expected.size());
  EXPECT_EQ(names_in("joined"), names_in("one"));
  for (std::size_t i = 0; i < joins.size(); ++i) {
    EXPECT_EQ(json_at("joined/run.json", fmt::format("/parts/{}/start", i + 1)),
              std::to_string(joins[i]));
  }
}

TEST_F(Joined, OffsetsThatDifferGiveNoFalsePeak) {
  const std::string files = with_offsets();
  succeed("detect raw.bin --columns 16 --rate 30000 --threshold 7 -o stepped");
  EXPECT_GT(places_of_peaks("stepped").size(), 5U);
  for (const char* flags : {"", "--chunk-ms 7", "--start 0.3"}) {
    succeed("detect" + files + flags + " --threshold 7 --overwrite -o joined");
    EXPECT_EQ(places_of_peaks("joined"), (Table{{12000, 5}})) << flags;
  }
}

TEST_F(Joined, PreprocessWritesOneFileThatKnowsItsJoins) {
  const std::string files = with_offsets();
  succeed("preprocess" + files + "-o filtered");
  EXPECT_EQ(json_at("filtered/recording.json", "/format_version"), "2");
  EXPECT_EQ(json_at("filtered/recording.json", "/steps"), R"(["blank","filter","reference"])");
  succeed("detect filtered --threshold 7 -o found");
  EXPECT_EQ(places_of_peaks("found"), (Table{{12000, 5}}));

  succeed("preprocess" + files + "--band none --reference none --out-dtype int16 -o copied");
  EXPECT_EQ(read_file("copied/traces.bin"), read_file("raw.bin"));
  succeed("detect copied --threshold 7 -o later");
  EXPECT_EQ(places_of_peaks("later"), (Table{{12000, 5}}));
}

TEST_F(Joined, InfoListsThePartsAndItsJsonOpensThemAgain) {
  const std::string files = with_offsets();
  EXPECT_TRUE(holds(succeed("info" + files).out, "2.bin, from sample 9,001"));
  write_file("recording.json", succeed("info" + files + "--json").out);
  EXPECT_EQ(json_at("recording.json", "/format_version"), "2");
  succeed("events recording.json --channels 0 --level 1000 -o steps");
  EXPECT_EQ(load("steps/events.npy", "onset"), Numbers{4000});
  EXPECT_EQ(load("steps/events.npy", "offset"), Numbers{9001});
}

TEST_F(Joined, NoPartIsOverwritten) {
  with_offsets();
  succeed("preprocess 1.bin --columns 16 --rate 30000 --out-dtype int16 -o out");
  fs::remove("out/recording.json");
  const Contents before = contents_of("out");
  EXPECT_TRUE(
      fails(run("preprocess 0.bin out/traces.bin --columns 16 --rate 30000 --overwrite -o out"), 1,
            "input"));
  EXPECT_EQ(contents_of("out"), before);
}

}  // namespace
}  // namespace spikefront::test
