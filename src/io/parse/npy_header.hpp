#pragma once

#include <cstdint>
#include <optional>
#include <spikefront/io/npy.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "io/base/file.hpp"

namespace spikefront::io::internal {

/// A type like "<i8", taken apart.
struct NpyScalar {
  char kind;  ///< 'i', 'u', 'f', 'b' (boolean) or 'V' (padding).
  int bytes;
  bool big_endian;
};

std::optional<NpyScalar> parse_npy_scalar(std::string_view type);

/// Throws `std::invalid_argument` for a type that has no fields, or one that is not a number.
std::int64_t element_bytes(const NpyType& type);

/// As Python writes it: `'<f4'`, or `[('x', '<f4'), ('y', '<f4')]`.
std::string format_npy_type(const NpyType& type);

/// The number of elements in an array of this shape.
std::int64_t element_count(const std::vector<std::int64_t>& shape);

struct NpyHeader {
  NpyType type;
  bool fortran_order = false;
  std::vector<std::int64_t> shape;
  std::int64_t data_offset = 0;
  std::int64_t data_bytes = 0;
};

bool starts_as_npy(const File& file);

NpyHeader read_npy_header(const File& file);

/// All the bytes before the data. Their number does not depend on `shape[0]`.
std::string format_npy_header(const NpyType& type, const std::vector<std::int64_t>& shape);

}  // namespace spikefront::io::internal
