// A shank's time is cut into *periods* wherever its pattern does not run on from bin to bin. The
// end of each is then sought in the start of the next, over the whole shank.

#include "motion/drift_steps.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <optional>

#include "support/team.hpp"

namespace spikefront::detail {
namespace {

constexpr double least_step = 3 * raster_step;  // A smaller one is left to the windows.
constexpr int periods_tried = 4;

/// The steady bins of a time without a break, ascending.
using Period = std::vector<int>;

/// For each steady bin, the mean correlation between the near bins before it and those from it on.
std::vector<double> continuity_of(const std::vector<Link>& links, const std::vector<int>& steady,
                                  int bins) {
  std::vector<double> sums(bins);
  for (const Link& link : links) {
    for (int bin = link.earlier + 1; bin <= link.later; ++bin) sums[bin] += std::sqrt(link.weight);
  }
  std::vector<int> pairs(bins);
  for (auto earlier = steady.begin(); earlier != steady.end(); ++earlier) {
    for (auto later = earlier + 1; later != steady.end() && *later - *earlier <= near_bins;
         ++later) {
      for (int bin = *earlier + 1; bin <= *later; ++bin) ++pairs[bin];
    }
  }
  std::vector<double> continuity(steady.size());
  std::ranges::transform(steady, continuity.begin(),
                         [&](int bin) { return sums[bin] / std::max(pairs[bin], 1); });
  return continuity;
}

/// A break is a silence, or the bottom of a sharp dip in continuity.
bool is_break(const std::vector<double>& continuity, std::int64_t index) {
  const auto own = continuity.begin() + index;
  const auto before = [&](std::int64_t count) {
    return std::span(own - std::min(count, index), own);
  };
  const auto from = [&](std::int64_t count) {
    return std::span(own, own + std::min(count, continuity.end() - own));
  };
  if (*own == 0) return true;
  const double level =
      std::min(std::ranges::max(before(near_bins)), std::ranges::max(from(near_bins + 1)));
  return *own < 0.6 * level && *own < std::ranges::min(before(near_bins)) &&
         *own == std::ranges::min(from(near_bins));
}

std::vector<Period> periods_in(Context<Host>& context, const DriftImage& image) {
  std::array<int, near_bins> lags{};
  std::iota(lags.begin(), lags.end(), 1);
  const std::array windows{image.whole_shank()};
  std::vector<Link> links =
      steady_links(image.matches(context, windows, lags), lags, image.spikes_in(windows[0]));
  std::erase_if(links, [](const Link& link) { return !is_close(link); });
  const std::vector<int> steady = linked_bins(links, image.bins());
  const std::vector<double> continuity = continuity_of(links, steady, image.bins());
  std::vector<Period> periods;
  for (std::int64_t i = 0; i < std::ssize(steady); ++i) {
    if (i == 0 || is_break(continuity, i)) periods.emplace_back();
    periods.back().push_back(steady[i]);
  }
  return periods;
}

std::optional<Offset> step_in(const DriftImage& image, Profile earlier, Profile later,
                              bool are_halves) {
  const auto step = step_between(std::move(earlier), std::move(later), are_halves,
                                 [&](int row) { return image.depth_of(row); });
  return step && step->slope == 0 && std::abs(step->shift) < least_step ? Offset{} : step;
}

/// One that does not even match itself has too few spikes to show a step, or the lack of a match.
bool is_distinct(const DriftImage& image, const Period& period) {
  const auto middle = period.begin() + std::ssize(period) / 2;
  return middle != period.begin() &&
         step_in(image, profile_of(image, Period(std::reverse_iterator(middle), period.rend())),
                 profile_of(image, Period(middle, period.end())), true);
}

struct Tie {
  std::int64_t earlier;
  Offset step;
};

/// To the latest period that it matches: one between may be an artefact.
std::optional<Tie> tie_of(const DriftImage& image, const std::vector<Period>& periods,
                          std::int64_t own) {
  const Profile start = profile_of(image, periods[own]);
  for (std::int64_t other = own - 1; other >= std::max<std::int64_t>(own - periods_tried, 0);
       --other) {
    const Profile end = profile_of(image, Period(periods[other].rbegin(), periods[other].rend()));
    if (const auto step = step_in(image, end, start, false)) return Tie{other, *step};
  }
  return std::nullopt;
}

}  // namespace

Steps find_steps(Context<Host>& context, const Strips& strips, const Raster& raster) {
  const DriftImage image(context, strips, raster, step_blur);
  std::vector<Period> periods = periods_in(context, image);
  const auto for_each_period = [&](const auto& work) {
    if (periods.size() > 1)
      Team(context, std::ssize(periods), 1000 * std::int64_t{image.rows()}).for_each(work);
  };
  for_each_period([&](std::int64_t own, int) {
    if (!is_distinct(image, periods[own])) periods[own].clear();
  });
  std::erase(periods, Period{});
  std::vector<std::optional<Tie>> ties(periods.size());
  for_each_period([&](std::int64_t own, int) { ties[own] = tie_of(image, periods, own); });

  Steps steps{std::vector<Offset>(image.bins()), std::vector<int>(image.bins())};
  for (int own = 1; own < std::ssize(periods); ++own) {
    const int before = periods[own - 1].back();
    const int start = periods[own].front();
    const Offset from = steps.offsets[before];
    Offset offset = from;
    int group = own;
    if (const auto& tie = ties[own]) {
      const int bin = periods[tie->earlier].back();
      offset = steps.offsets[bin].followed_by(tie->step);
      group = steps.groups[bin];
    }
    for (int bin = before + 1; bin < start; ++bin) {
      const double share = 1.0 * (bin - before) / (start - before);
      steps.offsets[bin] = {std::lerp(from.shift, offset.shift, share),
                            std::lerp(from.slope, offset.slope, share)};
    }
    std::fill(steps.offsets.begin() + start, steps.offsets.end(), offset);
    std::fill(steps.groups.begin() + start, steps.groups.end(), group);
  }
  return steps;
}

/// A strip counts its spikes only by bin, so each row gets the share that it has of the amplitudes.
Strips without_steps(const Strips& strips, const Steps& steps) {
  const auto bins = static_cast<int>(steps.offsets.size());
  Strips moved;
  for (const auto& [number, strip] : strips) {
    for (int bin = 0; bin < bins; ++bin) {
      const auto amplitudes =
          std::span(strip.amplitudes).subspan(std::size_t{strip_rows} * bin, strip_rows);
      const double total = std::accumulate(amplitudes.begin(), amplitudes.end(), 0.0);
      for (int row = 0; row < strip_rows; ++row) {
        if (amplitudes[row] == 0) continue;
        const double depth = number * strip_height + (row + 0.5) * raster_step;
        const auto to = static_cast<std::int64_t>(
            std::floor(steps.offsets[bin].origin_of(depth) / raster_step));
        const auto to_number = static_cast<int>(floor_div(to, strip_rows));
        const std::int64_t to_row = to - std::int64_t{to_number} * strip_rows;
        const double spikes = strip.spikes_by_bin[bin] * (amplitudes[row] / total);
        Strip& target = strip_in(moved, to_number, bins);
        target.amplitudes[std::int64_t{bin} * strip_rows + to_row] += amplitudes[row];
        target.spikes_by_bin[bin] += static_cast<float>(spikes);
        target.spikes_by_row[to_row] += spikes;
      }
    }
  }
  return moved;
}

}  // namespace spikefront::detail
