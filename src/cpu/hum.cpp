// The lanes lie across the lags of a block's match, and along the rows of what is subtracted from.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/hum.cpp"
#include <hwy/foreach_target.h>

#include <array>
#include "cpu/simd-inl.hpp"
#include "spikefront/detail/hum.hpp"

HWY_BEFORE_NAMESPACE();
namespace spikefront::detail::HWY_NAMESPACE {
namespace {

constexpr int samples_at_once = 256;

template <class T>
void execute(Context<Host>& context, const HumPilotJob<T, Host>& job) {
  Team(context, job.samples.size(), 16 * job.count).for_each([&](std::int64_t index, int) {
    job.project(job.samples.start + index);
  });
}

template <class T>
void match(const HumPhaseJob<T, Host>& job, std::int64_t block) {
  std::array<T, most_hum_bins> folded;
  std::array<T, most_hum_bins> scores{};
  for (int bin = 0; bin < job.bins; ++bin) {
    folded[bin] = job.fold(block, bin);
    for_each_vector<T>(job.bins, [&](auto d, std::int64_t lag) HWY_ATTR {
      hn::StoreU(multiply_add(hn::Set(d, folded[bin]), hn::LoadU(d, job.model + bin + lag),
                              hn::LoadU(d, &scores[lag])),
                 d, &scores[lag]);
    });
  }
  job.conclude(block, folded.data(), scores.data());
}

template <class T>
void execute(Context<Host>& context, const HumPhaseJob<T, Host>& job) {
  Team(context, job.blocks(), job.bins * job.bins).for_each([&](std::int64_t index, int) {
    if (job.is_due(job.block(index))) match(job, job.block(index));
  });
}

/// The `HumTaps` of some samples, in the form that vectors load.
template <class T>
struct PieceTaps {
  std::array<hwy::MakeSigned<T>, samples_at_once> points;
  std::array<T, samples_at_once> firsts;
  std::array<T, samples_at_once> seconds;

  PieceTaps(const SubtractHumJob<T, Host>& job, SampleRange piece) {
    for (std::int64_t t = piece.start; t < piece.stop;) {
      const std::int64_t block = job.track.block_of(t);
      const HumLine line = job.track.line(block);
      const std::int64_t stop = piece.clamp((block + 1) * job.track.length - job.track.clock(0));
      for (; t < stop; ++t) {
        const auto [point, first, second] = job.taps(line, t);
        points[t - piece.start] = point;
        firsts[t - piece.start] = first;
        seconds[t - piece.start] = second;
      }
    }
  }
};

template <class T>
void subtract_along_frames(const SubtractHumJob<T, Host>& job, SampleRange piece) {
  const PieceTaps<T> taps(job, piece);
  const std::int64_t pitch = job.cycle.pitch;
  for (int i = 0; i < piece.size(); ++i) {
    const T* const from = &job.input(0, piece.start + i);
    T* const to = &job.output(0, piece.start + i);
    const T* const row = &job.cycle(0, taps.points[i]);
    const T first = taps.firsts[i];
    const T second = taps.seconds[i];
    for_each_vector<T>(job.input.channels, [=](auto d, std::int64_t c) HWY_ATTR {
      const auto part =
          multiply_add(hn::Set(d, first), hn::LoadU(d, row + c), hn::LoadU(d, from + c));
      hn::StoreU(multiply_add(hn::Set(d, second), hn::LoadU(d, row + pitch + c), part), d, to + c);
    });
  }
}

template <class T>
void subtract_along_channels(const SubtractHumJob<T, Host>& job, SampleRange piece) {
  const PieceTaps<T> taps(job, piece);
  for (int c = 0; c < job.input.channels; ++c) {
    const T* const from = &job.input(c, piece.start);
    T* const to = &job.output(c, piece.start);
    const T* const row = &job.cycle(c, 0);
    for_each_vector<T>(piece.size(), [&](auto d, std::int64_t i) HWY_ATTR {
      const auto points = hn::LoadU(hn::RebindToSigned<decltype(d)>(), &taps.points[i]);
      const auto part = multiply_add(hn::LoadU(d, &taps.firsts[i]), hn::GatherIndex(d, row, points),
                                     hn::LoadU(d, from + i));
      hn::StoreU(
          multiply_add(hn::LoadU(d, &taps.seconds[i]), hn::GatherIndex(d, row + 1, points), part),
          d, to + i);
    });
  }
}

template <class T>
void execute(Context<Host>& context, const SubtractHumJob<T, Host>& job) {
  const std::int64_t bytes = std::int64_t{sizeof(T)} * samples_at_once * job.input.channels;
  Team(context, ceil_div(job.input.samples, samples_at_once), 2 * bytes)
      .for_each([&](std::int64_t index, int) {
        (job.input.is_time_major()
             ? subtract_along_frames<T>
             : subtract_along_channels<T>)(job,
                                           piece_of(job.input.range(), samples_at_once, index));
      });
}

}  // namespace
}  // namespace spikefront::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
SPIKEFRONT_RUN_FLOAT_AND_DOUBLE(HumPilotJob)
SPIKEFRONT_RUN_FLOAT_AND_DOUBLE(HumPhaseJob)
SPIKEFRONT_RUN_FLOAT_AND_DOUBLE(SubtractHumJob)
#endif
