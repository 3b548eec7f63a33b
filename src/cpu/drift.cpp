// Each strip of a pair of bins is correlated once, with a shift in each lane, and the windows weigh
// the strips. Every shift has a sum of its own, so the width of a vector changes no bit.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/drift.cpp"
#include <hwy/foreach_target.h>

#include <array>
#include <cmath>
#include "cpu/simd-inl.hpp"
#include "support/drift_job.hpp"

HWY_BEFORE_NAMESPACE();
namespace spikefront::detail::HWY_NAMESPACE {
namespace {

/// From -56 to 55 rows, which fills whole vectors.
constexpr int shifts = 112;
using ByShift = std::array<float, shifts>;

/// `sums[s] = Σ term(i).weight · term(i).values[s]`, in ascending `i`.
template <class Term>
HWY_INLINE void weighted_sum(int terms, const Term& term, ByShift& sums) {
  const Full<float> d;
  constexpr std::int64_t step = lanes<float>;
  constexpr int held = step == 16 ? 7 : 14;
  for (std::int64_t first = 0; first < shifts; first += held * step) {
    hn::Vec<Full<float>> parts[held];
    for (auto& part : parts) part = hn::Zero(d);
    for (int i = 0; i < terms; ++i) {
      const auto [weight, values] = term(i);
      HWY_UNROLL(14)
      for (int p = 0; p < held; ++p) {
        parts[p] += hn::Set(d, weight) * hn::LoadU(d, values + first + p * step);
      }
    }
    for (int p = 0; p < held; ++p) hn::StoreU(parts[p], d, &sums[first + p * step]);
  }
}

void correlate(const float* earlier, const float* later, ByShift& sums) {
  weighted_sum(
      strip_rows, [&](int row) { return std::pair(earlier[row], later + row - shifts / 2); }, sums);
}

void weigh(const std::vector<WindowPart>& window, const std::vector<ByShift>& strips,
           ByShift& sums) {
  weighted_sum(
      static_cast<int>(window.size()),
      [&](int i) { return std::pair(window[i].weight, strips[window[i].strip].data()); }, sums);
}

/// Scales the scores, and returns the first of the best.
int best_shift(ByShift& scores, const ByShift& scales) {
  const Full<float> d;
  auto highest = hn::Zero(d);
  for (int s = 0; s < shifts; s += lanes<float>) {
    const auto scaled = hn::LoadU(d, &scores[s]) * hn::LoadU(d, &scales[s]);
    hn::StoreU(scaled, d, &scores[s]);
    highest = hn::Max(highest, scaled);
  }
  highest = hn::MaxOfLanes(d, highest);
  for (int s = 0; s < shifts; s += lanes<float>) {
    const auto lane = hn::FindFirstTrue(d, hn::LoadU(d, &scores[s]) == highest);
    if (lane >= 0) return s + static_cast<int>(lane);
  }
  return 0;
}

/// The best shift, refined by a parabola. One at an end of the range may lie beyond it.
Match best_of(ByShift& scores, const ByShift& scales) {
  const int best = best_shift(scores, scales);
  if (best == 0 || best == shifts - 1 || scores[best] <= 0) return {};
  const float below = scores[best] - scores[best - 1];
  const float above = scores[best] - scores[best + 1];
  const int rows = best - shifts / 2;
  return {(static_cast<float>(rows) + (below - above) / (below + above) / 2) * float{raster_step},
          scores[best]};
}

/// For each window, one over the length of a bin at each shift.
void find_scales(const MatchJob& job, int bin, std::vector<ByShift>& strips, ByShift* scales) {
  std::array<float, strip_rows> ones;
  ones.fill(1);
  std::array<float, std::size_t{3} * strip_rows> squares;
  for (std::size_t strip = 0; strip < strips.size(); ++strip) {
    const float* const rows = job.image + bin * job.pitch + job.strip_starts[strip] - strip_rows;
    for (std::size_t row = 0; row < squares.size(); ++row) squares[row] = rows[row] * rows[row];
    correlate(ones.data(), &squares[strip_rows], strips[strip]);
  }
  for (std::size_t window = 0; window < job.windows.size(); ++window) {
    weigh(job.windows[window], strips, scales[window]);
    for (float& scale : scales[window]) scale = scale > 0 ? 1 / std::sqrt(scale) : 0;
  }
}

void execute(Context<Host>& context, const MatchJob& job) {
  const std::int64_t windows = std::ssize(job.windows);
  const std::int64_t lags = std::ssize(job.lags);
  // An earlier bin's scale is the same at every shift, so it is applied once all are known.
  std::vector<float> unshifted_scales(windows * job.bins);
  Team(context, job.bins, job.pitch * shifts)
      .share([&](std::int64_t first, std::int64_t last, int) {
        std::vector<ByShift> strips(job.strip_starts.size());
        std::vector<ByShift> scales(windows);
        for (std::int64_t bin = first; bin < last; ++bin) {
          find_scales(job, static_cast<int>(bin), strips, scales.data());
          for (std::int64_t w = 0; w < windows; ++w) {
            unshifted_scales[w * job.bins + bin] = scales[w][shifts / 2];
          }
          for (std::int64_t lag = 0; lag < lags && job.lags[lag] <= bin; ++lag) {
            for (std::size_t strip = 0; strip < strips.size(); ++strip) {
              const float* const later = job.image + bin * job.pitch + job.strip_starts[strip];
              correlate(later - job.lags[lag] * job.pitch, later, strips[strip]);
            }
            for (std::int64_t w = 0; w < windows; ++w) {
              ByShift scores;
              weigh(job.windows[w], strips, scores);
              job.matches[(w * job.bins + bin) * lags + lag] = best_of(scores, scales[w]);
            }
          }
        }
      });
  for (std::int64_t row = 0; row < windows * job.bins; ++row) {
    for (std::int64_t lag = 0; lag < lags && job.lags[lag] <= row % job.bins; ++lag) {
      job.matches[row * lags + lag].correlation *= unshifted_scales[row - job.lags[lag]];
    }
  }
}

}  // namespace
}  // namespace spikefront::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spikefront::detail {

void run(Context<Host>& context, const MatchJob& job) { SPIKEFRONT_EXECUTE(context, job); }

}  // namespace spikefront::detail
#endif
