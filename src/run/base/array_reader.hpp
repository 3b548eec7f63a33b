#pragma once

#include <fmt/ranges.h>

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <span>
#include <vector>

#include "io/parse/npy_header.hpp"
#include "run/base/files.hpp"

namespace spikefront::run {

inline constexpr std::int64_t any_length = -1;

/// Reads the rows of an array that a run has written, in order. Each is one or more `T`.
template <class T>
class ArrayReader {
 public:
  /// Refuses a file of another type or shape, or one that is cut short. Only the first axis may be
  /// of `any_length`.
  ArrayReader(const std::filesystem::path& file, const io::NpyType& type,
              std::vector<std::int64_t> shape)
      : file_(file) {
    using namespace io::internal;
    const NpyHeader header = read_npy_header(file_);
    if (shape.front() == any_length && !header.shape.empty()) shape.front() = header.shape.front();
    if (header.type != type || header.shape != shape || header.fortran_order) {
      fail(file, "is damaged, or of another run: it must hold {} in the shape ({}), in C order",
           format_npy_type(type), fmt::join(shape, ", "));
    }
    if (file_.size() - header.data_offset < header.data_bytes) fail(file, "is cut short");
    offset_ = header.data_offset;
    rows_left_ = shape.front();
    row_bytes_ = rows_left_ == 0 ? 0 : header.data_bytes / rows_left_;
  }

  /// Of plain numbers.
  ArrayReader(const std::filesystem::path& file, std::vector<std::int64_t> shape)
      : ArrayReader(file, io::npy_type<T>(), std::move(shape)) {}

  std::int64_t rows_left() const { return rows_left_; }

  /// The next rows, up to `most`. They are valid until the next call.
  const std::vector<T>& next(std::int64_t most) {
    const std::int64_t rows = std::min(most, rows_left_);
    values_.resize(rows * row_bytes_ / sizeof(T));
    file_.read(offset_, std::as_writable_bytes(std::span(values_)));
    offset_ += rows * row_bytes_;
    rows_left_ -= rows;
    return values_;
  }

  std::vector<T> rest() { return next(rows_left_); }

 private:
  File file_;
  std::int64_t offset_ = 0;
  std::int64_t rows_left_ = 0;
  std::int64_t row_bytes_ = 0;
  std::vector<T> values_;
};

}  // namespace spikefront::run
