// Vectors find the largest value of each sample. Few are large enough to be looked at further.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/artefacts.cpp"
#include <hwy/foreach_target.h>

#include <algorithm>
#include <array>
#include "cpu/simd-inl.hpp"
#include "spikefront/detail/artefacts.hpp"

HWY_BEFORE_NAMESPACE();
namespace spikefront::detail::HWY_NAMESPACE {
namespace {

constexpr int samples_searched_at_once = 256;

/// `Max` treats a NaN differently on each instruction set.
template <class V>
HWY_INLINE V larger(V known, V next) {
  return hn::IfThenElse(hn::Gt(next, known), next, known);
}

template <class T>
void search_along_frames(const FlagArtefactsJob<T, Host>& job, SampleRange piece) {
  const Full<T> d;
  const int channels = job.traces.channels;
  const int in_pairs = channels / (2 * lanes<T>)*(2 * lanes<T>);
  for (std::int64_t t = piece.start; t < piece.stop; ++t) {
    const T* const frame = &job.traces(0, t);
    const auto sizes = [&](auto tag, std::int64_t c) HWY_ATTR {
      return hn::Mul(hn::Abs(hn::LoadU(tag, frame + c)), hn::LoadU(tag, job.scales + c));
    };
    auto even = hn::Zero(d);
    auto odd = hn::Zero(d);
    for (int c = 0; c < in_pairs; c += 2 * lanes<T>) {
      even = larger(even, sizes(d, c));
      odd = larger(odd, sizes(d, c + lanes<T>));
    }
    T peak = hn::GetLane(hn::MaxOfLanes(d, larger(even, odd)));
    for (int c = in_pairs; c < channels; ++c) peak = std::max(peak, job.size_at(c, t));

    int channel = 0;
    if (peak >= job.least_peak) {
      while (channel < in_pairs && hn::AllFalse(d, hn::Eq(sizes(d, channel), hn::Set(d, peak)))) {
        channel += lanes<T>;
      }
      while (job.size_at(channel, t) != peak) ++channel;
    }
    job.flag(t, peak, channel);
  }
}

template <class T>
void search_along_channels(const FlagArtefactsJob<T, Host>& job, SampleRange piece) {
  std::array<T, samples_searched_at_once> peaks{};
  std::array<T, samples_searched_at_once> channels{};
  for (int c = 0; c < job.traces.channels; ++c) {
    const T* const row = &job.traces(c, piece.start);
    for_each_vector<T>(piece.size(), [&](auto d, std::int64_t i) HWY_ATTR {
      const auto sizes = hn::Mul(hn::Abs(hn::LoadU(d, row + i)), hn::Set(d, job.scales[c]));
      const auto known = hn::LoadU(d, &peaks[i]);
      hn::StoreU(hn::IfThenElse(hn::Gt(sizes, known), hn::Set(d, static_cast<T>(c)),
                                hn::LoadU(d, &channels[i])),
                 d, &channels[i]);
      hn::StoreU(larger(known, sizes), d, &peaks[i]);
    });
  }
  for (int i = 0; i < piece.size(); ++i)
    job.flag(piece.start + i, peaks[i], static_cast<int>(channels[i]));
}

template <class T>
void execute(Context<Host>& context, const FlagArtefactsJob<T, Host>& job) {
  const std::int64_t bytes =
      std::int64_t{sizeof(T)} * samples_searched_at_once * job.traces.channels;
  Team(context, ceil_div(job.referenced.samples, samples_searched_at_once), bytes)
      .for_each([&](std::int64_t index, int) {
        (job.traces.is_time_major()
             ? search_along_frames<T>
             : search_along_channels<T>)(job, piece_of(job.referenced.range(),
                                                       samples_searched_at_once, index));
      });
}

}  // namespace
}  // namespace spikefront::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
void spikefront::detail::run(Context<Host>&, const MarkArtefactsJob<Host>& job) {
  for (std::int64_t t = job.sources.start; t < job.sources.stop; ++t) job.mark_about(t);
}

SPIKEFRONT_RUN_FLOAT_AND_DOUBLE(FlagArtefactsJob)
#endif
