#pragma once

// Views of whatever holds values, for the calls that take any of them.

#include <cstdint>
#include <iterator>
#include <type_traits>
#include <utility>

#include "spikefront/core/span.hpp"
#include "spikefront/core/traces.hpp"
#include "spikefront/detail/checks.hpp"
#include "spikefront/detail/memory.hpp"

namespace spikefront::detail {

/// Views an Eigen matrix with a row for each channel.
template <class Space, class Matrix>
auto matrix_traces(Matrix& matrix) {
  check_channels("matrix", matrix.rows());
  require(matrix.innerStride() == 1 || matrix.innerSize() <= 1,
          "matrix has an inner stride of {}, but needs 1", matrix.innerStride());
  const auto channels = static_cast<int>(matrix.rows());
  const std::int64_t pitch = matrix.outerSize() > 1 ? matrix.outerStride() : 0;
  return Matrix::IsRowMajor ? channel_major<Space>(matrix.data(), channels, matrix.cols(), pitch)
                            : time_major<Space>(matrix.data(), channels, matrix.cols(), pitch);
}

template <class Holder>
concept IsMatrix = Strided<Holder> && std::remove_cvref_t<Holder>::IsVectorAtCompileTime == 0;

template <class Holder>
concept IsTraces = requires(Holder& traces) { traces.first_sample; };

/// A span, buffer, host container, traces, or Eigen matrix or vector.
template <class Holder>
concept HoldsValues = IsTraces<Holder> || requires(Holder& holder) {
  requires std::is_pointer_v<decltype(std::data(holder))>;
  std::size(holder);
};

/// `Traces` of traces and of a matrix, and a `Span` of anything else that holds values.
template <HoldsValues Holder>
auto view_of(Holder& holder) {
  if constexpr (IsTraces<Holder>) {
    return holder;
  } else if constexpr (IsMatrix<Holder>) {
    return matrix_traces<Host>(holder);
  } else if constexpr (requires { typename Holder::space; }) {
    using Value = std::remove_pointer_t<decltype(holder.data())>;
    return Span<Value, typename Holder::space>(holder.data(), holder.size());
  } else {
    return Span<std::remove_pointer_t<decltype(std::data(holder))>, Host>(holder);
  }
}

template <class Holder>
using ViewOf = decltype(view_of(std::declval<Holder&>()));

template <class From, class To, class Space>
inline constexpr bool is_copyable = false;
template <template <class, class> class From, template <class, class> class To, class In, class Out,
          class FromSpace, class ToSpace, class Space>
inline constexpr bool is_copyable<From<In, FromSpace>, To<Out, ToSpace>, Space> =
    std::same_as<std::remove_const_t<In>, Out> && ReachableFrom<FromSpace, Space> &&
    ReachableFrom<ToSpace, Space>;

/// Whether a context in `Space` can copy from one view to the other.
template <class From, class To, class Space>
concept Copies = is_copyable<From, To, Space>;

template <class View>
std::int64_t count_values(const View& view) {
  if constexpr (IsTraces<View>) {
    check_traces("traces", view);
    require(view.samples <= INT64_MAX / view.channels, "{} samples are too many", view.samples);
    return view.channels * view.samples;
  } else {
    return view.size();
  }
}

/// Views an array as traces of the given shape and layout, whose rows adjoin.
template <class T, class Space, class Shape>
Traces<T, Space> packed_like(const char* name, Span<T, Space> values, const Shape& shape) {
  check_size(name, values, count_values(shape), "channel and sample");
  return {values.data(), shape.channels, shape.samples, shape.row_length(), shape.layout};
}

}  // namespace spikefront::detail
