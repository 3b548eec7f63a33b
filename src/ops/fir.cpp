#include "spikefront/fir.hpp"

#include <cmath>
#include <numbers>

#include "support/denormals.hpp"
#include "support/finite.hpp"
#include "support/private_eigen.hpp"

#include <Eigen/Cholesky>

namespace spikefront {
namespace {

constexpr int delay_length = 12;
constexpr int delay_origin = 6;

/// The autocorrelation of a signal whose spectrum is flat up to a third of the rate.
double correlation(double lag) {
  const double angle = 2 * std::numbers::pi * lag / 3;
  return angle == 0 ? 1 : std::sin(angle) / angle;
}

}  // namespace

Taps delay_taps(const std::vector<double>& delays) {
  using Square = Eigen::Matrix<double, delay_length, delay_length>;
  using Row = Eigen::Vector<double, delay_length>;
  detail::check_channels("delays", std::ssize(delays));
  const Eigen::LLT<Square> least_squares(Square::NullaryExpr(
      [](Eigen::Index j, Eigen::Index k) { return correlation(static_cast<double>(j - k)); }));

  Taps taps{.length = delay_length, .origin = delay_origin};
  for (const double delay : delays) {
    detail::require(delay >= 0 && delay <= 1, "a delay is {}, but must be from 0 to 1 sample",
                    delay);
    Row row = Row::Unit(delay_origin);
    if (delay != 0) {
      row = least_squares.solve(Row::NullaryExpr([&](Eigen::Index k) {
        return correlation(static_cast<double>(k - delay_origin) + delay);
      }));
    }
    taps.weights.insert(taps.weights.end(), row.begin(), row.end());
  }
  return taps;
}

template <class T>
std::vector<T> detail::tap_table(const Taps& taps) {
  const KeepDenormals exact;
  require(taps.length >= 1 && taps.length <= max_taps, "taps: length is {}, but must be 1 to {}",
          taps.length, max_taps);
  require(taps.origin >= 0 && taps.origin < taps.length, "taps: origin is {}, but must be 0 to {}",
          taps.origin, taps.length - 1);
  const std::int64_t rows = std::ssize(taps.weights) / taps.length;
  require(rows >= 1 && rows <= max_channels && rows * taps.length == std::ssize(taps.weights),
          "taps: {} weights are not 1 to {} rows of {}", taps.weights.size(), max_channels,
          taps.length);
  std::vector<T> table(taps.weights.size());
  for (std::int64_t i = 0; i < std::ssize(table); ++i) {
    const auto weight = static_cast<T>(taps.weights[i]);
    require(is_finite(weight), "taps: weight {} is {}, but must be finite", i, weight);
    table[i % taps.length * rows + i / taps.length] = weight;
  }
  return table;
}

template std::vector<float> detail::tap_table(const Taps&);
template std::vector<double> detail::tap_table(const Taps&);

}  // namespace spikefront
