#include "estimate/channel_measures.hpp"

#include <algorithm>
#include <cmath>

#include "spikefront/reference.hpp"
#include "support/median.hpp"

namespace spikefront::detail {
namespace {

/// The traces in whole pieces, and tables with a row for each of those and a value for each
/// channel.
template <class T>
class Pieces {
 public:
  using Table = std::vector<T>;

  Pieces(Context<Host>& context, View<const T> traces, std::int64_t length)
      : context_(context),
        traces_(traces),
        length_(length),
        count_(traces.samples / length),
        powers_(count_ * traces.channels),
        highest_(powers_),
        lowest_(powers_) {
    for_each_piece([&](std::int64_t row, SampleRange piece) {
      T* const powers = &powers_[row];
      T* const highest = &highest_[row];
      T* const lowest = &lowest_[row];
      for (std::int64_t t = piece.start; t < piece.stop; ++t) {
        const T* const x = &traces(0, t);
        for (int c = 0; c < traces.channels; ++c) powers[c] += x[c] * x[c];
        for (int c = 0; c < traces.channels; ++c) highest[c] = std::max(highest[c], x[c]);
        for (int c = 0; c < traces.channels; ++c) lowest[c] = std::min(lowest[c], x[c]);
      }
    });
  }

  template <class Work>
  void for_each_channel(const Work& work) const {
    Team(context_, traces_.channels, 128 * count_).for_each([&](std::int64_t c, int) {
      work(static_cast<int>(c));
    });
  }

  const Table& powers() const { return powers_; }

  /// The powers less, in each piece, the best multiple of a `common` signal.
  Table powers_without(View<const T> common) const {
    Table rest(powers_.size());
    for_each_piece([&](std::int64_t row, SampleRange piece) {
      T* const products = &rest[row];
      T power = 0;
      for (std::int64_t t = piece.start; t < piece.stop; ++t) {
        const T* const x = &traces_(0, t);
        const T shared = common(0, t);
        power += shared * shared;
        for (int c = 0; c < traces_.channels; ++c) products[c] += x[c] * shared;
      }
      for (int c = 0; c < traces_.channels; ++c) {
        products[c] =
            std::max(powers_[row + c] - (power > 0 ? products[c] / power * products[c] : 0), T(0));
      }
    });
    return rest;
  }

  double noise_in(const Table& powers, int channel) const {
    std::vector<double> own;
    own.reserve(count_);
    for (std::size_t i = channel; i < powers.size(); i += traces_.channels) {
      if (std::isfinite(powers[i])) own.push_back(powers[i]);
    }
    return std::sqrt(quantile(std::move(own), 0.25) / static_cast<double>(length_));
  }

  /// Calls `visit(sample, value, whether it is an extreme of its piece)` for each beyond `limit`.
  template <class Visit>
  void for_each_beyond(double limit, int channel, const Visit& visit) const {
    for (std::int64_t index = 0; index < count_; ++index) {
      const T highest = highest_[index * traces_.channels + channel];
      const T lowest = lowest_[index * traces_.channels + channel];
      if (std::max(highest, -lowest) <= limit) continue;
      const SampleRange piece = piece_of(traces_.range(), length_, index);
      for (std::int64_t t = piece.start; t < piece.stop; ++t) {
        const T value = traces_(channel, t);
        if (std::abs(value) > limit) visit(t, double{value}, value == highest || value == lowest);
      }
    }
  }

 private:
  /// Calls `work(the start of its row in a table, its samples)`.
  template <class Work>
  void for_each_piece(const Work& work) const {
    Team(context_, count_, 16 * length_ * traces_.channels).for_each([&](std::int64_t index, int) {
      work(index * traces_.channels, piece_of(traces_.range(), length_, index));
    });
  }

