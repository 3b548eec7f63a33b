// An input is read both as a .prb probe and as a sorting's params.py, which share their grammar.

#include <spikefront/io/npy.hpp>
#include <spikefront/io/sorting.hpp>

#include "probe.hpp"

bool spikefront::fuzz::accepts(std::string_view input) {
  static const std::filesystem::path folder = [] {
    const auto times = write_scratch("spike_times.npy", "");
    io::write_npy(times, std::vector{1});
    io::write_npy(write_scratch("spike_clusters.npy", ""), std::vector{0});
    return times.parent_path();
  }();
  write_scratch("params.py", input);
  bool is_of_another_recording = false;
  try {
    const io::Sorting sorting = io::read_sorting(
        folder, {.file = "run.bin", .sample_rate = 1, .samples = 2, .columns = {io::Column{}}});
    check(sorting.samples.size() == 1, "a params.py changes no spike");
  } catch (const io::FileError& refusal) {
    is_of_another_recording = true;
    const std::string message = refusal.what();
    check(message.find("sample_rate") != message.npos ||
              message.find("n_channels_dat") != message.npos,
          "only another rate or width keeps a sorting from being read");
  }
  return check_probe(write_scratch("probe.prb", input)) || is_of_another_recording;
}
