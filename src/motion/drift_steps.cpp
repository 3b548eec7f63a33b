// A shank's time is cut into *periods* wherever its pattern does not run on from bin to bin. The
// end of each is then sought in the start of the next, over the whole shank.

#include "motion/drift_steps.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <optional>
#include <utility>

#include "support/team.hpp"

namespace spikefront::detail {
namespace {

// Neurons beyond the ends of a shank pile up there, wherever the tissue is. So only the finest
// pattern is compared, and that without its ends.
constexpr int step_blur = 6;  // Rows, which makes a blur of 10 µm.
constexpr int trimmed_rows = 15;

constexpr int profile_bins = 32;
constexpr int periods_tried = 4;
constexpr double least_overlap = 0.3;  // Of the shorter profile.
constexpr int farthest_rows = 2500;
constexpr int small_rows = 12;      // A shift that needs less proof, since few are that small.
constexpr int least_step_rows = 3;  // A smaller one is left to the windows.
constexpr double least_correlation = 0.25;
constexpr double sure_correlation = 0.8;  // At a small shift, however few the neurons are.
constexpr double least_score = 3.8;
constexpr double least_own_score = 2.5;  // Between the halves of a period.
constexpr double penalty_for_large = 0.9;
constexpr double penalty_for_stretch = 0.5;

/// The steady bins of a time without a break, ascending.
using Period = std::vector<int>;
using Profile = std::vector<float>;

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

/// Adds to `sums[s]` the products of rows `[first, last)` of `a` with the rows of `b` that are
/// `lowest + s` higher.
void add_products(std::span<const float> a, std::span<const float> b, int first, int last,
                  int lowest, std::span<float> sums) {
  for (int row = first; row < last; ++row) {
    const int origin = row + lowest;
    const auto stop = static_cast<int>(std::min(std::ssize(sums), std::ssize(b) - origin));
    const float factor = a[row];
    for (int s = std::max(-origin, 0); s < stop; ++s) sums[s] += factor * b[origin + s];
  }
}

/// The sum of the first few bins, each moved onto the first, so that their drift does not blur it.
template <class Bins>
Profile profile_of(const DriftImage& image, Bins first, Bins last) {
  constexpr int reach = 8;
  Profile sum(image[*first].begin(), image[*first].end());
  int shift = 0;
  for (const int bin :
       std::ranges::subrange(first + 1, std::ranges::next(first, profile_bins, last))) {
    std::array<float, 2 * reach + 1> scores{};
    add_products(sum, image[bin], 0, image.rows(), shift - reach, scores);
    shift += static_cast<int>(std::ranges::max_element(scores) - scores.begin()) - reach;
    for (int row = std::max(-shift, 0); row < image.rows() - std::max(shift, 0); ++row)
      sum[row] += image[bin][row + shift];
  }
  return sum;
}

/// Running sums of a profile's squares and fourth powers.
class Powers {
 public:
  explicit Powers(const Profile& profile) {
    for (const double value : profile) {
      squares_.push_back(squares_.back() + value * value);
      fourths_.push_back(fourths_.back() + value * value * value * value);
    }
  }

  double energy(int first, int last) const { return squares_[last] - squares_[first]; }
  /// How many of the rows count, which is few where some peaks dominate.
  double weighty_rows(int first, int last) const {
    const double fourths = fourths_[last] - fourths_[first];
    const double count = fourths > 0 ? 3 * energy(first, last) * energy(first, last) / fourths : 0;
    return std::min<double>(count, last - first);
  }
  /// The row below which lies that share of the energy.
  int row_at(double share) const {
    const auto above = std::ranges::lower_bound(squares_, share * squares_.back());
    return static_cast<int>(above - squares_.begin());
  }

 private:
  std::vector<double> squares_{0};
  std::vector<double> fourths_{0};
};

/// The rows to each independent value in the correlation of two profiles, by Bartlett's formula.
double rows_per_feature(const Profile& a, const Profile& b) {
  constexpr int reach = 20;
  const auto rows = static_cast<int>(a.size());
  std::array<std::array<float, 2 * reach + 1>, 2> own{};
  add_products(a, a, 0, rows, -reach, own[0]);
  add_products(b, b, 0, rows, -reach, own[1]);
  const double sum = std::inner_product(own[0].begin(), own[0].end(), own[1].begin(), 0.0);
  return std::max(1.0, sum / (double{own[0][reach]} * own[1][reach]));
}

/// The products of two profiles at every shift, by pieces, so that each can have its own shift.
class Products {
 public:
  Products(const Profile& earlier, const Profile& later, int first, int last, int reach)
      : reach_(reach), middle_((first + last) / 2), length_(last - first) {
    for (int start = first; start < last; start += strip_rows) {
      const int stop = std::min(start + strip_rows, last);
      Piece& piece = pieces_.emplace_back((start + stop) / 2 - middle_, Profile(2 * reach + 1));
      add_products(earlier, later, start, stop, -reach, piece.sums);
    }
  }

