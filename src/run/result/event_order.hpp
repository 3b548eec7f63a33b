#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "run/base/files.hpp"

namespace spikefront::run {

struct EventRow {
  std::int64_t onset;
  std::int64_t offset;  ///< -1 while the event is open.
  std::int64_t column;
  std::int64_t peak;
  double amplitude;
  std::int64_t direction;

  auto values() const { return std::tuple(onset, offset, column, peak, amplitude, direction); }
};

/// Puts events, which come as they close, in order of onset, column and direction.
///
/// They wait in a scratch file. An event that stays open is given its row there and filled in
/// later, so that a stuck channel does not make all others pile up in memory.
class EventOrder {
 public:
  EventOrder(std::filesystem::path scratch_file, std::int64_t min_duration);

  /// Takes the events that closed before sample `position`, and all that are open there.
  void take(const std::vector<EventRow>& closed, const std::vector<EventRow>& open,
            std::int64_t position);

  /// Takes the events that never closed, and hands over everything in order. Returns how many.
  std::int64_t finish(const std::vector<EventRow>& unclosed,
                      const std::function<void(std::span<const EventRow>)>& use);

 private:
  void settle(const std::vector<EventRow>& events);
  void write(std::vector<EventRow> events);

  std::filesystem::path path_;
  File file_;
  std::int64_t min_duration_;
  std::int64_t rows_ = 0;
  std::vector<EventRow> waiting_;  ///< Behind an open event that may yet prove too short.
  std::map<std::pair<std::int64_t, std::int64_t>, std::int64_t>
      open_rows_;  ///< By column, direction.
};

}  // namespace spikefront::run
