#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <spikefront/core/traces.hpp>
#include <type_traits>
#include <vector>

namespace spikefront::io {
struct NpyField;
}

// Views the containers that the npy writers take. Eigen's types are told by their members, so that
// a program without matrices need not compile Eigen.
namespace spikefront::detail {

/// A table of elements in host memory, with their type as data.
struct NpyValues {
  static constexpr char no_number = 'V';

  const std::byte* data;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t row_stride;     ///< Elements from one row to the next.
  std::int64_t column_stride;  ///< Elements from one column to the next.
  bool is_matrix;              ///< False for a range or a vector, which has one axis.
  std::int64_t element_bytes;
  char number_kind;           ///< 'f', 'i', 'u', or `no_number` for bytes and structs.
  std::int64_t number_bytes;  ///< The size of that number, byte or struct.

  std::int64_t bytes() const { return rows * columns * element_bytes; }

  /// Whether a transposition would change the order of the elements.
  bool is_table() const { return rows > 1 && columns > 1; }
};

template <class T>
concept EigenDense = requires(const T& values) {
  T::IsVectorAtCompileTime;
  values.eval().rowStride();
};

/// What arrays, however deeply nested, are made of.
template <class T>
struct Innermost : std::type_identity<T> {};
template <class T, std::size_t size>
struct Innermost<T[size]> : Innermost<T> {};
template <class T, std::size_t size>
struct Innermost<std::array<T, size>> : Innermost<T> {};
template <EigenDense T>
struct Innermost<T> : Innermost<typename T::Scalar> {};

template <class T>
NpyValues npy_values(const T* data, std::int64_t rows, std::int64_t columns,
                     std::int64_t row_stride, std::int64_t column_stride, bool is_matrix) {
  using Number = std::remove_cv_t<typename Innermost<T>::type>;
  char kind = std::is_floating_point_v<Number> ? 'f' : std::is_signed_v<Number> ? 'i' : 'u';
  if (!std::is_arithmetic_v<Number>) kind = NpyValues::no_number;
  return {reinterpret_cast<const std::byte*>(data),
          rows,
          columns,
          row_stride,
          column_stride,
          is_matrix,
          sizeof(T),
          kind,
          sizeof(Number)};
}

/// Calls `use(std::type_identity<Element>, NpyValues)`. The view is valid during that call.
template <class Values, class Use>
void with_npy_values(const Values& values, Use use) {
  const auto view = [&]<class T>(const T* data, auto... layout) {
    use(std::type_identity<T>{}, npy_values(data, layout...));
  };
  if constexpr (EigenDense<Values>) {
    const auto& plain = values.eval();
    view(plain.data(), plain.rows(), plain.cols(), plain.rowStride(), plain.colStride(),
         Values::IsVectorAtCompileTime == 0);
  } else if constexpr (requires { requires std::same_as<typename Values::space, Host>; }) {
    view(values.data(), 1, values.size(), 0, 1, false);
  } else {
    static_assert(
        !requires { requires std::same_as<typename Values::space, Device>; },
        "npy files are written from host memory: download the values first");
    const std::span elements(values);
    view(elements.data(), 1, std::ssize(elements), 0, 1, false);
  }
}

template <class T, class Space, class Use>
void with_npy_values(const Traces<T, Space>& traces, Use use) {
  static_assert(std::same_as<Space, Host>,
                "npy files are written from host memory: copy the traces there first");
  use(std::type_identity<std::remove_const_t<T>>{},
      npy_values(traces.data, traces.rows(), traces.row_length(), traces.pitch, 1, true));
}

void write_npy_values(const std::filesystem::path& file, const std::vector<io::NpyField>& type,
                      const NpyValues& values, std::vector<std::int64_t> shape);

}  // namespace spikefront::detail
