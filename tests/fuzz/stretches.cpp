// An input is a table or an events.npy.

#include <spikefront/io/stretches.hpp>

#include "scratch.hpp"

bool spikefront::fuzz::accepts(std::string_view input) {
  const io::Recording recording{.sample_rate = 30000, .samples = 600'000};
  std::vector<std::string> warnings;
  try {
    std::int64_t previous = -1;
    for (const auto [start, stop] :
         io::read_stretches(write_scratch("stretches", input), recording, &warnings)) {
      check(previous < start && start < stop && stop <= recording.samples,
            "stretches are ascending, apart and within the recording");
      previous = stop;
    }
  } catch (const io::FileError&) {
    return false;
  }
  return true;
}
