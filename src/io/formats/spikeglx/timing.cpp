#include "io/open/timing.hpp"

#include <algorithm>
#include <chrono>

#include "io/base/text.hpp"
#include "io/formats/mtscomp/names.hpp"
#include "io/formats/spikeglx/meta.hpp"
#include "io/open/series.hpp"

namespace spikefront::io::internal {
namespace {

/// For a time like 2019-08-15T17:37:20.
std::optional<double> seconds_of(std::string_view time) {
  std::vector<int> fields;
  for (const std::string_view text : split(time, "-T:")) {
    const auto field = parse_integer(text);
    if (!field || *field > 9999) return std::nullopt;
    fields.push_back(static_cast<int>(*field));
  }
  if (fields.size() != 6) return std::nullopt;
  const auto date = std::chrono::year(fields[0]) / fields[1] / fields[2];
  if (!date.ok()) return std::nullopt;
  const auto days = static_cast<double>(std::chrono::sys_days(date).time_since_epoch().count());
  return ((days * 24 + fields[3]) * 60 + fields[4]) * 60 + fields[5];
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
