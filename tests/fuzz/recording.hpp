#pragma once

#include <spikefront/io/recording.hpp>

#include "scratch.hpp"

namespace spikefront::fuzz {

/// Metadata is either refused, or describes a recording that survives the trip through JSON.
inline std::optional<io::Recording> check_opening(const std::filesystem::path& path) {
  io::Recording recording;
  try {
    recording = io::open_recording(path);
  } catch (const io::FileError&) {
    return std::nullopt;
  }
  const std::string json = io::to_json(recording);
  const io::Recording again = io::recording_from_json(json, "/recording.json");
  check(again.sample_rate == recording.sample_rate, "the rate survives");
  check(again.column_count() == recording.column_count(), "every column survives");
  for (int c = 0; c < recording.column_count(); ++c) {
    recording.columns[c].name = again.columns[c].name;  // JSON holds only valid UTF-8.
  }
  check(again.columns == recording.columns, "gains and positions survive");
  return recording;
}

}  // namespace spikefront::fuzz
