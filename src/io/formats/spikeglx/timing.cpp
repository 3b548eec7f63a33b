#include "io/open/timing.hpp"

#include <algorithm>
#include <ctime>

#include "io/base/text.hpp"
#include "io/formats/mtscomp/names.hpp"
#include "io/formats/spikeglx/meta.hpp"
#include "io/open/series.hpp"

namespace spikefront::io::internal {
namespace {

/// For a time like 2019-08-15T17:37:20.
std::optional<double> seconds_of(std::string_view time) {
  std::tm fields{};
  if (strptime(std::string(time).c_str(), "%Y-%m-%dT%T", &fields) == nullptr) return std::nullopt;
  return static_cast<double>(timegm(&fields));
}

}  // namespace

std::optional<Timing> spikeglx_timing(const Part& part) {
  const auto file = find_companion(part.file, ".meta");
  if (!file) return std::nullopt;
  const Meta meta(*file);
  const auto start = parse_integer(meta.text("firstSample"));
  if (!start || *start < 0 || *start > largest_count) return std::nullopt;

  // The name under which it was recorded tells the run, however the file was renamed since.
  std::string recorded(meta.text("fileName"));
  std::ranges::replace(recorded, '\\', '/');
  const fs::path stem = bare_path(recorded.empty() ? *file : fs::path(recorded)).filename();
  return Timing{spikeglx_place(stem).pattern.string(), *start, *start + part.samples,
                seconds_of(meta.text("fileCreateTime"))};
}

}  // namespace spikefront::io::internal
