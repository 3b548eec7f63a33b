#include "spikefront/detail/template_state.hpp"

#include <algorithm>
#include <cmath>

#include "support/denormals.hpp"

namespace spikefront::detail {

template <class State>
void write_spread(Spread spread, const State* m2, std::int64_t size, std::int64_t count, int ddof,
                  State* output) {
  if (count <= ddof) {
    std::fill_n(output, size, State(0));
    return;
  }
  const KeepDenormals exact;
  const auto freedom = static_cast<State>(count - ddof);
  const State root_of_count = std::sqrt(static_cast<State>(count));
  for (std::int64_t i = 0; i < size; ++i) {
    State value = m2[i] / freedom;
    if (spread != Spread::variance) value = std::sqrt(value);
    output[i] = spread == Spread::standard_error ? value / root_of_count : value;
  }
}

template <class State>
void merge_moments(Moments<State> own, Moments<const State> other, std::int64_t size) {
  const KeepDenormals exact;
  const double share =
      static_cast<double>(other.count) / static_cast<double>(own.count + other.count);
  const double weight = static_cast<double>(own.count) * share;
  for (std::int64_t i = 0; i < size; ++i) {
    const double gap = static_cast<double>(other.means[i]) - own.means[i];
    own.means[i] = State(std::fma(gap, share, static_cast<double>(own.means[i])));
    own.m2[i] = State(std::fma(gap * gap, weight, double{own.m2[i]} + other.m2[i]));
  }
}

template void write_spread(Spread, const float*, std::int64_t, std::int64_t, int, float*);
template void write_spread(Spread, const double*, std::int64_t, std::int64_t, int, double*);
template void merge_moments(Moments<float>, Moments<const float>, std::int64_t);
template void merge_moments(Moments<double>, Moments<const double>, std::int64_t);

}  // namespace spikefront::detail