  int middle() const { return middle_; }

  /// For each shift of the middle from `-reach`, if the top moves `stretch` rows more than the
  /// bottom.
  Profile stretched_by(int stretch) const {
    Profile sums(2 * reach_ + 1);
    for (const auto& [position, own] : pieces_) {
      const auto more = static_cast<int>(std::lround(1.0 * stretch * position / length_));
      for (int s = std::max(-more, 0); s < std::ssize(sums) - std::max(more, 0); ++s)
        sums[s] += own[s + more];
    }
    return sums;
  }

 private:
  struct Piece {
    Piece(int position, Profile sums) : position(position), sums(std::move(sums)) {}

    int position;
    Profile sums;
  };

  int reach_;
  int middle_;
  int length_;
  std::vector<Piece> pieces_;
};

/// Zeroes the ends of a profile, and returns the first row that is left and the one after the last.
std::pair<int, int> trim(Profile& profile) {
  const Powers powers(profile);
  const int first = powers.row_at(0.005);
  const int last = powers.row_at(0.995);
  const int ends = std::min(trimmed_rows, (last - first) / 10);
  std::fill_n(profile.begin(), first + ends, 0);
  std::fill(profile.begin() + last - ends, profile.end(), 0);
  return {first + ends, last - ends};
}

/// The step from one profile to the other, if any makes them more alike than chance would. The
/// score is Fisher's z of their correlation where they overlap.
std::optional<Offset> step_between(const DriftImage& image, Profile earlier, Profile later,
                                   double least) {
  const auto [first, last] = trim(earlier);
  const auto [later_first, later_last] = trim(later);
  const int length = last - first;
  const double least_rows = least_overlap * std::min(length, later_last - later_first);
  const int reach = std::min(std::max(later_last - first, last - later_first), farthest_rows);
  const Powers a(earlier);
  const Powers b(later);
  const Products products(earlier, later, first, last, reach);
  const double feature_rows = rows_per_feature(earlier, later);

  std::optional<Offset> best;
  double best_score = least;
  const int most_stretch = std::min(length / 20, 80) / 4 * 4;
  for (int stretch = -most_stretch; stretch <= most_stretch; stretch += 4) {
    const Profile sums = products.stretched_by(stretch);
    for (int shift = -reach; shift <= reach; ++shift) {
      const bool is_large = std::abs(shift) > small_rows;
      if (stretch != 0 && !is_large) continue;
      const int low = std::max(first, later_first - shift);
      const int high = std::min(last, later_last - shift);
      if (high - low <= least_rows) continue;
      const double correlation =
          sums[shift + reach] /
          std::sqrt(a.energy(low, high) * b.energy(low + shift, high + shift));
      if (!(correlation >= least_correlation)) continue;
      const double rows =
          std::min(a.weighty_rows(low, high), b.weighty_rows(low + shift, high + shift));
      double score = std::atanh(std::min(correlation, 0.99)) * std::sqrt(rows / feature_rows);
      if (is_large) {
        score -= penalty_for_large;
      } else if (correlation >= sure_correlation) {
        score = std::max(score, least_score + correlation);
      }
      if (stretch != 0) score -= penalty_for_stretch;
      if (score <= best_score) continue;
      best_score = score;
      const double slope = 1.0 * stretch / length;
      best = Offset{shift * raster_step - slope * image.depth_of(products.middle()), slope};
      if (std::abs(shift) < least_step_rows) best = Offset{};
    }
  }
  return best;
}

/// One that does not even match itself has too few spikes to show a step, or the lack of a match.
bool is_distinct(const DriftImage& image, const Period& period) {
  const auto middle = period.begin() + std::ssize(period) / 2;
  return middle != period.begin() &&
         step_between(image, profile_of(image, std::reverse_iterator(middle), period.rend()),
                      profile_of(image, middle, period.end()), least_own_score);
}

struct Tie {
  std::int64_t earlier;
  Offset step;
};

/// To the latest period that it matches: one between may be an artefact.
std::optional<Tie> tie_of(const DriftImage& image, const std::vector<Period>& periods,
                          std::int64_t own) {
  const Profile start = profile_of(image, periods[own].begin(), periods[own].end());
  for (std::int64_t other = own - 1; other >= std::max<std::int64_t>(own - periods_tried, 0);
       --other) {
    const Profile end = profile_of(image, periods[other].rbegin(), periods[other].rend());
    if (const auto step = step_between(image, end, start, least_score)) return Tie{other, *step};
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
