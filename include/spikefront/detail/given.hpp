#pragma once

// The types of parameters and options that take whatever converts to them.

#include <concepts>
#include <cstdint>
#include <memory>
#include <type_traits>
#include <vector>

#include "spikefront/core/span.hpp"

namespace spikefront::detail {

/// A `Span` of inputs that stays valid if it is made from a temporary buffer or container.
template <class T, class Space>
class KeptSpan : public Span<const T, Space> {
  using View = Span<const T, Space>;

 public:
  constexpr KeptSpan() = default;
  constexpr KeptSpan(const T* data, std::int64_t size) : View(data, size) {}

  template <class Source>
    requires(std::convertible_to<Source&, View> &&
             !std::same_as<std::remove_cvref_t<Source>, KeptSpan>)
  constexpr KeptSpan(Source&& source) {  // NOLINT(bugprone-forwarding-reference-overload)
    constexpr bool is_temporary = !std::is_lvalue_reference_v<Source>;
    View& view = *this;
    if constexpr (is_temporary && requires { source.allocation().share(); }) {
      view = source.span();
      kept_.push_back(source.allocation().share());
    } else if constexpr (is_temporary && HostArray<Source, const T> && !HostView<Source>) {
      const View values = source;
      const auto copy = std::make_shared<std::vector<T>>(values.begin(), values.end());
      view = *copy;
      kept_.push_back(copy);
    } else {
      const View values = source;
      view = values;
    }
  }

 private:
  // At most one. A bare `shared_ptr` would keep options from being `constexpr`.
  std::vector<std::shared_ptr<const void>> kept_;
};

template <class T>
struct Parameter : std::type_identity<T> {};
template <class T, class Space>
struct Parameter<Span<const T, Space>> : std::type_identity<const KeptSpan<T, Space>&> {};

/// A parameter that takes whatever converts to `T`, because other parameters fix its type.
template <class T>
using Given = typename Parameter<T>::type;

}  // namespace spikefront::detail
