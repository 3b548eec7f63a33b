#pragma once

#include <optional>
#include <spikefront/io/recording.hpp>

#include "io/base/file.hpp"
#include "io/open/stream.hpp"

// Files with a header of their own, whose bytes would give nonsense if they were read as raw.
namespace spikefront::io::internal {

/// Throws `FileError`, with the format's name, if the file starts as a known format does.
void refuse_by_content(const File& file);

/// Throws `FileError`, with the format's name, if the file has a known format's extension.
void refuse_by_extension(const fs::path& file);

/// Where plain time-major samples lie behind a header.
struct RawLayout {
  std::int64_t header_bytes;
  std::int64_t columns;
  Dtype dtype;
  double sample_rate = 0;  ///< 0 if the header has none.
};

/// Each gives nothing unless the file is of its format, and one run of samples fills the rest.
std::optional<RawLayout> mda_layout(const File& file);
std::optional<RawLayout> wav_layout(const File& file);
std::optional<RawLayout> nsx_layout(const File& file);

/// A time-major `.npy` file, less its rate. Throws for an array of any other layout or type.
Description describe_npy(const File& file, const OpenOptions& options);

}  // namespace spikefront::io::internal
