// An input is a table or JSON. MATLAB files are parsed by matio, not here.

#include "probe.hpp"

bool spikefront::fuzz::accepts(std::string_view input) {
  return input.find("MATLAB") == std::string_view::npos &&
         check_probe(write_scratch("probe", input));
}
