#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <spikefront/core/site.hpp>
#include <spikefront/io/column.hpp>
#include <spikefront/io/error.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace spikefront::io {

enum class Format { raw, spikeglx, openephys };

/// How a value is stored, always little-endian. `uint16` is centred on 32,768.
enum class Dtype { int16, uint16, int32, float32, float64 };

/// What can have been done to a file's samples, in the order of the chain.
enum class Step { blank, filter, delay, reference, interpolate, whiten, drift };

/// "raw", "spikeglx" or "openephys".
std::string_view to_string(Format format);

/// The enumerator's name.
std::string_view to_string(Dtype dtype);

/// The enumerator's name.
std::string_view to_string(Step step);

/// The inverse of `to_string`. Throws `std::invalid_argument` for any other name.
Dtype parse_dtype(std::string_view name);

/// Bytes per value.
constexpr int size_of(Dtype dtype) {
  if (dtype == Dtype::int16 || dtype == Dtype::uint16) return 2;
  return dtype == Dtype::float64 ? 8 : 4;
}

/// A place within a file at which one sample does not follow on from the last.
struct Gap {
  std::int64_t sample = 0;  ///< The first stored sample after the jump.
  /// How many samples were lost there. Negative if their numbers go back, and 0 if it is unknown.
  std::int64_t missing = 0;

  bool operator==(const Gap&) const = default;
};

/// One of the files of a joined recording.
struct Part {
  std::filesystem::path file{};  ///< The binary. `open_recording` makes it absolute.
  std::int64_t start = 0;        ///< Its first sample, as the joined recording counts.
  std::int64_t samples = 0;
  std::int64_t header_bytes = 0;
  /// The samples that went unrecorded since the part before, if the metadata tells. Negative if it
  /// goes back in time.
  std::optional<std::int64_t> missing{};
  /// Samples at the start of the file that repeat the part before, and are not among `samples`.
  std::int64_t skipped = 0;

  bool operator==(const Part&) const = default;
};

/// Describes a time-major binary file. It holds no samples and no open file: see `FrameReader`.
struct Recording {
  Format format = Format::raw;
  std::filesystem::path file{};  ///< The binary. `open_recording` makes it absolute.
  double sample_rate = 0;        ///< Hz.
  std::int64_t samples = 0;      ///< Whole frames. A frame is one sample of every column.
  Dtype dtype = Dtype::int16;
  std::int64_t header_bytes = 0;
  std::vector<Column> columns{};

  bool lf_band = false;  ///< The low-frequency stream of a probe, which holds no spikes.
  std::vector<std::filesystem::path> metadata_files{};  ///< Those read, the probe's included.
  std::vector<std::string> warnings{};                  ///< For the user. Nothing here prints.

  std::vector<Gap> gaps{};  ///< In order.
  /// What the metadata says has been applied to the samples, by this library or by another program.
  std::vector<Step> steps{};
  std::int64_t first_sample = 0;  ///< The sample of the acquisition at which the file starts.

  bool neuropixels = false;      ///< Its channels are sampled in turn: see `Column::delay`.
  std::optional<double> rail{};  ///< In stored counts, where the converter saturates, if known.

  /// Empty; or two or more, end to end, of which `file` and `header_bytes` are the first's.
  std::vector<Part> parts{};

  /// The bit that a sync column has set where the acquisition missed a sample, if it missed any.
  std::optional<int> missed_bit{};
  /// Why the metadata cannot be trusted for spikes, and what settles that; or empty. It is among
  /// the `warnings` too, and runs that would find or process spikes refuse the recording.
  std::string objection{};

  bool has_applied(Step step) const;

  int column_count() const { return static_cast<int>(columns.size()); }
  std::int64_t frame_bytes() const { return std::int64_t{column_count()} * size_of(dtype); }

  bool operator==(const Recording&) const = default;
};

/// What is set here overrides the metadata. A raw file needs `columns` and `sample_rate`, and a
/// `.npy` file `sample_rate`.
struct OpenOptions {
  std::optional<int> columns{};
  std::optional<double> sample_rate{};  ///< Hz.
  std::optional<Dtype> dtype{};
  std::optional<double> gain{};  ///< µV per count, for the neural columns.
  std::optional<std::int64_t> header_bytes{};
  std::string stream{};    ///< A stream's folder name or file stem, or a unique part of that.
  std::string probe{};     ///< As for `read_probe`. Sync columns stay sync, and bad ones stay bad.
  std::vector<int> bad{};  ///< More columns to mark as bad.
  bool join = false;       ///< The files of one stream are one recording, in the order recorded.
};

/// Describes a raw binary file, a time-major `.npy` file, a `recording.json`, or a SpikeGLX or Open
/// Ephys recording. `path` is the binary, its metadata or a folder above. A folder must hold one
/// stream, or one with neural columns at 10 kHz or more, unless `options.stream` picks one. An
/// archive of mtscomp, such as a `.cbin` with its `.ch`, can stand for any binary.
///
/// A file in any other known format is refused, unless `options.header_bytes` is set.
/// Where metadata and the binary's length disagree, the binary wins, with a warning. Throws
/// `std::invalid_argument` for options that are missing or impossible, and else `FileError`.
Recording open_recording(const std::filesystem::path& path, const OpenOptions& options = {});

/// The `gaps`, and the joins between parts that are not known to follow on, in order.
std::vector<Gap> discontinuities(const Recording& recording);

/// The recordings end to end, in the order given, with what they repeat only once. Throws
/// `FileError` for one that differs from the first in columns, gains or geometry, or in rate by
/// over 0.1%.
Recording join(const std::vector<Recording>& recordings);

/// The columns in which spikes are to be looked for, for `PreprocessOptions::columns`. Throws
/// `FileError` if there are none.
std::vector<std::int32_t> good_columns(const Recording& recording);

/// What becomes of a good neural column that has no position.
enum class Unplaced {
  refused,
  alone,    ///< It gets a negative shank of its own.
  in_line,  ///< It lies in a line with the others of its shank that have none, in their order.
};

/// A site for each of `columns`, or by default for every column. Only good neural ones are good.
std::vector<Site> sites_of(const Recording& recording, std::vector<std::int32_t> columns = {},
                           Unplaced unplaced = Unplaced::refused);

/// The text of a `recording.json`. `recording.file` is written as it is: a relative path is later
/// read as relative to the JSON file.
std::string to_json(const Recording& recording);

/// The inverse of `to_json`, for the text of `json_file`. It does not look at the binary.
Recording recording_from_json(std::string_view text, const std::filesystem::path& json_file);

}  // namespace spikefront::io