  Context<Host>& context_;
  View<const T> traces_;
  std::int64_t length_;
  std::int64_t count_;
  Table powers_;
  Table highest_;
  Table lowest_;
};

BySign with_sign_of(double value, double amount) {
  return value > 0 ? BySign{amount, 0} : BySign{0, amount};
}

/// The one group whose median is what the channels share. Those with spikes are surely in the
/// brain, though they may be the fewer. A median of very few is too much like each of them.
std::vector<std::int32_t> sharing_group(const std::vector<ChannelMeasures>& channels) {
  const auto is_live = [](const ChannelMeasures& channel) { return !channel.is_stuck; };
  const auto is_spiking = [](const ChannelMeasures& channel) {
    return !channel.is_stuck && are_spikes(channel.large);
  };
  const bool spiking_suffice = std::ranges::count_if(channels, is_spiking) >= 8;
  if (std::ranges::count_if(channels, is_live) < 4) return {};
  std::vector<std::int32_t> group;
  group.reserve(channels.size());
  for (const ChannelMeasures& channel : channels) {
    group.push_back((spiking_suffice ? is_spiking(channel) : is_live(channel)) ? 0 : -1);
  }
  return group;
}

/// The referenced traces are not wanted, so they go to one small buffer, part after part.
template <class T>
void find_medians(Context<Host>& context, View<const T> traces, const Groups<Host>& group,
                  View<T> medians) {
  const std::int64_t length = ceil_div(std::min(context.threads(), 16) << 17, traces.channels);
  Buffer<T, Host> discarded(context, length * traces.channels);
  for (std::int64_t index = 0; index < ceil_div(traces.samples, length); ++index) {
    const SampleRange part = piece_of(traces.range(), length, index);
    const auto output = time_major<Host>(discarded.data(), traces.channels, part.size());
    subtract_reference(context, traces.slice(part), output.starting_at(part.start),
                       {.groups = &group, .reference = medians.slice(part)});
  }
}

}  // namespace

template <class T>
void measure_channels(Context<Host>& context, View<const T> traces, std::int64_t piece_length,
                      const ChannelRows& beside, std::vector<ChannelMeasures>& channels) {
  const Pieces<T> pieces(context, traces, piece_length);
  std::vector<double> noise(channels.size());
  pieces.for_each_channel(
      [&](int c) { channels[c].noise = noise[c] = pieces.noise_in(pieces.powers(), c); });

  // A dead site lacks a spike too, and so is no witness.
  const double least_witness = quantile(noise, 0.5) / 2.5;
  pieces.for_each_channel([&](int c) {
    std::vector<std::int32_t> witnesses(beside[c].begin(), beside[c].end());
    std::erase_if(witnesses, [&](int other) {
      return channels[other].is_stuck || noise[other] <= least_witness;
    });
    ChannelMeasures& channel = channels[c];
    if (channel.is_stuck) return;
    pieces.for_each_beyond(6 * noise[c], c, [&](std::int64_t t, double value, bool is_extreme) {
      channel.large += with_sign_of(value, 1);
      const auto lacks_it = [&](int other) {
        return 6 * std::abs(traces(other, t)) < std::abs(value);
      };
      if (!is_extreme || std::abs(value) < 8 * noise[c] || witnesses.size() < 2 ||
          !std::ranges::all_of(witnesses, lacks_it))
        return;
      channel.pops += with_sign_of(value, 1);
      channel.pop_heights += with_sign_of(value, std::abs(value));
    });
  });

  std::vector<T> medians(traces.samples);
  const auto common =
      time_major<Host>(medians.data(), 1, traces.samples).starting_at(traces.first_sample);
  if (const auto group = sharing_group(channels); !group.empty())
    find_medians(context, traces, {context, group}, common);
  const auto own_powers = pieces.powers_without(common);
  pieces.for_each_channel([&](int c) { channels[c].own_noise = pieces.noise_in(own_powers, c); });
}

template void measure_channels(Context<Host>&, View<const float>, std::int64_t, const ChannelRows&,
                               std::vector<ChannelMeasures>&);
template void measure_channels(Context<Host>&, View<const double>, std::int64_t, const ChannelRows&,
                               std::vector<ChannelMeasures>&);

}  // namespace spikefront::detail
