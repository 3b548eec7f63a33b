// An input is a structure.oebin, and from its first < on a settings.xml.

#include <algorithm>

#include "recording.hpp"

bool spikefront::fuzz::accepts(std::string_view input) {
  static const auto binary =
      write_scratch("continuous/Neuropix.ProbeA/continuous.dat", std::string(80, '\0'));
  const std::size_t split = std::min(input.find('<'), input.size());
  write_scratch("structure.oebin", input.substr(0, split));
  write_scratch("settings.xml", input.substr(split));
  try {
    // Damaged settings cost only the geometry.
    const auto recording = check_opening(binary);
    return recording && recording->columns[0].position;
  } catch (const std::invalid_argument& error) {
    // Where no stream, or more than one, is this binary, the user is asked for flags.
    check(std::string_view(error.what()).find(" --") != std::string_view::npos, error.what());
    return false;
  }
}
