#pragma once

// The files that a result can have, and small helpers to write them.

#include <fmt/format.h>

#include <array>
#include <filesystem>
#include <span>
#include <string_view>
#include <system_error>

#include "io/base/file.hpp"

namespace spikefront::run {

using io::internal::File;

inline constexpr std::string_view record_name = "run.json";

struct ResultFile {
  std::string_view name;
  std::array<std::string_view, 3> commands;  ///< Those that write it.
  bool optional = false;                     ///< Written only if the run names it.
};

/// In the order in which they appear in a folder, before `run.json`. No other name is ever replaced
/// or removed, whatever a folder's `run.json` says.
inline constexpr auto result_files = std::to_array<ResultFile>({
    {"templates.npy", {"detect", "templates"}},
    {"templates_std.npy", {"detect", "templates"}},
    {"template_channels.npy", {"detect", "templates"}},
    {"unit_ids.npy", {"detect", "templates"}},
    {"template_counts.npy", {"detect", "templates"}},
    {"peaks.npy", {"detect"}},
    {"noise.npy", {"detect"}},
    {"blanked.npy", {"detect", "templates", "preprocess"}, true},
    {"peak_locations.npy", {"detect"}, true},
    {"motion/spatial_bins_um.npy", {"detect"}, true},
    {"motion/temporal_bins_s_seg0.npy", {"detect"}, true},
    {"motion/displacement_seg0.npy", {"detect"}, true},
    {"motion/spikeinterface_info.json", {"detect"}, true},
    {"waveforms.npy", {"detect"}, true},
    {"features.npy", {"detect"}, true},
    {"feature_basis.npy", {"detect"}, true},
    {"for_merge/notes.json", {"detect", "templates"}, true},
    {"for_merge/input.json", {"detect", "templates"}, true},
    {"for_merge/noise.npy", {"detect", "templates"}, true},
    {"for_merge/stretches.npy", {"detect", "templates"}, true},
    {"for_merge/excerpts.npy", {"detect", "templates"}, true},
    {"for_merge/levels.npy", {"detect", "templates"}, true},
    {"for_merge/spikes.npy", {"templates"}, true},
    {"report.html", {"detect", "templates"}},
    {"peaks.csv", {"detect"}},
    {"events.npy", {"events"}},
    {"events.csv", {"events"}},
    {"traces.bin", {"preprocess", "simulate"}},
    {"truth/spike_times.npy", {"simulate"}},
    {"truth/spike_clusters.npy", {"simulate"}},
    {"truth/exclude.csv", {"simulate"}, true},
    {"truth/stretches.csv", {"simulate"}, true},
    {"truth/verdicts.csv", {"simulate"}, true},
    {"truth/units.csv", {"simulate"}, true},
    {"truth/drift.csv", {"simulate"}, true},
    {"recording.json", {"preprocess", "simulate"}},
});

/// "FILE: cannot ACTION: what the system says about `code`".
inline io::FileError cannot(std::string_view action, const std::filesystem::path& file, int code) {
  return {file, fmt::format("cannot {}: {}", action, std::generic_category().message(code))};
}

/// Also true of a link that leads nowhere.
inline bool is_present(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::exists(std::filesystem::symlink_status(path, ignored));
}

inline void write_text(const std::filesystem::path& file, std::string_view text) {
  File output(file, File::Mode::create);
  output.write(0, std::as_bytes(std::span(text)));
  output.close();
}

}  // namespace spikefront::run
