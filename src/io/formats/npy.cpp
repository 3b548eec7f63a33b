#include <fmt/ranges.h>

#include <algorithm>

#include "io/formats/container/container.hpp"
#include "io/parse/npy_header.hpp"

namespace spikefront::io::internal {
namespace {

Dtype dtype_of(const NpyType& type, const fs::path& file) {
  const auto [kind, bytes, big_endian] = *parse_npy_scalar(type[0].type);
  if (type.size() == 1 && type[0].name.empty() && !big_endian) {
    if (kind == 'i' && bytes == 2) return Dtype::int16;
    if (kind == 'u' && bytes == 2) return Dtype::uint16;
    if (kind == 'i' && bytes == 4) return Dtype::int32;
    if (kind == 'f') return bytes == 4 ? Dtype::float32 : Dtype::float64;
  }
  fail(file,
       "is a .npy file of {}, but samples must be little-endian int16, uint16, int32, float32 or "
       "float64; convert it with astype",
       format_npy_type(type));
}

}  // namespace

Description describe_npy(const File& file, const OpenOptions& options) {
  const NpyHeader header = read_npy_header(file);
  const Dtype dtype = dtype_of(header.type, file.path());
  const std::string what =
      fmt::format("is a .npy file of shape ({}){}", fmt::join(header.shape, ", "),
                  header.fortran_order ? " in Fortran order" : "");
  if (header.shape.empty() || header.shape.size() > 2) {
    fail(file.path(), "{}, but a recording has the shape (samples, columns)", what);
  }

  // The axis whose values adjoin in the file has to be the columns.
  std::int64_t samples = header.shape[0];
  std::int64_t columns = header.shape.size() == 2 ? header.shape[1] : 1;
  if (header.fortran_order && header.shape.size() == 2) std::swap(samples, columns);
  if (samples == 1 && options.columns != columns) std::swap(samples, columns);
  const bool is_channel_major = options.columns ? options.columns == samples && samples != columns
                                                : samples > 0 && columns > samples;
  if (is_channel_major) {
    fail(file.path(),
         "{}, which stores one channel after another, and only time-major files are read. Save "
         "np.ascontiguousarray({}) instead{}",
         what, header.fortran_order ? "x" : "x.T",
         columns > max_channels
             ? ""
             : fmt::format(", or pass {} {} if it has so many", "columns"_option, columns));
  }
  if (columns < 1 || columns > max_channels) {
    fail(file.path(), "{}, but a recording has 1 to {} columns", what, max_channels);
  }
  if (options.columns.value_or(columns) != columns || options.dtype.value_or(dtype) != dtype) {
    fail(file.path(), "{}, with {} columns of {}; leave out {} and {}, which disagree", what,
         columns, to_string(dtype), "columns"_option, "dtype"_option);
  }

  Description description{.stated_samples = samples};
  description.recording.file = file.path();
  description.recording.dtype = dtype;
  description.recording.header_bytes = header.data_offset;
  description.recording.columns.resize(columns);
  return description;
}

}  // namespace spikefront::io::internal
