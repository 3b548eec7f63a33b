// Runs on a compressed recording.

#include <fstream>

#include "inputs.hpp"
#include "io/archive_writer.hpp"

namespace spikefront::test {
namespace {

using RunArchiveTest = RunTest;
SPIKEFRONT_ON_EVERY_BACK_END(RunArchiveTest);

TEST_P(RunArchiveTest, GivesThePlainFilesSpikesAndInflatesTheNoiseWindowsOnce) {
  const run::Input plain = simulated(4, 0.5);
  run::Input packed{.recording = plain.recording};
  const io::Recording& recording = plain.recording.value();
  std::vector<std::int16_t> values(recording.samples * recording.column_count());
  plain.frames->read({0, recording.samples}, std::as_writable_bytes(std::span(values)));
  const io::test::ArchiveFiles files(values, recording.column_count(), 1900);
  packed.recording.value().file = folder / "a.cbin";
  std::ofstream(folder / "a.ch") << files.ch;
  std::ofstream(folder / "a.cbin") << files.cbin;

  const run::DetectOptions options{.run = {.chunk_ms = 150}, .threshold = 3};
  const run::DetectPlan plan = run::plan_detect(packed, options);
  // The recording is one noise window, which planning has read.
  std::ofstream(folder / "a.cbin") << files.damaged({0, 1, 2, 3, 4, 5, 6, 7});
  on_back_end([&](auto& context) {
    const Hits spikes = spikes_of(context, plan);
    EXPECT_FALSE(spikes.empty());
    EXPECT_TRUE(same(spikes, spikes_of(context, run::plan_detect(plain, options))));
  });
  EXPECT_THROW(static_cast<void>(run::plan_detect(packed, options)), io::FileError);
}

}  // namespace
}  // namespace spikefront::test
