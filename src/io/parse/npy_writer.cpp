#include <fmt/ranges.h>

#include <algorithm>
#include <spikefront/io/npy.hpp>

#include "io/base/file.hpp"
#include "io/parse/npy_header.hpp"

namespace spikefront::io {

using namespace internal;

namespace {

constexpr std::size_t buffer_bytes = std::size_t{256} << 10;

using Bytes = std::span<const std::byte>;
using Shape = std::vector<std::int64_t>;

/// Hands on the values in C order, in pieces of bounded size where they have to be gathered.
template <class Take>
void in_c_order(const detail::NpyValues& values, Take take) {
  const std::int64_t size = values.element_bytes;
  if ((values.columns <= 1 || values.column_stride == 1) &&
      (values.rows <= 1 || values.row_stride == values.columns)) {
    return take(Bytes(values.data, values.bytes()));
  }
  std::vector<std::byte> piece;
  for (std::int64_t row = 0; row < values.rows; ++row) {
    for (std::int64_t column = 0; column < values.columns; ++column) {
      const std::byte* element =
          values.data + (row * values.row_stride + column * values.column_stride) * size;
      piece.insert(piece.end(), element, element + size);
      if (piece.size() < buffer_bytes) continue;
      take(piece);
      piece.clear();
    }
  }
  take(piece);
}

/// Whether the numbers are of the type of every field.
bool are_of_type(const detail::NpyValues& values, const NpyType& type) {
  return std::ranges::all_of(type, [&](const NpyField& field) {
    const auto [kind, bytes, big_endian] = *parse_npy_scalar(field.type);
    return kind == 'V' || ((kind == 'b' ? 'u' : kind) == values.number_kind &&
                           bytes == values.number_bytes && (!big_endian || bytes == 1));
  });
}

/// Whether `bytes` is the size of a row of the file, or of a slice of one along its last axes.
bool is_slice_of_row(std::int64_t bytes, const NpyType& type, const Shape& shape) {
  std::int64_t slice = element_bytes(type);
  for (std::size_t axis = shape.size() - 1; axis > 0 && slice != bytes; --axis)
    slice *= shape[axis];
  return slice == bytes;
}

/// Whether `shape` only splits the axes of a matrix of so many rows, or joins them into one.
bool keeps_rows(const Shape& shape, std::int64_t rows) {
  std::int64_t leading = 1;
  for (std::size_t axis = 0; axis < shape.size() && leading != rows; ++axis) leading *= shape[axis];
  return leading == rows || shape.size() == 1;
}

void require_filled(const fs::path& file, const NpyType& type, std::int64_t bytes,
                    const Shape& shape) {
  detail::require(!shape.empty() && std::ranges::min(shape) >= 0 &&
                      element_count(shape) * element_bytes(type) == bytes,
                  "{} bytes do not fill the shape given for {}", bytes, file.string());
}

/// An npy file whose header is written last, so that it is no valid array until it is whole.
class Output {
 public:
  Output(const fs::path& file, const NpyType& type, const Shape& shape)
      : end_(std::ssize(format_npy_header(type, shape))) {
    file_.emplace(file, File::Mode::create);
  }

  void require_open() const {
    detail::require(file_.has_value(), "the npy file is closed, or a write to it has failed");
  }

  void append(Bytes bytes) {
    if (buffer_.size() + bytes.size() > buffer_bytes) flush();
    if (bytes.size() > buffer_bytes) return write(bytes);
    buffer_.insert(buffer_.end(), bytes.begin(), bytes.end());
  }

  void close(const NpyType& type, const Shape& shape) {
    require_open();
    flush();
    const std::string header = format_npy_header(type, shape);
    end_ = 0;
    write(std::as_bytes(std::span(header)));
    file_->close();
    file_.reset();
  }

 private:
  void write(Bytes bytes) {
    try {
      file_->write(end_, bytes);
    } catch (const FileError&) {
      file_.reset();
      throw;
    }
    end_ += std::ssize(bytes);
  }

  void flush() {
    write(buffer_);
    buffer_.clear();
  }

  std::int64_t end_;  ///< Where the buffer goes. It starts past the room for the header.
  std::vector<std::byte> buffer_;
  std::optional<File> file_;  ///< Empty once closed, or after a write has failed.
};

}  // namespace

struct NpyWriter::State {
  NpyType type;
  std::int64_t row_bytes;
  Shape shape;
  Output output;

