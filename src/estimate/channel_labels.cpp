#include "estimate/channel_labels.hpp"

#include <algorithm>
#include <map>

#include "probe/nearby.hpp"
#include "support/median.hpp"
#include "support/views.hpp"

namespace spikefront::detail {
namespace {

constexpr int smallest_shank = 4;
constexpr int neighbours_compared = 10;
constexpr double dead_size = 0.4;
constexpr double dead_shortfall = 0.5;
constexpr double noisy_own = 2;

/// Sums are made over each piece apart, so that they do not depend on the threads.
constexpr std::int64_t piece_length = 1024;

template <class T>
double median_on(std::span<const std::int32_t> channels, const std::vector<T>& values) {
  std::vector<double> chosen;
  chosen.reserve(channels.size());
  for (const std::int32_t channel : channels) chosen.push_back(values[channel]);
  return median_of(std::move(chosen));
}

std::vector<std::int32_t> compared_shanks(const std::vector<Site>& sites) {
  std::map<int, std::vector<int>> members;
  for (int c = 0; c < std::ssize(sites); ++c) {
    if (sites[c].good) members[sites[c].shank].push_back(c);
  }
  std::vector<std::int32_t> shank_of(sites.size(), -1);
  std::int32_t next = 0;
  for (const auto& [shank, channels] : members) {
    if (std::ssize(channels) < smallest_shank) continue;
    for (const int channel : channels) shank_of[channel] = next;
    ++next;
  }
  return shank_of;
}

ChannelRows nearest_others(const std::vector<Site>& sites) {
  const Nearby nearby(sites);
  ChannelRows rows;
  for (int channel = 0; channel < std::ssize(sites); ++channel) {
    std::vector<std::int32_t> others = nearby.channels(channel, {.count = neighbours_compared + 1});
    std::erase(others, channel);
    rows.add_row(others);
  }
  return rows;
}

/// Calls `work(piece, its samples)` on the context's threads.
template <class T, class Work>
void for_each_piece(Context<Host>& context, const View<T>& traces, const Work& work) {
  Team(context, ceil_div(traces.samples, piece_length), piece_length * traces.channels * 8)
      .for_each([&](std::int64_t piece, int) {
        work(piece, piece_of(traces.range(), piece_length, piece));
      });
}

/// Calls `visit(first, count, shank)` for each run of channels on one shank.
template <class Visit>
void for_each_shank_run(const std::vector<std::int32_t>& shank_of, const Visit& visit) {
  for (auto first = shank_of.begin(); first != shank_of.end();) {
    const auto last = std::find_if(first, shank_of.end(), [&](int s) { return s != *first; });
    if (*first >= 0)
      visit(static_cast<int>(first - shank_of.begin()), static_cast<int>(last - first), *first);
    first = last;
  }
}

/// For each channel `<x, r> / <r, r>`, with `r` its shank's; 0 where that is all zeros.
template <class T>
std::vector<T> slopes_on(Context<Host>& context, const View<T>& traces, const View<T>& medians,
                         const std::vector<std::int32_t>& shank_of) {
  const int channels = traces.channels;
  std::vector<double> products(ceil_div(traces.samples, piece_length) * channels);
  for_each_piece(context, traces, [&](std::int64_t piece, SampleRange range) {
    for_each_shank_run(shank_of, [&](int first, int count, int shank) {
      double* const sums = &products[piece * channels + first];
      for (std::int64_t t = range.start; t < range.stop; ++t) {
        const T* const row = &traces(first, t);
        const double median = medians(shank, t);
        for (int c = 0; c < count; ++c) sums[c] += row[c] * median;
      }
    });
  });
  std::vector<double> squares(medians.channels);
  for (std::int64_t t = medians.range().start; t < medians.range().stop; ++t) {
    for (int s = 0; s < medians.channels; ++s) squares[s] += double{medians(s, t)} * medians(s, t);
  }
  std::vector<T> slopes(channels);
  for (int c = 0; c < channels; ++c) {
    if (shank_of[c] < 0 || squares[shank_of[c]] == 0) continue;
    double product = 0;
    for (std::size_t i = c; i < products.size(); i += channels) product += products[i];
    slopes[c] = static_cast<T>(product / squares[shank_of[c]]);
  }
  return slopes;
}

template <class T>
void subtract_shares(Context<Host>& context, const View<T>& traces, const View<T>& medians,
                     const std::vector<std::int32_t>& shank_of, const std::vector<T>& slopes) {
  for_each_piece(context, traces, [&](std::int64_t, SampleRange range) {
    for_each_shank_run(shank_of, [&](int first, int count, int shank) {
      for (std::int64_t t = range.start; t < range.stop; ++t) {
        T* const row = &traces(first, t);
        const T median = medians(shank, t);
        for (int c = 0; c < count; ++c) row[c] -= slopes[first + c] * median;
      }
    });
  });
}

/// The referenced traces are not wanted, so they go to one small buffer, part after part.
template <class T>
void find_medians(Context<Host>& context, const View<T>& traces, const Groups<Host>& shanks,
                  const View<T>& medians) {
  const std::int64_t length = ceil_div(std::min(context.threads(), 16) << 17, traces.channels);
  Buffer<T, Host> discarded(context, length * traces.channels);
  for (std::int64_t index = 0; index < ceil_div(traces.samples, length); ++index) {
    const SampleRange part = piece_of(traces.range(), length, index);
    const auto output = time_major<Host>(discarded.data(), traces.channels, part.size());
    subtract_reference(context, traces.slice(part), output.starting_at(part.start),
                       {.groups = &shanks, .reference = medians.slice(part)});
  }
}

}  // namespace

ChannelComparison::ChannelComparison(Context<Host>& context, const std::vector<Site>& sites)
    : shank_of_(compared_shanks(sites)),
      shanks_(context, shank_of_),
      neighbours_(nearest_others(sites)),
      evidence_(sites.size()) {}

template <class T>
void ChannelComparison::add(Context<Host>& context, Traces<T, Host> traces) {
  if (shanks_.size() == 0) return;
  Buffer<T, Host> common(context, traces.samples * shanks_.size());
  const auto medians = time_major<Host>(common.data(), shanks_.size(), traces.samples)
                           .starting_at(traces.first_sample);
  find_medians(context, traces, shanks_, medians);
  const std::vector<T> sizes = measure_noise(context, traces);
  const std::vector<T> slopes = slopes_on(context, traces, medians, shank_of_);
  subtract_shares(context, traces, medians, shank_of_, slopes);
  const std::vector<T> own = measure_noise(context, traces);
  const std::vector<T> common_noise = measure_noise(context, medians);

  const GroupTable table = shanks_.table();
  for (int shank = 0; shank < table.count; ++shank) {
    const std::span members(table.members + table.offsets[shank],
                            table.members + table.offsets[shank + 1]);
    const bool has_common_signal = common_noise[shank] > median_on(members, own) / 2;
    for (const std::int32_t c : members) {
      Evidence& evidence = evidence_[c];
      evidence.size_ratios.push_back(sizes[c] / median_on(neighbours_[c], sizes));
      evidence.own_ratios.push_back(own[c] / median_on(neighbours_[c], own));
      evidence.slope_shortfalls.push_back(
          has_common_signal ? median_on(neighbours_[c], slopes) - slopes[c] : 0);
    }
  }
}

bool ChannelComparison::is_sure(std::int64_t windows) const {
  const auto has_majority = [&](const std::vector<double>& values, double limit) {
    return 2 * std::ranges::count_if(values, [&](double value) { return value < limit; }) >
               windows ||
           2 * std::ranges::count_if(values, [&](double value) { return value > limit; }) > windows;
  };
  for (std::size_t c = 0; c < evidence_.size(); ++c) {
    const auto& [sizes, shortfalls, owns] = evidence_[c];
    const bool is_decided = has_majority(sizes, dead_size) &&
                            has_majority(shortfalls, dead_shortfall) &&
                            has_majority(owns, noisy_own);
    if (shank_of_[c] >= 0 && !is_decided) return false;
  }
  return true;
}

std::vector<Verdict> ChannelComparison::labels() const {
  std::vector<Verdict> labels;
  for (const Evidence& evidence : evidence_) {
    const double size = median_of(evidence.size_ratios);
    const bool is_dead = size < dead_size || median_of(evidence.slope_shortfalls) > dead_shortfall;
    const bool is_noisy = median_of(evidence.own_ratios) > noisy_own;
    using enum Verdict;
    labels.push_back(is_nan(size) ? unjudged : is_dead ? dead : is_noisy ? noisy : good);
  }
  return labels;
}

template void ChannelComparison::add(Context<Host>&, Traces<float, Host>);
template void ChannelComparison::add(Context<Host>&, Traces<double, Host>);

}  // namespace spikefront::detail
