// What all vector code shares. Highway includes a file named *-inl.hpp once for each instruction
// set, hence the guard that toggles.

#if defined(SPIKEFRONT_CPU_SIMD_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SPIKEFRONT_CPU_SIMD_INL
#undef SPIKEFRONT_CPU_SIMD_INL
#else
#define SPIKEFRONT_CPU_SIMD_INL
#endif

#include <hwy/highway.h>
#include <cstdint>
#include <type_traits>
#include "cpu/dispatch.hpp"
#include "cpu/variants.hpp"
#include "spikefront/detail/math.hpp"
#include "support/team.hpp"
#include "support/views.hpp"

HWY_BEFORE_NAMESPACE();
namespace spikefront::detail::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
using Full = hn::ScalableTag<T>;
template <class T>
using Single = hn::CappedTag<T, 1>;
/// The 16 bytes within which shuffles are cheap.
template <class T>
using Block = hn::CappedTag<T, 16 / sizeof(T)>;

template <class D>
constexpr int lanes_of = static_cast<int>(hn::MaxLanes(D()));
template <class T>
constexpr int lanes = lanes_of<Full<T>>;

template <class A, class B>
using Wider = std::conditional_t<(sizeof(A) > sizeof(B)), A, B>;

/// `a * b + c`, rounded once, also where the instruction set cannot do that itself.
template <class V>
HWY_INLINE V multiply_add(V a, V b, V c) {
#if HWY_NATIVE_FMA
  return hn::MulAdd(a, b, c);
#else
  using D = hn::DFromV<V>;
  hn::TFromD<D> values[3][lanes_of<D>];
  hn::StoreU(a, D(), values[0]);
  hn::StoreU(b, D(), values[1]);
  hn::StoreU(c, D(), values[2]);
  for (int i = 0; i < lanes_of<D>; ++i) {
    values[0][i] = fused(values[0][i], values[1][i], values[2][i]);
  }
  return hn::LoadU(D(), values[0]);
#endif
}

/// Rounds `double`s to `float`s. Highway's portable code would saturate where a cast overflows.
template <class D>
HWY_INLINE hn::Vec<D> to_floats(D d, hn::Vec<hn::Rebind<double, D>> values) {
#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128
  double wide[lanes_of<D>];
  float narrow[lanes_of<D>];
  hn::StoreU(values, hn::Rebind<double, D>(), wide);
  for (int i = 0; i < lanes_of<D>; ++i) narrow[i] = static_cast<float>(wide[i]);
  return hn::LoadU(d, narrow);
#else
  return hn::DemoteTo(d, values);
#endif
}

/// Loads values and converts them to the type of `d`.
template <class D, class In>
HWY_INLINE hn::Vec<D> load_as(D d, const In* from) {
  using T = hn::TFromD<D>;
  const auto stored = hn::LoadU(hn::Rebind<In, D>(), from);
  if constexpr (std::same_as<In, T>) {
    return stored;
  } else if constexpr (std::same_as<In, double>) {
    return to_floats(d, stored);
  } else if constexpr (std::same_as<In, float>) {
    return hn::PromoteTo(d, stored);
  } else if constexpr (std::same_as<T, float>) {
    return hn::ConvertTo(d, hn::PromoteTo(hn::Rebind<std::int32_t, D>(), stored));
  } else {
    return hn::PromoteTo(d, hn::PromoteTo(hn::Rebind<std::int32_t, D>(), stored));
  }
}

/// Calls `visit(d, index)` on vectors that cover `size` values once: full ones, then narrower ones.
template <class T, class Visit>
HWY_INLINE void for_each_vector(std::int64_t size, const Visit& visit) {
  std::int64_t i = 0;
  for (; i + lanes<T> <= size; i += lanes<T>) visit(Full<T>(), i);
  if constexpr (constexpr int block = lanes_of<Block<T>>; block < lanes<T>) {
    for (; i + block <= size; i += block) visit(Block<T>(), i);
  }
  if constexpr (lanes<T> > 1) {
    for (; i < size; ++i) visit(Single<T>(), i);
  }
}

}  // namespace spikefront::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
