// The matrices that follow from the sites alone.

#include "spikefront/detail/matrices.hpp"

#include <cmath>
#include <utility>

#include "probe/nearby.hpp"

namespace spikefront::detail {

ChannelWeights interpolation_weights(const std::vector<Site>& sites) {
  constexpr double scale = 20;
  constexpr double power = 1.3;
  constexpr double least_weight = 0.005;
  const double reach = scale * std::pow(-std::log(least_weight), 1 / power);
  const Nearby nearby(sites);
  ChannelRows rows;
  std::vector<double> weights;
  for (int channel = 0; channel < std::ssize(sites); ++channel) {
    rows.add_row(sites[channel].good ? std::vector{channel}
                                     : nearby.channels(channel, {.within = reach}));
    double sum = 0;
    for (const int other : rows[channel]) {
      weights.push_back(std::exp(-std::pow(nearby.distance(channel, other) / scale, power)));
      sum += weights.back();
    }
    for (double& weight : std::span(weights).last(rows[channel].size())) weight /= sum;
  }
  return {std::move(rows), std::move(weights), static_cast<int>(sites.size())};
}

ChannelWeights smoothing_weights(const std::vector<Site>& sites) {
  constexpr double scale = 25;
  constexpr double reach = 75;
  const Nearby nearby(sites);
  ChannelRows rows;
  std::vector<double> weights;
  for (int channel = 0; channel < std::ssize(sites); ++channel) {
    rows.add_row(sites[channel].good ? nearby.channels(channel, {.within = reach})
                                     : std::vector<std::int32_t>{});
    for (const int other : rows[channel]) {
      weights.push_back(std::exp(-nearby.distance(channel, other) / scale));
    }
  }
  return {std::move(rows), std::move(weights), static_cast<int>(sites.size())};
}

}  // namespace spikefront::detail
