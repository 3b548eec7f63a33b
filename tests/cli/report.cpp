#include <regex.h>

#include "cli/recordings.hpp"
#include "spikefront/io/recording.hpp"

namespace spikefront::test {
namespace {

class Report : public ProgramTest {};

bool matches(const std::string& text, const char* pattern) {
  regex_t compiled;
  EXPECT_EQ(regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB), 0);
  const bool found = regexec(&compiled, text.c_str(), 0, nullptr, 0) == 0;
  regfree(&compiled);
  return found;
}

/// The page, which must stand alone and be drawn from finite numbers.
std::string page_in(const fs::path& folder) {
  std::string page = read_file(folder / "report.html");
  EXPECT_TRUE(page.ends_with("</html>\n"));
  EXPECT_LT(page.size(), 5'000'000U);
  EXPECT_FALSE(matches(page, "<script|<link|src=|href=.[^d]|url\\("));
  EXPECT_FALSE(matches(page, "[-' ,>MHV](nan|inf)[^a-z]"));
  return page;
}

TEST_F(Report, ShowsTheProbeTheSpikesTheWaveformsAndTheSettings) {
  succeed("simulate -o sim --columns 20 --seconds 1");
  succeed("detect sim -o detected --bad 3 --per-shank");
  succeed("templates sim --sorting sim/truth -o sorted --bad 3 --per-shank");
  for (const char* folder : {"detected", "sorted"}) {
    const std::string page = page_in(folder);
    for (const char* part :
         {"Noise (µV)", "Firing rate (Hz)", "Depth, y (µm)", "Time (s)", "Time (ms)",
          "column 3: bad", "class='spread'", "band_hz", "one shank"}) {
      EXPECT_TRUE(holds(page, part)) << folder;
    }
  }
}

TEST_F(Report, CopesWithNoSpikesNoGeometryAndNoGoodChannel) {
  for (const Frames& frames : {Frames(1, 500), Frames(4, 500, 0), Frames(4, 0)}) {
    succeed("detect -o out --overwrite --threshold 100" + frames.save());
    EXPECT_TRUE(holds(page_in("out"), "No spikes"));
    EXPECT_TRUE(holds(page_in("out"), "Noise (counts)"));
  }
}

TEST_F(Report, StaysSmallWithManyChannelsAndAFlood) {
  succeed(
      "detect -o out --band none --reference none --threshold 0.1 --window-ms 0 --radius 0 "
      "--before-ms 0 --after-ms 0.1 --probe linear:10" +
      Frames(2048, 600, 1000).save());
  EXPECT_TRUE(holds(page_in("out"), "2,048"));
}

TEST_F(Report, NamesStayText) {
  const std::string name = "é <img onerror=\"x\">&,\x1b\xff.bin";
  Frames frames(2, 500);
  write_file(name, frames.bytes<std::int16_t>());
  const std::string line = "detect '" + name + "' --columns 2 --rate 30000 --threshold 1 --csv -o ";
  succeed(line + "out");
  EXPECT_TRUE(holds(page_in("out"), "é &#60;img onerror=&#34;x&#34;&#62;&#38;,��.bin"));
  EXPECT_FALSE(matches(page_in("out"), "<img"));
  EXPECT_EQ(json_at("out/run.json", "/input/path"), "é <img onerror=\"x\">&,\x1b�.bin");
  EXPECT_EQ(load_csv("out/peaks.csv"), load_table("out/peaks.npy"));
  EXPECT_TRUE(holds(succeed(line + "'\x1b[2J'").out, "\\x1b[2J"));

  frames.save();
  write_file("recording.json", io::to_json({.file = "raw.bin",
                                            .sample_rate = 30000,
                                            .samples = 500,
                                            .columns = {{.name = "</title><b>"}, {}}}));
  succeed("detect recording.json -o named");
  EXPECT_TRUE(holds(page_in("named"), "(&#60;/title&#62;&#60;b&#62;)"));
}

}  // namespace
}  // namespace spikefront::test
