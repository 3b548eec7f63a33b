// From a raster to the drift: the image that is matched, the windows, and the bins without a match.

#include "spikefront/drift.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "motion/drift_raster.hpp"
#include "spikefront/detail/checks.hpp"
#include "support/team.hpp"

namespace spikefront {
namespace detail {
namespace {

constexpr int least_bins = least_partners + 1;
constexpr double least_span = 60;     // µm
constexpr double window_step = 400;   // µm
constexpr double window_sigma = 250;  // µm

using Path = std::vector<double>;
using StripIterator = std::map<Raster::Place, Strip>::const_iterator;

struct DepthRange {
  double bottom;
  double top;
};

/// The depths of all but the lowest and the highest `tail` of the spikes in some strips.
DepthRange depths_of(StripIterator first, StripIterator last, double tail) {
  std::vector<std::pair<double, double>> rows;
  double total = 0;
  for (; first != last; ++first) {
    for (int row = 0; row < strip_rows; ++row) {
      rows.emplace_back(first->first.second * strip_height + row * raster_step,
                        first->second.spikes_by_row[row]);
      total += rows.back().second;
    }
  }
  std::ranges::sort(rows);
  const auto depth_after = [&](auto row) {
    for (double seen = row->second; seen <= tail * total;) seen += (++row)->second;
    return row->first;
  };
  return {depth_after(rows.begin()), depth_after(rows.rbegin()) + raster_step};
}

double longest_span_on_a_shank(const Raster& raster) {
  double longest = 0;
  for (auto first = raster.strips().begin(); first != raster.strips().end();) {
    const auto last = raster.strips().upper_bound({first->first.first, INT32_MAX});
    const auto [bottom, top] = depths_of(first, last, 0.02);
    longest = std::max(longest, top - bottom);
    first = last;
  }
  return longest;
}

std::string reason_for_none(const Raster& raster) {
  if (raster.spikes() == 0) return "there are no spikes with a depth";
  if (raster.bins() < least_bins) return text("{} s or less is too short", least_bins - 1);
  if (raster.overflowed()) {
    return text("the spikes are spread over more than {:.0f} mm of shanks",
                Raster::most_strips * strip_height / 1000);
  }
  const double span = longest_span_on_a_shank(raster);
  if (span >= least_span) return {};
  return text("the spikes of a shank span only {} um of depth, but {} um are needed", span,
              least_span);
}

struct Windows {
  std::vector<double> depths;
  std::vector<std::vector<WindowPart>> parts;
};

Windows windows_over(const Raster& raster) {
  const auto [bottom, top] = depths_of(raster.strips().begin(), raster.strips().end(), 0.005);
  const double count = std::max(1.0, std::round((top - bottom) / window_step));
  Windows windows;
  // Only those that are the nearest to some strip, since shanks may lie far apart.
  std::vector<double> numbers;
  for (const auto& [place, strip] : raster.strips()) {
    const double middle = (place.second + 0.5) * strip_height;
    numbers.push_back(
        std::clamp(std::floor((middle - bottom) / (top - bottom) * count), 0.0, count - 1));
  }
  std::ranges::sort(numbers);
  numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
  for (const double number : numbers) {
    const double depth =
        windows.depths.emplace_back(bottom + (number + 0.5) * (top - bottom) / count);
    std::vector<WindowPart>& parts = windows.parts.emplace_back();
    int index = 0;
    for (const auto& [place, strip] : raster.strips()) {
      const double away = ((place.second + 0.5) * strip_height - depth) / window_sigma;
      if (magnitude(away) <= 3)
        parts.push_back({index, static_cast<float>(std::exp(-away * away / 2))});
      ++index;
    }
  }
  return windows;
}

/// Where each strip starts in a bin of the image. All shanks lie end to end, and two empty strips
/// keep those that do not adjoin out of each other's reach.
std::vector<int> lay_out(const Raster& raster) {
  std::vector<int> starts;
  Raster::Place previous;
  for (const auto& [place, strip] : raster.strips()) {
    const int step =
        place.first == previous.first ? std::min(place.second - previous.second, 3) : 3;
    starts.push_back(starts.empty() ? strip_rows : starts.back() + step * strip_rows);
    previous = place;
  }
  return starts;
}

/// Each row becomes the mean of the 61 about it. Twice that is a blur of 50 µm.
void blur(std::vector<float>& rows, std::vector<double>& sums) {
  constexpr int reach = 30;
  const auto size = static_cast<int>(rows.size());
  sums.assign(size + 1, 0);
  for (int row = 0; row < size; ++row) sums[row + 1] = sums[row] + rows[row];
  for (int row = 0; row < size; ++row) {
    const double sum = sums[std::min(row + reach + 1, size)] - sums[std::max(row - reach, 0)];
    rows[row] = static_cast<float>(sum * (1.0 / (2 * reach + 1)));
  }
}

/// The logarithm keeps a few large units from deciding alone, and taking off the blur leaves the
/// fine pattern, which is what moves.
std::vector<float> image_of(Context<Host>& context, const Raster& raster,
                            const std::vector<int>& starts, std::int64_t pitch) {
  std::vector<float> image(raster.bins() * pitch);
  const double scale = 20 / raster.median_amplitude();
  Team(context, raster.bins(), 100 * pitch).share([&](std::int64_t first, std::int64_t last, int) {
    std::vector<float> rows;
    std::vector<double> sums;
    for (std::int64_t bin = first; bin < last; ++bin) {
      rows.assign(pitch, 0);
      auto start = starts.begin();
      for (const auto& [place, strip] : raster.strips()) {
        std::copy_n(&strip.amplitudes[bin * strip_rows], strip_rows, &rows[*start++]);
      }
      const std::span<float> result(&image[bin * pitch], pitch);
      for (std::int64_t row = 2; row < pitch - 2; ++row) {
        const double smooth = 0.4 * rows[row] + 0.245 * (double{rows[row - 1]} + rows[row + 1]) +
                              0.055 * (double{rows[row - 2]} + rows[row + 2]);
        if (smooth > 0) result[row] = static_cast<float>(std::log(1 + scale * smooth));
      }
      rows.assign(result.begin(), result.end());
      blur(rows, sums);
      blur(rows, sums);
      for (std::int64_t row = 0; row < pitch; ++row) result[row] -= rows[row];
    }
  });
  return image;
}

/// Three to an octave. They do as well as all pairs of bins, whose cost is quadratic.
std::vector<int> lags_within(int bins) {
  std::vector<int> lags{1};
  for (int k = 1;; ++k) {
    const auto lag = static_cast<int>(std::lround(std::exp2(k / 3.0)));
    if (lag >= bins) return lags;
    if (lag > lags.back()) lags.push_back(lag);
  }
}

std::vector<Path> paths_in(Context<Host>& context, const Raster& raster, const Windows& windows) {
  const std::vector<int> lags = lags_within(raster.bins());
  const std::int64_t size = raster.bins() * std::ssize(lags);
  std::vector<Match> matches(windows.parts.size() * size);
  {
    const std::vector<int> starts = lay_out(raster);
    const std::int64_t pitch = starts.back() + 2 * strip_rows;
    const std::vector<float> image = image_of(context, raster, starts, pitch);
    run(context,
        MatchJob{image.data(), raster.bins(), pitch, starts, windows.parts, lags, matches.data()});
  }

  std::vector<const Strip*> strips;
  for (const auto& [place, strip] : raster.strips()) strips.push_back(&strip);
  std::vector<Path> paths(windows.parts.size());
  Team(context, std::ssize(paths), 1000 * size).for_each([&](std::int64_t window, int) {
    std::vector<float> spikes(raster.bins());
    for (const auto& [strip, weight] : windows.parts[window]) {
      for (int bin = 0; bin < raster.bins(); ++bin) {
        spikes[bin] += weight * strips[strip]->spikes_by_bin[bin];
      }
    }
    paths[window] = solve_path(std::span(matches).subspan(window * size, size), lags, spikes);
  });
  return paths;
}

/// Replaces NaN by straight lines, and at the ends by the nearest number.
void bridge(Path& path) {
  std::int64_t known = -1;
  for (std::int64_t bin = 0; bin < std::ssize(path); ++bin) {
    if (is_nan(path[bin])) continue;
    for (std::int64_t gap = known + 1; gap < bin; ++gap) {
      const double share = static_cast<double>(gap - known) / static_cast<double>(bin - known);
      path[gap] = known < 0 ? path[bin] : std::lerp(path[known], path[bin], share);
    }
    known = bin;
  }
  std::fill(path.begin() + known + 1, path.end(), path[known]);
}

/// Where a window has no match, it moves as the others do. Then each gets a mean of 0.
void complete(std::vector<Path>& paths) {
  const std::size_t bins = paths.front().size();
  Path common(bins);
  for (std::size_t bin = 1; bin < bins; ++bin) {
    double steps = 0;
    int count = 0;
    for (const Path& path : paths) {
      const double step = path[bin] - path[bin - 1];
      if (!is_nan(step)) steps += step, ++count;
    }
    common[bin] = common[bin - 1] + steps / std::max(count, 1);
  }
  for (Path& path : paths) {
    for (std::size_t bin = 0; bin < bins; ++bin) path[bin] -= common[bin];
    bridge(path);
    for (std::size_t bin = 0; bin < bins; ++bin) path[bin] += common[bin];
    const double mean = std::accumulate(path.begin(), path.end(), 0.0) / static_cast<double>(bins);
    for (double& displacement : path) displacement -= mean;
  }
}

std::int64_t matched_bins(const Path& path) {
  return std::ranges::count_if(path, [](double value) { return !is_nan(value); });
}

Drift drift_of(Context<Host>& context, const Raster& raster) {
  Drift drift{.why_none = reason_for_none(raster)};
  if (!drift.why_none.empty()) return drift;
  const Windows windows = windows_over(raster);
  std::vector<Path> all = paths_in(context, raster, windows);

  // A window that is matched far less often than the best one is mostly a guess.
  const std::int64_t most = matched_bins(std::ranges::max(all, {}, matched_bins));
  if (most < least_bins) {
    return {.why_none = "the spikes are too few, or show no pattern in depth that lasts"};
  }
  std::vector<Path> paths;
  for (std::size_t window = 0; window < all.size(); ++window) {
    if (4 * matched_bins(all[window]) < most) continue;
    paths.push_back(std::move(all[window]));
    drift.depths.push_back(windows.depths[window]);
  }
  complete(paths);
  for (int bin = 0; bin < raster.bins(); ++bin) {
    drift.times.push_back(raster.bin_centre(bin));
    for (const Path& path : paths) drift.displacement.push_back(path[bin]);
  }
  return drift;
}

/// The centres to either side of a value, and the share of the way from the first to the second.
struct Between {
  std::size_t below;
  std::size_t above;
  double share;
};

Between between(const std::vector<double>& centres, double value) {
  const std::size_t next = std::ranges::upper_bound(centres, value) - centres.begin();
  if (next == 0) return {0, 0, 0};
  if (next == centres.size()) return {next - 1, next - 1, 0};
  return {next - 1, next, (value - centres[next - 1]) / (centres[next] - centres[next - 1])};
}

}  // namespace
}  // namespace detail

double Drift::at(double time, double depth) const {
  if (empty()) return 0;
  detail::require(displacement.size() == times.size() * depths.size(),
                  "displacement has {} values for {} times and {} depths", displacement.size(),
                  times.size(), depths.size());
  if (detail::is_nan(time) || detail::is_nan(depth)) return detail::not_a_number<double>;
  const detail::Between bins = detail::between(times, time);
  const detail::Between windows = detail::between(depths, depth);
  const auto in_bin = [&](std::size_t bin) {
    return std::lerp((*this)(bin, windows.below), (*this)(bin, windows.above), windows.share);
  };
  return std::lerp(in_bin(bins.below), in_bin(bins.above), bins.share);
}

DriftEstimator::DriftEstimator(double start, double stop) : raster_(std::in_place, start, stop) {}

void DriftEstimator::add(double time, double depth, double amplitude, int shank) {
  raster_->add(time, depth, amplitude, shank);
}

Drift DriftEstimator::estimate(Context<Host>& context) const {
  return detail::drift_of(context, *raster_.operator->());
}

Drift estimate_drift(Context<Host>& context, detail::Given<Span<const double, Host>> times,
                     detail::Given<Span<const double, Host>> depths,
                     detail::Given<Span<const double, Host>> amplitudes,
                     detail::Given<Span<const std::int32_t, Host>> shanks) {
  detail::check_size("depths", depths, times.size(), "time");
  detail::check_size("amplitudes", amplitudes, times.size(), "time");
  detail::check_size_if_given("shanks", shanks, times.size(), "time");
  if (times.empty()) return DriftEstimator(0, 0).estimate(context);
  detail::require(std::ranges::all_of(times, [](double t) { return detail::magnitude(t) < 1e15; }),
                  "times holds a NaN, an infinity, or more than 10^15 s");
  const auto [first, last] = std::ranges::minmax(times);
  DriftEstimator estimator(std::floor(first), std::floor(last) + 1);
  for (std::int64_t i = 0; i < times.size(); ++i) {
    estimator.add(times[i], depths[i], amplitudes[i], shanks.empty() ? 0 : shanks[i]);
  }
  return estimator.estimate(context);
}

}  // namespace spikefront
