// The spacings of sorted values are the inverse of their density. So the best density with one peak
// is an isotonic regression of the spacings, down and then up. A Kolmogorov-Smirnov test tells
// whether it fits, and the cut is where the spacings exceed it most.

#include "cluster/isocut.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

namespace spikefront::cluster {
namespace {

using Values = std::vector<double>;

/// The Kolmogorov-Smirnov distance, times the root of the count, that rejects one peak.
constexpr double least_misfit = 1.3;
constexpr std::ptrdiff_t shortest_segment = 4;

/// Pools adjacent violators, for the fit that only rises, or only falls, to positive values.
class IsotonicFit {
 public:
  explicit IsotonicFit(bool rises) : rises_(rises) {}

  void add(double value) {
    Pool pool{value, 1, 0};
    for (; !pools_.empty() && (pools_.back().mean() >= pool.mean()) == rises_; pools_.pop_back())
      pool = {pool.sum + pools_.back().sum, pool.count + pools_.back().count, 0};
    pool.cost = cost() + pool.count * std::log(pool.mean());
    pools_.push_back(pool);
  }

  /// Minus the log-likelihood, but for a constant. Spacings are exponential, and squares would heed
  /// only the tails.
  double cost() const { return pools_.empty() ? 0 : pools_.back().cost; }

  Values values() const {
    Values fitted;
    for (const Pool& pool : pools_)
      fitted.insert(fitted.end(), static_cast<std::size_t>(pool.count), pool.mean());
    return fitted;
  }

 private:
  struct Pool {
    double sum;
    double count;
    double cost;  ///< With that of all before it.

    double mean() const { return sum / count; }
  };

  bool rises_;
  std::vector<Pool> pools_;
};

/// The best fit that rises from both ends to one top, or else falls from both to one bottom.
Values fit_with_one_turn(std::span<const double> values, bool rises) {
  const std::size_t size = values.size();
  Values costs(size + 1);
  IsotonicFit from_left(rises);
  IsotonicFit from_right(rises);
  for (std::size_t i = 0; i < size; ++i) {
    from_left.add(values[i]);
    from_right.add(values[size - 1 - i]);
    costs[i + 1] += from_left.cost();
    costs[size - 1 - i] += from_right.cost();
  }
  const auto turn = static_cast<std::size_t>(std::ranges::min_element(costs) - costs.begin());
  from_left = from_right = IsotonicFit(rises);
  for (std::size_t i = 0; i < turn; ++i) from_left.add(values[i]);
  for (std::size_t i = size; i > turn; --i) from_right.add(values[i - 1]);
  Values fitted = from_left.values();
  const Values right = from_right.values();
  fitted.insert(fitted.end(), right.rbegin(), right.rend());
  return fitted;
}

/// Each spacing holds one value, and `expected` has what the fit puts there.
double misfit_of(std::span<const double> expected) {
  const auto count = static_cast<double>(expected.size());
  double total = 0;
  for (const double each : expected) total += each;
  double seen = 0;
  double sum = 0;
  double farthest = 0;
  for (const double each : expected) {
    sum += each;
    farthest = std::max(farthest, std::abs(++seen / count - sum / total));
  }
  return farthest * std::sqrt((count + total) / 2);
}

}  // namespace

std::optional<double> isocut(std::span<const double> values) {
  if (std::ssize(values) <= shortest_segment || values.front() == values.back()) return {};
  const double least_spacing = 1e-9 * (values.back() - values.front());
  Values spacings(values.size() - 1);
  for (std::size_t i = 0; i < spacings.size(); ++i)
    spacings[i] = std::max(values[i + 1] - values[i], least_spacing);
  const Values fitted = fit_with_one_turn(spacings, false);
  Values expected(spacings.size());
  std::ranges::transform(spacings, fitted, expected.begin(), std::divides{});

  // A small cluster beside a large one hardly shows in the whole, so the ends are tested alone.
  std::span<const double> worst;
  double worst_misfit = least_misfit;
  for (auto size = expected.size(); size >= shortest_segment; size /= 2) {
    for (const auto segment : {std::span(expected).first(size), std::span(expected).last(size)}) {
      const double misfit = misfit_of(segment);
      if (misfit <= worst_misfit) continue;
      worst = segment;
      worst_misfit = misfit;
    }
  }
  if (worst.empty()) return {};
  const Values excess = fit_with_one_turn(worst, true);
  const auto valley = std::ranges::max_element(excess) - excess.begin();
  const auto below = worst.data() - expected.data() + valley;
  return (values[below] + values[below + 1]) / 2;
}

}  // namespace spikefront::cluster
