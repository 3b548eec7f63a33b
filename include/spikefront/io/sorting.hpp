#pragma once

#include <cstdint>
#include <filesystem>
#include <spikefront/io/error.hpp>
#include <spikefront/io/recording.hpp>
#include <string>
#include <vector>

namespace spikefront::io {

/// Labelled spikes in time order. Those at one sample keep the order of the files.
struct Sorting {
  std::vector<std::int64_t> samples{};
  std::vector<std::int32_t> labels{};  ///< For each spike, the index of its unit in `unit_ids`.
  /// Ascending: every id from 0 up in the files, also one whose spikes were all skipped.
  std::vector<std::int64_t> unit_ids{};

  std::int64_t skipped_negative = 0;  ///< Spikes left out for a negative id.
  std::int64_t skipped_outside = 0;   ///< Other spikes left out, for lying outside the recording.
  std::vector<std::filesystem::path> files{};  ///< Those read.
  std::vector<std::string> warnings{};
};

/// Reads a phy or Kilosort folder for `recording`: `spike_times.npy`, and `spike_clusters.npy` or
/// else `spike_templates.npy`. They may be of any integer type, of shape `(N,)` or `(N, 1)`, and in
/// any order. Throws `FileError`.
///
/// The folder's `params.py` is never run. The sorting is refused if that has another rate, or
/// another number of columns for a file of the recording's name.
Sorting read_sorting(const std::filesystem::path& folder, const Recording& recording);

/// The ids that such a folder's `cluster_group.tsv` labels `noise`, ascending. Throws `FileError`.
std::vector<std::int64_t> read_noise_units(const std::filesystem::path& folder);

}  // namespace spikefront::io
