#pragma once

// A noise level for each column: NaN where it is not used, and 0 where it is used but has no noise
// to speak of.

#include <cstdint>
#include <filesystem>
#include <vector>

#include "run/engine/session.hpp"
#include "spikefront/stream/options.hpp"

namespace spikefront::run {

/// Warns of channels whose noise is not one level throughout.
template <class Space>
std::vector<float> measure_noise_levels(Session& session, Context<Space>& context,
                                        const PreprocessOptions& processing);

/// The levels of `columns` alone.
std::vector<float> read_noise_levels(const std::filesystem::path& file, int column_count,
                                     const std::vector<std::int32_t>& columns);

}  // namespace spikefront::run
