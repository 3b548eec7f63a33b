// The score of a step is Fisher's z of the correlation of two profiles, where it makes them
// overlap.

#include "motion/drift_profiles.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

namespace spikefront::detail {
namespace {

constexpr int trimmed_rows = 15;  // At each end, where spikes from beyond the shank pile up.
constexpr std::size_t profile_bins = 32;
constexpr double least_overlap = 0.3;      // Of the shorter profile.
constexpr int least_stretched_rows = 300;  // A shorter overlap cannot tell a stretch.
constexpr int farthest_rows = 2500;
constexpr int small_rows = 12;  // A shift that needs less proof, since few are that small.
constexpr double least_correlation = 0.25;
constexpr double sure_correlation = 0.8;  // At a small shift, however few the neurons are.
constexpr double least_score = 3.8;
constexpr double least_score_of_halves = 2.5;
constexpr double penalty_for_large = 0.9;
constexpr double penalty_for_stretch = 0.5;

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

}  // namespace

Profile profile_of(const DriftImage& image, const std::vector<int>& bins) {
  constexpr int reach = 8;
  Profile sum(image[bins[0]].begin(), image[bins[0]].end());
  int shift = 0;
  for (const int bin : std::span(bins).first(std::min(bins.size(), profile_bins)).subspan(1)) {
    std::array<float, 2 * reach + 1> scores{};
    add_products(sum, image[bin], 0, image.rows(), shift - reach, scores);
    shift += static_cast<int>(std::ranges::max_element(scores) - scores.begin()) - reach;
    for (int row = std::max(-shift, 0); row < image.rows() - std::max(shift, 0); ++row)
      sum[row] += image[bin][row + shift];
  }
  return sum;
}

std::optional<Offset> step_between(Profile earlier, Profile later, bool are_halves,
                                   const std::function<double(int row)>& depth_of) {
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
  double best_score = are_halves ? least_score_of_halves : least_score;
  const int most_stretch = std::min(length / 20, 80) / 4 * 4;
  for (int stretch = -most_stretch; stretch <= most_stretch; stretch += 4) {
    const Profile sums = products.stretched_by(stretch);
    for (int shift = -reach; shift <= reach; ++shift) {
      const bool is_large = std::abs(shift) > small_rows;
      const int low = std::max(first, later_first - shift);
      const int high = std::min(last, later_last - shift);
      if (high - low <= least_rows) continue;
      if (stretch != 0 && (!is_large || high - low < least_stretched_rows)) continue;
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
      best = Offset{shift * raster_step - slope * depth_of(products.middle()), slope};
    }
  }
  return best;
}

}  // namespace spikefront::detail
