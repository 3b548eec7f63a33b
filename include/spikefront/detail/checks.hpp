#pragma once

// The argument checks that operations share. Each throws std::invalid_argument.

#include <cstdint>

#include "spikefront/core/error.hpp"
#include "spikefront/core/span.hpp"
#include "spikefront/core/traces.hpp"
#include "spikefront/detail/given.hpp"

namespace spikefront::detail {

/// Sample numbers stay this far from the ends of int64, so that sums of them cannot overflow.
inline constexpr std::int64_t max_sample = std::int64_t{1} << 61;

inline void check_channels(const char* name, std::int64_t channels) {
  require(channels >= 1 && channels <= max_channels, "{}: {} channels, but must have 1 to {}", name,
          channels, max_channels);
}

template <class T, class Space>
void check_traces(const char* name, const Traces<T, Space>& traces) {
  check_channels(name, traces.channels);
  require(traces.samples >= 0 && traces.samples <= max_sample, "{}: {} is not a number of samples",
          name, traces.samples);
  require(traces.first_sample >= -max_sample && traces.first_sample <= max_sample,
          "{}: first_sample {} is beyond 2^61", name, traces.first_sample);
  require(traces.pitch >= traces.row_length(), "{}: pitch {} is less than a row of {} values", name,
          traces.pitch, traces.row_length());
  require(traces.data != nullptr || traces.samples == 0, "{}: null data for {} samples", name,
          traces.samples);
}

template <class A, class B>
void check_same_shape(const A& input, const B& output) {
  require(input.channels == output.channels && input.samples == output.samples,
          "input has {} channels and {} samples, but output has {} and {}", input.channels,
          input.samples, output.channels, output.samples);
}

template <class A, class B>
void check_same_layout(const A& input, const B& output) {
  require(input.layout == output.layout, "input and output have different layouts");
}

template <class A, class B>
void check_interval_of(const A& input, const B& output) {
  require(output.range().within(input.range()) == output.range(),
          "output has the samples [{}, {}), but input has only [{}, {})", output.range().start,
          output.range().stop, input.range().start, input.range().stop);
}

/// A view is passed by value, so an operation cannot give its output the input's numbers.
template <class A, class B>
void check_numbered_alike(const A& input, const B& output) {
  require(
      input.first_sample == 0 || input.samples == 0 || output.first_sample == input.first_sample,
      "input starts at sample {0}, but output at {1}: pass output.starting_at({0})",
      input.first_sample, output.first_sample);
}

template <class T, class Space>
void check_margins(const Traces<T, Space>& traces, int before, int width) {
  require(before <= traces.margins.before && width - before <= traces.margins.after,
          "{} samples before a spike and {} from it on are read, but the detector's before and "
          "after are only {} and {}",
          before, width - before, traces.margins.before, traces.margins.after);
}

template <class T, class Space>
void check_size(const char* name, Span<T, Space> values, std::int64_t size, const char* each) {
  require(values.size() == size, "{} has {} values, but needs {}: one per {}", name, values.size(),
          size, each);
  require(values.data() != nullptr || size == 0, "{}: null data for {} values", name, size);
}

template <class T, class Space>
void check_size_if_given(const char* name, Span<T, Space> values, std::int64_t size,
                         const char* each) {
  if (!values.empty()) check_size(name, values, size, each);
}

/// Compiled into the library, since the caller's floating-point flags may hide a NaN.
template <class T>
void check_thresholds(Span<const T, Host> thresholds);

inline void check_range(const char* name, SampleRange range) {
  require(range.start <= range.stop, "{} starts at {}, after its stop at {}", name, range.start,
          range.stop);
}

/// The addresses that a view covers: `rows` runs of `row_bytes`, `pitch` bytes apart.
struct Footprint {
  std::uintptr_t start;
  std::uintptr_t row_bytes;
  std::uintptr_t rows;
  std::uintptr_t pitch;

  template <class T, class Space>
  Footprint(const Traces<T, Space>& traces)
      : start(reinterpret_cast<std::uintptr_t>(traces.data)),
        row_bytes(traces.row_length() * sizeof(T)),
        rows(traces.rows()),
        pitch(traces.pitch * sizeof(T)) {}

  template <class T, class Space>
  Footprint(Span<T, Space> values)
      : start(reinterpret_cast<std::uintptr_t>(values.data())),
        row_bytes(values.size() * sizeof(T)),
        rows(1),
        pitch(row_bytes) {}

  bool empty() const { return rows == 0 || row_bytes == 0; }
  std::uintptr_t end() const { return start + (rows - 1) * pitch + row_bytes; }
};

inline bool overlap(const Footprint& a, const Footprint& b) {
  if (b.start < a.start) return overlap(b, a);
  if (a.empty() || b.empty() || a.end() <= b.start) return false;
  if (a.pitch != b.pitch && b.rows > 1) return true;
  // Two slices of one matrix interleave, and are apart if b's rows fall between a's.
  const std::uintptr_t column = (b.start - a.start) % a.pitch;
  return column < a.row_bytes || column + b.row_bytes > a.pitch;
}

inline void check_apart(const char* first, const Footprint& a, const char* second,
                        const Footprint& b) {
  require(!overlap(a, b), "{} (at {:#x}) and {} (at {:#x}) overlap", first, a.start, second,
          b.start);
}

template <class A, class B>
bool same_values(const A& a, const B& b) {
  return std::same_as<ValueOf<A>, ValueOf<B>> &&
         static_cast<const void*>(a.data) == static_cast<const void*>(b.data) &&
         a.layout == b.layout && (a.pitch == b.pitch || a.rows() <= 1);
}

template <class A, class B>
void check_in_place_or_apart(const A& input, const B& output) {
  if (!same_values(input, output)) check_apart("input", input, "output", output);
}

/// Checks a choice of input columns, one for each output channel; none means all, in order.
template <class Space>
void check_columns(Span<const std::int32_t, Space> columns, int input_channels,
                   int output_channels) {
  check_size_if_given("columns", columns, output_channels, "output channel");
  require(!columns.empty() || input_channels == output_channels,
          "input has {} channels and output has {}, but no columns are chosen", input_channels,
          output_channels);
}

}  // namespace spikefront::detail
