#include <algorithm>
#include <bit>
#include <cmath>
#include <tuple>

#include "estimate/noise_windows.hpp"
#include "spikefront/detail/stillness.hpp"
#include "spikefront/stream/cleaning.hpp"
#include "support/columns.hpp"
#include "support/instances.hpp"
#include "support/median.hpp"
#include "support/views.hpp"

namespace spikefront {
namespace detail {
namespace {

/// Short blocks of some columns, spread evenly over the noise windows. A short recording has them
/// in five fifths instead.
template <class In>
class SampledBlocks {
 public:
  static constexpr int length = 64;
  static constexpr int in_a_window = 16;

  SampledBlocks(const Source<In>& source, const std::vector<std::int32_t>& columns)
      : channels_(static_cast<int>(columns.size())) {
    const std::vector<SampleRange> windows = windows_of(source, {});
    for (const SampleRange window : windows) {
      const std::int64_t count = std::min<std::int64_t>(
          std::int64_t{5} * in_a_window / std::ssize(windows), window.size() / length);
      for (std::int64_t i = 0; i < count; ++i) {
        const std::int64_t start = window.start + i * window.size() / count;
        const auto block = channel_major<Host>(blocks_.emplace_back(columns.size() * length).data(),
                                               channels_, length);
        for (SampleRange unread{start, start + length}; !unread.empty();) {
          const Traces<const In, Host> chunk = read_next(source, unread);
          for (int c = 0; c < channels_; ++c) {
            for (auto t = chunk.first_sample; t < unread.start; ++t)
              block(c, t - start) = chunk(columns[c], t);
          }
        }
      }
    }
  }

  int size() const { return static_cast<int>(blocks_.size()); }
  int channels() const { return channels_; }
  const In* values(int block, int channel) const {
    return &blocks_[block][std::size_t{length} * channel];
  }

  /// A bit for each sample of a block at which a channel runs straight, and for the first two.
  std::uint64_t straight(int block, int channel, double step) const {
    using T = typename StillColumn<In>::T;
    const StillColumn<In> column{.step = static_cast<T>(step)};
    const In* const x = values(block, channel);
    std::uint64_t bits = 3;
    for (int t = 2; t < length; ++t)
      bits |= std::uint64_t{column.is_straight(x[t - 2], x[t - 1], x[t])} << t;
    return bits;
  }

 private:
  int channels_;
  std::vector<std::vector<In>> blocks_;
};

/// The least by which a channel changes; 0 if it never does.
template <class In>
double quantisation_step(const SampledBlocks<In>& blocks, int channel) {
  double least = infinity<double>;
  for (int block = 0; block < blocks.size(); ++block) {
    const In* const x = blocks.values(block, channel);
    for (int t = 1; t < blocks.length; ++t) {
      const double change = std::abs(static_cast<double>(x[t]) - x[t - 1]);
      if (change > 0) least = std::min(least, change);
    }
  }
  return std::isfinite(least) ? least : 0;
}

/// `SampledBlocks::straight` for every block and channel.
class Straightness {
 public:
  template <class In>
  Straightness(Context<Host>& context, const SampledBlocks<In>& blocks,
               const std::vector<double>& steps)
      : channels_(blocks.channels()), bits_(blocks.size(), std::vector<std::uint64_t>(channels_)) {
    Team(context, blocks.size(), 16 * blocks.length * channels_)
        .for_each([&](std::int64_t block, int) {
          for (int c = 0; c < channels_; ++c)
            bits_[block][c] = blocks.straight(static_cast<int>(block), c, steps[c]);
        });
  }

  bool is_still(int block, int channel) const { return bits_[block][channel] == throughout; }
  int still_channels(int block) const {
    return static_cast<int>(std::ranges::count(bits_[block], throughout));
  }

  /// Whether chance could make a gap or a still shank, even in the livelier blocks.
  bool is_by_nature() const {
    std::vector<double> of_all;
    std::vector<double> of_each;
    for (int block = 0; block < std::ssize(bits_); ++block) {
      std::uint64_t all = throughout;
      std::vector<double> shares;
      for (const std::uint64_t bits : bits_[block]) {
        all &= bits;
        if (bits != throughout) shares.push_back(std::popcount(bits) / 64.0);
      }
      of_all.push_back(std::popcount(all) / 64.0);
      of_each.push_back(shares.empty() ? 1 : quantile(shares, 0.5));
    }
    return quantile(of_all, 0.1) > 0.4 || quantile(of_each, 0.1) > 0.8;
  }

