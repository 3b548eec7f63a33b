#include "run/plan/planning.hpp"

#include <fmt/format.h>

#include <cmath>

#include "run/base/units.hpp"
#include "run/engine/session.hpp"
#include "run/plan/stored_type.hpp"
#include "run/source/frames.hpp"
#include "run/source/sampling.hpp"

namespace spikefront::run {
namespace {

/// A description that the caller made has been through no reader.
void check(const io::Recording& recording) {
  require(recording.column_count() >= 1 && recording.column_count() <= io::max_columns,
          "the recording has {} columns, but must have 1 to {}", recording.column_count(),
          io::max_columns);
  require(recording.samples >= 0, "the recording has {} samples", recording.samples);
  require_positive("--rate", recording.sample_rate);
}

SampleRange range_for(const io::Recording& recording, const RunOptions& options,
                      const Warner& warn) {
  const double rate = recording.sample_rate;
  const SampleRange range = range_to_split(recording, options);
  if (recording.samples == 0) {
    warn("the recording holds no samples");
  } else if (range.empty()) {
    warn(fmt::format("--start and --stop leave no samples of the recording, which lasts {:g} s",
                     static_cast<double>(recording.samples) / rate));
  }
  if (!options.part) return range;
  const auto [index, count] = *options.part;
  const auto cut = [&, parts = count](std::int64_t i) {
    return range.start + range.size() / parts * i + range.size() % parts * i / parts;
  };
  return {cut(index), cut(index + 1)};
}

}  // namespace

void require_positive(std::string_view flag, double value) {
  require(std::isfinite(value) && value > 0, "{} is {}, but must be a number above 0", flag, value);
}

void require_not_negative(std::string_view flag, double value) {
  require(std::isfinite(value) && value >= 0, "{} is {}, but must be a number, 0 or more", flag,
          value);
}

io::Recording open_paths(const Input& input) {
  std::vector recordings{io::open_recording(input.path, input.open)};
  if (input.later_paths.empty()) return std::move(recordings.front());
  for (const auto& path : input.later_paths) {
    recordings.push_back(io::open_recording(path, input.open));
  }
  return io::join(recordings);
}

SampleRange range_to_split(const io::Recording& recording, const RunOptions& options) {
  const double rate = recording.sample_rate;
  const SampleRange wanted{to_samples(options.start, rate),
                           options.stop ? to_samples(*options.stop, rate) : INT64_MAX};
  return wanted.within({0, recording.samples});
}

void open_plan(Plan& plan, const Input& input, const RunOptions& options, const Warner& warn) {
  require_not_negative("--start", options.start);
  require(options.stop.value_or(options.start) >= options.start, "--stop {} is before --start {}",
          options.stop.value_or(0), options.start);
  require_positive("--chunk-ms", options.chunk_ms.value_or(1));
  require_not_negative("--threads", options.threads);
  const auto [index, count] = options.part.value_or(RangePart{});
  require(index >= 0 && index < count,
          "--part is {}/{}, but parts count from 0, so I must be 0 or more and under N", index,
          count);

  plan.input = input;
  if (!input.recording) plan.input.recording = open_paths(input);
  const io::Recording& recording = plan.recording();
  check(recording);
  if (!input.frames) plan.input.frames = file_frames(recording);
  require(plan.input.frames->piece_frames() >= 0, "the source's piece_frames() is negative");
  for (const std::string& warning : recording.warnings) warn(warning);
  plan.range = range_for(recording, options, warn);
  keep_inflated(plan, glimpse_places(recording), threads_for(options.threads));
  warn_of_another_type(plan, warn);
}

}  // namespace spikefront::run
