#pragma once

#include <optional>
#include <spikefront/io/column.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace spikefront::io::internal {

/// The size of a unit of length in µm, for names like "mm", "µm" and "Millimetres".
std::optional<double> micrometres_per(std::string_view unit);

/// The median distance from a good neural site to the nearest other point of its shank. None if no
/// shank has two points.
std::optional<double> typical_pitch(const std::vector<Column>& columns);

/// Warns of sites that no probe has: a pitch of 1 µm or less, and several at one point that are no
/// tetrode. `source` is where the positions came from.
void check_geometry(const std::vector<Column>& columns, std::string_view source,
                    std::vector<std::string>& warnings);

}  // namespace spikefront::io::internal
