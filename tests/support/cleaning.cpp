#include "support/cleaning.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "spikefront/detail/correction.hpp"

namespace spikefront::test {

std::vector<Site> staggered_sites(int channels, int shanks) {
  constexpr double columns[] = {43, 11, 59, 27};
  std::vector<Site> sites;
  for (int c = 0; c < channels; ++c) {
    const int row = (c / (48 * shanks) * 48 + c % 48) / 2;
    sites.push_back({.x = columns[c % 4], .y = 20.0 * row, .shank = c / 48 % shanks});
  }
  return sites;
}

Taps random_taps(Random& random, int rows, int length) {
  Taps taps{.length = length, .origin = random.index(length)};
  for (int i = 0; i < rows * length; ++i) taps.weights.push_back(random.gaussian());
  return taps;
}

oracle::Rows random_rows(Random& random, int rows, int channels, int least, int most) {
  oracle::Rows chosen(rows);
  for (std::vector<int>& row : chosen) {
    const std::int64_t size = random.integer(least, most);
    for (int c = 0; c < channels; ++c) {
      if (random.index(channels - c) < size - std::ssize(row)) row.push_back(c);
    }
  }
  return chosen;
}

ChannelWeights random_weights(Random& random, const oracle::Rows& rows, int inputs) {
  ChannelRows entries;
  for (const std::vector<int>& row : rows) entries.add_row(row);
  std::vector<double> weights(entries.channels.size());
  for (double& weight : weights) weight = random.chance(0.02) ? 0 : random.gaussian();
  return {entries, weights, inputs};
}

namespace oracle {
namespace {

template <class Centre>
Signals subtract_rings(const Signals& x, const Rows& rings, Precision precision, Centre centre) {
  Signals y = x;
  std::vector<double> values;
  for (int c = 0; c < x.channels; ++c) {
    for (std::int64_t t = 0; t < x.samples && !rings[c].empty(); ++t) {
      values.clear();
      for (const int member : rings[c]) values.push_back(x(member, t));
      y(c, t) = precision(x(c, t) - centre(values));
    }
  }
  return y;
}

}  // namespace

Signals fir(const Signals& x, const Taps& taps, Precision precision) {
  Signals y(x.channels, x.samples);
  for (int c = 0; c < x.channels; ++c) {
    const int first = std::ssize(taps.weights) == taps.length ? 0 : c * taps.length;
    for (std::int64_t t = 0; t < x.samples; ++t) {
      for (int k = 0; k < taps.length; ++k) {
        const std::int64_t from = std::clamp<std::int64_t>(t + k - taps.origin, 0, x.samples - 1);
        y(c, t) = precision.fma(taps.weights[first + k], x(c, from), y(c, t));
      }
    }
  }
  return y;
}

Signals multiply(const ChannelWeights& matrix, const Signals& x, Precision precision) {
  const ChannelRows& rows = matrix.rows();
  Signals y(matrix.outputs(), x.samples);
  for (int c = 0; c < y.channels; ++c) {
    for (std::int64_t entry = rows.offsets[c]; entry < rows.offsets[c + 1]; ++entry) {
      const double weight = precision(matrix.weights()[entry]);
      for (std::int64_t t = 0; t < x.samples && weight != 0; ++t) {
        y(c, t) = precision.fma(weight, x(rows.channels[entry], t), y(c, t));
      }
    }
  }
  return y;
}

std::vector<double> kriging_row(const std::vector<Site>& sites, int channel, double displacement) {
  const auto kernel = [](const Site& a, const Site& b) {
    return std::exp(-std::pow(distance(a, b), 2) / 800);
  };
  std::vector<int> good;
  for (int other = 0; other < std::ssize(sites); ++other) {
    if (sites[other].good && sites[other].shank == sites[channel].shank) good.push_back(other);
  }
  const auto [lowest, highest] = std::ranges::minmax(good, {}, [&](int c) { return sites[c].y; });
  Site point = sites[channel];
  point.y = std::clamp(point.y + displacement, sites[lowest].y, sites[highest].y);

  std::vector<std::vector<double>> system(good.size());
  for (std::size_t i = 0; i < good.size(); ++i) {
    for (const int other : good) system[i].push_back(kernel(sites[good[i]], sites[other]));
    system[i].push_back(kernel(sites[good[i]], point));
    system[i][i] += 0.01;
  }
  for (std::size_t pivot = 0; pivot < good.size(); ++pivot) {
    for (std::size_t i = 0; i < good.size(); ++i) {
      const double factor = system[i][pivot] / system[pivot][pivot];
      for (std::size_t j = 0; j <= good.size() && i != pivot; ++j)
        system[i][j] -= factor * system[pivot][j];
    }
  }
  std::vector<double> row(sites.size());
  for (std::size_t i = 0; i < good.size(); ++i) row[good[i]] = system[i].back() / system[i][i];
  return row;
}

Signals correct_drift(const DriftCorrection& correction, const Signals& x,
                      std::int64_t first_sample, Precision precision) {
  const detail::CorrectionTables& tables = *correction.tables();
  Signals y(x.channels, x.samples);
  for (int place = 0; place < x.channels; ++place) {
    const int c = tables.channels[place];
    const Site& site = correction.sites()[c];
    const auto drift = correction.motion().find(site.shank);
    const auto [at_rest, lowest, highest] = tables.courses[place].rows;
    for (std::int64_t t = 0; t < x.samples; ++t) {
      const std::int64_t middle = (first_sample + t) / 768 * 768 + 384;
      const double time = static_cast<double>(middle) / correction.sample_rate();
      const double shift = drift == correction.motion().end() ? 0 : drift->second.at(time, site.y);
      const int row = std::clamp(at_rest + static_cast<int>(std::lrint(shift)), lowest, highest);
      for (auto entry = tables.inputs.offsets[row]; entry < tables.inputs.offsets[row + 1];
           ++entry) {
        y(c, t) = precision.fma(tables.weights[entry],
                                x(tables.channels[tables.inputs.channels[entry]], t), y(c, t));
      }
    }
  }
  return y;
}

Signals subtract_ring_means(const Signals& x, const Rows& rings, Precision precision) {
  return subtract_rings(x, rings, precision, [&](const std::vector<double>& values) {
    double sum = 0;
    for (const double value : values) sum = precision(sum + value);
    return precision(sum / static_cast<double>(values.size()));
  });
}

Signals subtract_ring_medians(const Signals& x, const Rows& rings, Precision precision) {
  return subtract_rings(x, rings, precision, [&](const std::vector<double>& values) {
    return median(values, precision);
  });
}

std::vector<double> covariance(const Signals& x, Precision precision) {
  std::vector<double> means;
  for (int i = 0; i < x.channels; ++i) {
    for (int j = 0; j < x.channels; ++j) {
      double total = 0;
      for (std::int64_t start = 0; start < x.samples; start += 1024) {
        double block = 0;
        for (std::int64_t t = start; t < std::min(start + 1024, x.samples); ++t) {
          block = precision.fma(x(i, t), x(j, t), block);
        }
        total += block;
      }
      means.push_back(total / static_cast<double>(x.samples));
    }
  }
  return means;
}

double distance(const Site& a, const Site& b) {
  return std::sqrt(std::pow(a.x - b.x, 2) + std::pow(a.y - b.y, 2) + std::pow(a.z - b.z, 2));
}

std::vector<int> by_distance(const std::vector<Site>& sites, int channel) {
  std::vector<int> others;
  for (int c = 0; c < std::ssize(sites); ++c) {
    if (sites[c].good && sites[c].shank == sites[channel].shank) others.push_back(c);
  }
  std::ranges::sort(others, {},
                    [&](int c) { return std::pair(distance(sites[c], sites[channel]), c); });
  return others;
}

}  // namespace oracle
}  // namespace spikefront::test