  State(const fs::path& file, NpyType element_type, Shape row_shape)
      : type(std::move(element_type)),
        row_bytes(element_bytes(type) * element_count(row_shape)),
        shape(with_no_rows(std::move(row_shape))),
        output(file, type, shape) {}

  static Shape with_no_rows(Shape row_shape) {
    row_shape.insert(row_shape.begin(), 0);
    return row_shape;
  }

  std::int64_t whole_rows(std::int64_t bytes) const {
    detail::require(row_bytes > 0 && bytes % row_bytes == 0,
                    "{} bytes are not a whole number of rows of {}", bytes, row_bytes);
    return bytes / row_bytes;
  }

  void check(const detail::NpyValues& values) const {
    if (values.number_kind == detail::NpyValues::no_number) {
      if (values.number_bytes == 1 || is_slice_of_row(values.number_bytes, type, shape)) return;
      throw std::invalid_argument(fmt::format(
          "a struct of {} bytes is neither a record of the npy file ({} bytes) nor a row ({})",
          values.number_bytes, element_bytes(type), row_bytes));
    }
    if (!are_of_type(values, type)) {
      throw std::invalid_argument(
          fmt::format("the npy file holds {}, but the values are '<{}{}'; convert them first",
                      format_npy_type(type), values.number_kind, values.number_bytes));
    }
    if (values.is_table() && !is_slice_of_row(values.columns * values.element_bytes, type, shape)) {
      throw std::invalid_argument(fmt::format(
          "a matrix of shape ({}, {}) does not fit rows of shape ({}); it may need transposing",
          values.rows, values.columns, fmt::join(shape.begin() + 1, shape.end(), ", ")));
    }
  }
};

NpyWriter::NpyWriter(const std::filesystem::path& file, NpyType type,
                     std::vector<std::int64_t> row_shape) {
  detail::require(std::ranges::all_of(row_shape, [](auto length) { return length >= 0; }),
                  "the shape of {} has a negative length", file.string());
  state_ = std::make_unique<State>(file, std::move(type), std::move(row_shape));
}

NpyWriter::NpyWriter(NpyWriter&&) noexcept = default;
NpyWriter& NpyWriter::operator=(NpyWriter&&) noexcept = default;
NpyWriter::~NpyWriter() = default;

NpyWriter::State& NpyWriter::state() const {
  detail::require_not_moved_from(state_ != nullptr, "an NpyWriter");
  return *state_;
}

void NpyWriter::append_bytes(std::span<const std::byte> bytes) { append(bytes); }

void NpyWriter::append_values(const detail::NpyValues& values) {
  State& file = state();
  file.output.require_open();
  if (values.bytes() == 0) return;
  file.check(values);
  const std::int64_t rows = file.whole_rows(values.bytes());
  in_c_order(values, [&](Bytes bytes) { file.output.append(bytes); });
  file.shape[0] += rows;
}

std::int64_t NpyWriter::rows() const { return state().shape[0]; }

void NpyWriter::close() { state().output.close(state().type, state().shape); }

void write_npy(const std::filesystem::path& file, const NpyType& type,
               std::span<const std::byte> bytes, const std::vector<std::int64_t>& shape) {
  require_filled(file, type, std::ssize(bytes), shape);
  Output output(file, type, shape);
  output.append(bytes);
  output.close(type, shape);
}

}  // namespace spikefront::io

void spikefront::detail::write_npy_values(const std::filesystem::path& file,
                                          const io::NpyType& type, const NpyValues& values,
                                          std::vector<std::int64_t> shape) {
  if (shape.empty() && values.is_matrix) shape = {values.rows, values.columns};
  if (shape.empty()) shape = {values.rows * values.columns};
  io::require_filled(file, type, values.bytes(), shape);
  require(!values.is_table() || io::keeps_rows(shape, values.rows),
          "the shape given for {} does not keep the {} rows of the matrix; it may need transposing",
          file.string(), values.rows);
  io::Output output(file, type, shape);
  io::in_c_order(values, [&](io::Bytes bytes) { output.append(bytes); });
  output.close(type, shape);
}
