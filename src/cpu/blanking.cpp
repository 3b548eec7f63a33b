#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/blanking.cpp"
#include <hwy/foreach_target.h>

#include <algorithm>
#include <array>
#include "cpu/simd-inl.hpp"
#include "spikefront/detail/blanking.hpp"

HWY_BEFORE_NAMESPACE();
namespace spikefront::detail::HWY_NAMESPACE {
namespace {

constexpr int frames_at_once = 256;
using Counts = std::array<int, frames_at_once>;

template <class In>
void count_along_frames(const FlagFramesJob<In, Host>& job, View<const In> part, Counts& clipped) {
  for (int i = 0; i < part.samples; ++i) {
    const In* const frame = part.data + i * part.pitch;
    std::size_t count = 0;
    for_each_vector<In>(part.channels, [&](auto d, std::int64_t c) HWY_ATTR {
      const auto values = hn::LoadU(d, frame + c);
      count += hn::CountTrue(d, hn::Or(hn::Lt(values, hn::LoadU(d, job.lowest + c)),
                                       hn::Gt(values, hn::LoadU(d, job.highest + c))));
    });
    clipped[i] = static_cast<int>(count);
  }
}

template <class In>
void count_along_channels(const FlagFramesJob<In, Host>& job, View<const In> part,
                          Counts& clipped) {
  for (int c = 0; c < part.channels; ++c) {
    const In* const row = part.data + c * part.pitch;
    const In lowest = job.lowest[c];
    const In highest = job.highest[c];
    for (int i = 0; i < part.samples; ++i)
      clipped[i] += int{row[i] < lowest} | int{row[i] > highest};
  }
}

template <class In>
void execute(Context<Host>& context, const FlagFramesJob<In, Host>& job) {
  const std::int64_t bytes = std::int64_t{sizeof(In)} * frames_at_once * job.frames.channels;
  Team(context, ceil_div(job.frames.samples, frames_at_once), bytes)
      .for_each([&](std::int64_t index, int) {
        const auto part = job.frames.slice(piece_of(job.frames.range(), frames_at_once, index));
        Counts clipped{};
        if (job.lowest != nullptr) {
          (part.is_time_major() ? count_along_frames<In> : count_along_channels<In>)(job, part,
                                                                                     clipped);
        }
        for (int i = 0; i < part.samples; ++i) job.flag(part.first_sample + i, clipped[i]);
      });
}

}  // namespace
}  // namespace spikefront::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spikefront::detail {

template <class In>
void run(Context<Host>& context, const FlagFramesJob<In, Host>& job) {
  SPIKEFRONT_EXECUTE(context, job);
}

template <class In>
void run(Context<Host>& context, const StillShanksJob<In, Host>& job) {
  Team(context, job.probes(), 16 * job.stillness.stored.channels)
      .for_each([&](std::int64_t index, int) {
        const std::int64_t t = job.probe(index);
        if (!job.looks_at(t)) return;
        for (int shank = 0; shank < job.shanks.count; ++shank) {
          // The odd columns alone are no majority.
          if (const int even = job.votes(shank, t, 0, 2); even > 0)
            job.flag(shank, t, even + job.votes(shank, t, 1, 2));
        }
      });
}

void run(Context<Host>&, const MarkJob<Host>& job) {
  constexpr std::int64_t length = 256;
  for (std::int64_t index = 0; index < ceil_div(job.mask.samples, length); ++index) {
    const SampleRange piece = piece_of(job.mask.range(), length, index);
    std::int16_t* const marks = &job.mask(0, piece.start);
    std::fill_n(marks, piece.size(), 0);
    const int nearby = marks_in(job.flags_near(piece), {});
    if (nearby == 0 && !job.meets(job.excluded, piece) && !job.meets(job.joins, piece)) continue;
    for (std::int64_t i = 0; i < piece.size(); ++i) marks[i] = job.mark(piece.start + i, nearby);
  }
}

template <class T>
void run(Context<Host>&, const BlankJob<T, Host>& job) {
  if (!has_marks(job.mask, {})) return;
  const SampleRange all = job.mask.range();
  for (SampleRange interval{all.start, all.start}; interval.stop < all.stop;) {
    interval.start = interval.stop;
    while (is_blanked(job.mask, interval.stop)) ++interval.stop;
    const View<T> part = job.traces.slice(interval);
    for (std::int64_t row = 0; !interval.empty() && row < part.rows(); ++row) {
      std::fill_n(part.data + row * part.pitch, part.row_length(), T(0));
    }
    ++interval.stop;
  }
}

template void run(Context<Host>&, const FlagFramesJob<std::int16_t, Host>&);
template void run(Context<Host>&, const FlagFramesJob<float, Host>&);
template void run(Context<Host>&, const FlagFramesJob<double, Host>&);
template void run(Context<Host>&, const StillShanksJob<std::int16_t, Host>&);
template void run(Context<Host>&, const StillShanksJob<float, Host>&);
template void run(Context<Host>&, const StillShanksJob<double, Host>&);
template void run(Context<Host>&, const BlankJob<float, Host>&);
template void run(Context<Host>&, const BlankJob<double, Host>&);

}  // namespace spikefront::detail
#endif
