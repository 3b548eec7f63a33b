#pragma once

// From Python's arguments to the library's views and values. Only `read` needs the GIL.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "run/base/words.hpp"

namespace spikefront::python {

namespace nb = nanobind;
using detail::require;
using Name = std::string_view;

/// Any array of any library. The package has checked its device, and that an output is writable.
using Array = nb::ndarray<nb::ro>;
using OptionalArray = std::optional<Array>;

/// A NumPy array that the package has made contiguous.
template <class T>
using Table = nb::ndarray<const T, nb::c_contig, nb::device::cpu>;
using Numbers = Table<double>;
using Integers = Table<std::int64_t>;

template <class T>
std::span<const T> values_of(const Table<T>& table) {
  return {table.data(), table.size()};
}

template <class T>
std::vector<T> vector_of(const Table<T>& table) {
  return {table.data(), table.data() + table.size()};
}

std::string name_of(nb::dlpack::dtype dtype);

[[noreturn]] void refuse_dtype(Name name, const Array& array,
                               std::initializer_list<nb::dlpack::dtype> wanted);

/// Calls `work(T{})` with the one of the types that `array` holds.
template <class... T, class Work>
void with_dtype(Name name, const Array& array, const Work& work) {
  if (!((array.dtype() == nb::dtype<T>() && (work(T{}), true)) || ...)) {
    refuse_dtype(name, array, {nb::dtype<T>()...});
  }
}

struct Shape {
  std::int64_t samples;
  int channels;
  Layout layout;
  std::int64_t pitch = 0;
};

/// Refuses all but `(samples, channels)` in either layout. A single row or column, which has both,
/// is given `preferred`.
Shape shape_of_traces(Name name, const Array& array, nb::dlpack::dtype dtype, Layout preferred);

template <class T, class Space>
Traces<T, Space> traces_of(Name name, const Array& array, Layout preferred = Layout::time_major) {
  const auto view = shape_of_traces(name, array, nb::dtype<T>(), preferred);
  return {static_cast<T*>(const_cast<void*>(array.data())), view.channels, view.samples, view.pitch,
          view.layout};
}

/// Refuses all but a contiguous array of one dimension.
void check_span(Name name, const Array& array, nb::dlpack::dtype dtype);

template <class T, class Space>
Span<T, Space> span_of(Name name, const Array& array) {
  check_span(name, array, nb::dtype<T>());
  return {static_cast<T*>(const_cast<void*>(array.data())), array.shape_ptr()[0]};
}

/// Of traces with so many samples. With no array, nothing is blanked.
template <class Space>
BlankMask<Space> mask_of(const OptionalArray& blanked, std::int64_t samples) {
  if (!blanked) return {};
  const auto mask = span_of<const std::int16_t, Space>("blanked", *blanked);
  require(mask.size() == samples, "blanked has {} values, but x has {} samples", mask.size(),
          samples);
  return time_major<Space>(mask.data(), 1, samples);
}

/// Refuses a value outside `[low, high)`.
std::vector<std::int32_t> indices_of(Name name, const Integers& table, int low, int high);

/// From rows that are padded with -1.
ChannelRows rows_of(Name name, const Integers& padded);

/// From a row of `x, y, z, shank, good` for each channel.
std::vector<Site> sites_of(const Numbers& table);

template <class Enum>
Enum choose(Name name, std::string_view word) {
  const std::optional<Enum> meaning = run::meaning_of<Enum>(word);
  require(meaning.has_value(), "{} is '{}', but must be one of {}", name, word,
          run::words_of(Enum{}).list);
  return *meaning;
}

[[noreturn]] void refuse_option(Name name, nb::handle value);

/// Sets `field` to the option of that name, unless it is absent or None. Returns whether it did.
template <class T>
bool read(const nb::dict& options, const char* name, T& field) {
  const nb::object value = options.get(name, nb::none());
  if (value.is_none()) return false;
  if (!nb::try_cast(value, field)) refuse_option(name, value);
  return true;
}

template <class T>
std::optional<T> read(const nb::dict& options, const char* name) {
  T value{};
  return read(options, name, value) ? std::optional(std::move(value)) : std::nullopt;
}

}  // namespace spikefront::python
