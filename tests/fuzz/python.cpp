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
  const io::Sorting sorting = io::read_sorting(
      folder, {.file = "run.bin", .sample_rate = 1, .samples = 2, .columns = {io::Column{}}});
  check(sorting.samples.size() == 1, "no params.py keeps a sorting from being read");
  const bool has_other_rate =
      !sorting.warnings.empty() && sorting.warnings[0].find("Hz") != std::string::npos;
  return check_probe(write_scratch("probe.prb", input)) || has_other_rate;
}
