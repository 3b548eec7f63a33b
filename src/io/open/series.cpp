#include "io/open/series.hpp"

#include <algorithm>

#include "io/base/text.hpp"

namespace spikefront::io::internal {
namespace {

/// Puts N for the number after the last `marker` in `name`, and returns it.
std::optional<std::int64_t> take_number(std::string& name, std::string_view marker) {
  const std::size_t at = lowercase(name).rfind(marker);
  if (at == std::string::npos) return std::nullopt;
  const std::size_t first = at + marker.size();
  const std::size_t stop = std::min(name.find_first_not_of(digits, first), name.size());
  if (stop < name.size() && name[stop] != '.' && name[stop] != '_') return std::nullopt;
  const auto number = parse_integer(name.substr(first, stop - first));
  if (number) name.replace(first, stop - first, 1, 'N');
  return number;
}

}  // namespace

SeriesPlace spikeglx_place(const fs::path& path) {
  std::string name = path.filename().string();
  const auto trigger = take_number(name, "_t");
  const auto gate = take_number(name, "_g");
  SeriesPlace place{.numbers = {gate.value_or(0), trigger.value_or(0)}};
  for (const fs::path& folder : path.parent_path()) {
    std::string pattern = folder.string();
    // A folder with another number is not this gate's, so its name says something else.
    place.pattern /= gate && take_number(pattern, "_g") == gate ? fs::path(pattern) : folder;
  }
  place.pattern /= name;
  return place;
}

SeriesPlace openephys_place(const fs::path& path) {
  std::vector<std::string> names(path.begin(), path.end());
  SeriesPlace place;
  // The path ends in experiment1/recording1/continuous/STREAM.
  for (const auto& [from_end, marker] : {std::pair{4, "experiment"}, std::pair{3, "recording"}}) {
    if (std::ssize(names) < from_end) continue;
    place.numbers.push_back(take_number(names.end()[-from_end], marker).value_or(0));
  }
  for (const std::string& name : names) place.pattern /= name;
  return place;
}

}  // namespace spikefront::io::internal
