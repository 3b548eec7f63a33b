#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>

#include "spikefront/core/traces.hpp"
#include "spikefront/io/recording.hpp"

namespace spikefront::run {

/// Where a recording's frames come from, if not from its plain binary file.
class FrameSource {
 public:
  virtual ~FrameSource() = default;

  /// Fills `out` with these frames as they are stored: time-major, with every column, in the
  /// recording's `dtype`. Any number of threads may call it at once.
  virtual void read(SampleRange frames, std::span<std::byte> out) const = 0;

  /// The frames that the source has to produce together, such as a compressed block; or 0 if any
  /// interval is as cheap as another. A pass over the recording asks for each such piece once.
  virtual std::int64_t piece_frames() const { return 0; }
};

/// A recording: `{path}`, `{path, open_options}`, or `{.recording = ..., .frames = ...}`.
struct Input {
  std::filesystem::path path{};  ///< As for `io::open_recording`.
  io::OpenOptions open{};
  std::optional<io::Recording> recording{};     ///< If given, `path` is not opened.
  std::shared_ptr<const FrameSource> frames{};  ///< By default they come from the recording's file.
  /// Recordings that are opened as `path` is, and joined to it in this order.
  std::vector<std::filesystem::path> later_paths{};
  /// What another program's clock reads, in seconds, 0, 1, 2, ... seconds of samples into the
  /// recording. It runs on evenly after the last. If it is given, `motion/` is on that clock.
  std::vector<double> clock{};
  /// For `run.json`, if the caller knows the columns by numbers of its own rather than by names.
  std::vector<std::int64_t> channel_ids{};
  /// For `run.json`, if the caller has joined segments of its own: the first sample of each.
  std::vector<std::int64_t> segment_starts{};
};

/// The input's `recording`, or else that at its paths, joined if there are several.
io::Recording open_input(const Input& input);

}  // namespace spikefront::run
