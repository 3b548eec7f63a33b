#include <spikefront/io/stretches.hpp>

#include "io/intervals/formats.hpp"
#include "io/parse/npy_header.hpp"
#include "support/intervals.hpp"

namespace spikefront::io {

using namespace internal;

std::vector<SampleRange> read_stretches(const std::filesystem::path& file,
                                        const Recording& recording,
                                        std::vector<std::string>* warnings) {
  detail::require(!file.empty(), "the path of the intervals is empty");
  detail::require(recording.sample_rate > 0, "the recording's rate must be positive, not {}",
                  recording.sample_rate);
  std::vector<std::string> doubts;
  const auto read = starts_as_npy(File(file)) ? read_event_intervals : read_interval_table;
  std::vector<SampleRange> intervals = detail::merged(read(file, recording, doubts));

  std::int64_t covered = 0;
  for (const SampleRange& interval : intervals) covered += interval.size();
  if (covered == 0) doubts.emplace_back("lists no interval, so nothing is excluded");
  if (covered > recording.samples / 2) {
    doubts.push_back(fmt::format(
        "covers {:.0f}% of the recording; it should list what is left out, not what is kept",
        100 * static_cast<double>(covered) / static_cast<double>(recording.samples)));
  }
  for (const std::string& doubt : doubts) {
    if (warnings == nullptr) throw FileError(file, doubt);
    warnings->push_back(fmt::format("{}: {}", file.string(), doubt));
  }
  return intervals;
}

}  // namespace spikefront::io