  /// A channel that is still for half of two windows is stuck, gaps apart. So is one that is still
  /// for all of a window in which most are not, which would else have them blanked for as long.
  std::vector<bool> stuck_channels() const {
    const auto blocks = static_cast<int>(bits_.size());
    std::vector<int> marks(channels_);
    for (int window = 0; window < 5; ++window) {
      const int first = window * blocks / 5;
      const int last = (window + 1) * blocks / 5;
      std::vector<int> still(channels_);
      int lively = 0;
      int mostly_lively = 0;
      for (int block = first; block < last; ++block) {
        if (still_channels(block) == channels_) continue;
        ++lively;
        mostly_lively += int{2 * still_channels(block) <= channels_};
        for (int c = 0; c < channels_; ++c) still[c] += int{is_still(block, c)};
      }
      if (lively == 0 || 4 * lively < last - first) continue;
      for (int c = 0; c < channels_; ++c) {
        marks[c] +=
            still[c] == last - first && mostly_lively == still[c] ? 2 : int{2 * still[c] > lively};
      }
    }
    std::vector<bool> stuck(channels_);
    for (int c = 0; c < channels_; ++c) stuck[c] = marks[c] >= 2;
    return stuck;
  }

 private:
  static constexpr std::uint64_t throughout = ~std::uint64_t{0};

  int channels_;
  std::vector<std::vector<std::uint64_t>> bits_;
};

/// The median of a channel while it records, and 2.5 of its deviations.
template <class In>
std::pair<double, double> usual_values(const SampledBlocks<In>& blocks,
                                       const Straightness& straightness, int channel) {
  std::vector<double> values;
  for (int block = 0; block < blocks.size(); ++block) {
    if (straightness.is_still(block, channel)) continue;
    for (int t = 0; t < blocks.length; t += 16) values.push_back(blocks.values(block, channel)[t]);
  }
  std::erase_if(values, [](double value) { return !std::isfinite(value); });
  const double centre = quantile(values, 0.5);
  for (double& value : values) value = std::abs(value - centre);
  return {centre, 2.5 * quantile(values, 0.5) / 0.6745};
}

}  // namespace
}  // namespace detail

template <Stored In>
Blanking fit_blanking(Context<Host>& context, const Source<In>& source, Blanking blanking) {
  const std::vector<std::int32_t> columns =
      detail::columns_or_all(source.columns, blanking.columns);
  const detail::SampledBlocks<In> blocks(source, columns);
  const detail::Team team(context, blocks.channels(), 16 * blocks.length * blocks.size());
  std::vector<double> steps(columns.size());
  team.for_each([&](std::int64_t c, int) {
    steps[c] = detail::quantisation_step(blocks, static_cast<int>(c));
  });

  detail::Straightness straightness(context, blocks, steps);
  if (straightness.is_by_nature()) {
    std::ranges::fill(steps, 0);
    straightness = {context, blocks, steps};
  }

  blanking.steps = blanking.centres = blanking.spreads = std::vector<double>(source.columns);
  std::vector<std::pair<double, double>> usual(columns.size());
  team.for_each([&](std::int64_t c, int) {
    usual[c] = detail::usual_values(blocks, straightness, static_cast<int>(c));
  });
  for (std::size_t c = 0; c < columns.size(); ++c) {
    blanking.steps[columns[c]] = steps[c];
    std::tie(blanking.centres[columns[c]], blanking.spreads[columns[c]]) = usual[c];
  }
  if (straightness.is_by_nature()) {
    blanking.gaps = false;
    blanking.still = 0;
    return blanking;
  }

  const std::vector<bool> stuck = straightness.stuck_channels();
  std::vector<std::int32_t> live;
  for (std::size_t c = 0; c < columns.size(); ++c) {
    if (!stuck[c]) live.push_back(columns[c]);
  }
  if (!live.empty()) blanking.columns = std::move(live);
  return blanking;
}

#define SPIKEFRONT_INSTANTIATE(In, Space) \
  template Blanking fit_blanking(Context<Space>&, const Source<In>&, Blanking);
SPIKEFRONT_FOR_EACH_INPUT(SPIKEFRONT_INSTANTIATE, Host)
#undef SPIKEFRONT_INSTANTIATE

}  // namespace spikefront
