#pragma once

// The synthetic units that the tuner, the benchmarks and the tests match.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "spikefront/core/units.hpp"
#include "tuning/signal.hpp"

namespace spikefront::detail {

/// Hermite functions about the trough, made orthonormal.
inline std::vector<float> made_up_basis(int before, int width) {
  std::vector<std::vector<double>> rows;
  std::vector<float> basis;
  for (int k = 0; k < template_rank; ++k) {
    std::vector<double> row(width);
    for (int j = 0; j < width; ++j) {
      const double time = (j - before) / std::max(width / 14.0, 2.0);
      row[j] = std::pow(time, k) * std::exp(-time * time / 2);
    }
    const auto product_with = [&](const std::vector<double>& other) {
      return std::inner_product(row.begin(), row.end(), other.begin(), 0.0);
    };
    for (const std::vector<double>& earlier : rows) {
      const double share = product_with(earlier);
      for (int j = 0; j < width; ++j) row[j] -= share * earlier[j];
    }
    const double norm = std::sqrt(product_with(row));
    for (double& value : row) value /= norm;
    basis.insert(basis.end(), row.begin(), row.end());
    rows.push_back(std::move(row));
  }
  return basis;
}

/// Units of 5 to 17 noise levels at 30 kHz, among the sites of Neuropixels 1.0. Each has about 20
/// channels, and a template for so many `bins` to either side of rest.
inline UnitBank made_up_units(int channels, int units, int bins = 0, int before = 20,
                              int width = 60) {
  constexpr double columns[] = {43, 11, 59, 27};
  UnitBank bank{.sample_rate = 30000, .before = before, .width = width};
  bank.basis = made_up_basis(before, width);
  for (int c = 0; c < channels; ++c) bank.sites.push_back({columns[c % 4], 10.0 * (c - c % 2)});
  std::uint64_t draws = 0;
  const auto uniform = [&] { return static_cast<double>(scramble(~draws++) >> 11) * 0x1p-53; };
  for (int id = 0; id < units; ++id) {
    const double x = 70 * uniform();
    const double depth = bank.sites.back().y * uniform();
    const auto home = static_cast<int>(depth / 10);
    std::array<double, template_rank> shape{-15 - 30 * uniform()};
    for (int k = 1; k < template_rank; ++k) shape[k] = (uniform() - 0.5) * shape[0] / k;
    SortedUnit& unit = bank.units.emplace_back(SortedUnit{id, home, depth});
    for (int bin = -bins; bin <= bins; ++bin) {
      UnitTemplate& own = unit.templates.emplace_back(UnitTemplate{bin});
      for (int c = std::max(home + bin - 12, 0); c < std::min(home + bin + 13, channels); ++c) {
        const double distance =
            std::hypot(bank.sites[c].x - x, bank.sites[c].y - depth - bin * displacement_bin);
        if (distance > 105) continue;
        own.channels.push_back(c);
        for (int k = 0; float& weight : own.weights.emplace_back()) {
          weight = static_cast<float>(shape[k] * std::exp(-distance / (30 + 2 * k)));
          ++k;
        }
      }
    }
  }
  return bank;
}

}  // namespace spikefront::detail
