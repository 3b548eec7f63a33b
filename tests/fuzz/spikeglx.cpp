#include "recording.hpp"

bool spikefront::fuzz::accepts(std::string_view input) {
  [[maybe_unused]] static const auto binary = write_scratch("run.bin", std::string(80, '\0'));
  const auto recording = check_opening(write_scratch("run.meta", input));
  return recording && recording->columns[0].unit != io::Unit::counts;
}
