#pragma once

#include <optional>
#include <spikefront/core/space.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace spikefront::io {

enum class Kind { neural, sync, other };

enum class Unit { counts, microvolts, volts };

/// In µm, with shank offsets included. `z` is 0 on a flat probe.
struct Position {
  double x = 0;
  double y = 0;
  double z = 0;

  bool operator==(const Position&) const = default;
};

/// What is known about one column of a recording.
struct Column {
  Kind kind = Kind::neural;
  bool good = true;          ///< False for a site that is unused, unconnected or marked as bad.
  double gain = 1;           ///< A stored value times this is in `unit`.
  Unit unit = Unit::counts;  ///< `counts` where the gain is unknown or has no meaning.
  std::optional<Position> position{};
  int shank = 0;       ///< Counts from 0.
  std::string name{};  ///< As the metadata has it, or empty.
  /// The fraction of a sample by which it is sampled late, if that is known. 0 once corrected.
  std::optional<double> delay{};

  /// Whether spikes are to be looked for here.
  bool is_good_neural() const { return kind == Kind::neural && good; }

  bool operator==(const Column&) const = default;
};

/// "neural", "sync" or "other".
std::string_view to_string(Kind kind);

/// "counts", "uV" or "V".
std::string_view to_string(Unit unit);

/// The columns of a list like "3,17,40-47", ascending and each once. Ranges include both ends.
/// Throws `std::invalid_argument` if it is malformed or names a column outside `[0, columns)`.
std::vector<int> parse_column_list(std::string_view list, int columns = max_channels);

/// The inverse of `parse_column_list`, for ascending columns.
std::string format_column_list(const std::vector<int>& columns);

}  // namespace spikefront::io
