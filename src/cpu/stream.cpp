#include "spikefront/detail/stream.hpp"

#include <algorithm>
#include <cstring>

#include "spikefront/detail/memory.hpp"
#include "support/team.hpp"

namespace spikefront::detail {

void run(Context<Host>& context, const SlideJob& job) {
  const char* const from = static_cast<const char*>(job.to) + job.distance;
  if (job.bytes <= job.distance) {
    run(context, CopyJob{from, job.to, job.bytes});
  } else {
    std::memmove(job.to, from, job.bytes);
  }
}

template <class T>
void run(Context<Host>&, const PrimeJob<T, Host>& job) {
  job.share(0, 1);
}

template <class T>
void run(Context<Host>&, const AmplitudesJob<T, Host>& job) {
  job.share(0, 1);
}

template <class T>
void run(Context<Host>&, const RememberJob<T, Host>& job) {
  for (std::int64_t t = job.newest.range().start; t < job.newest.range().stop; ++t) {
    for (int channel = 0; channel < job.newest.channels; ++channel) job.remember(channel, t);
  }
}

template <class T>
void run(Context<Host>&, const AdvanceJob<T, Host>& job) {
  job.share(0, 1);
  job.move_on();
}

template <class T>
void run(Context<Host>& context, const SquaresJob<T, Host>& job) {
  const int channels = job.traces.channels;
  const Team team(context, job.segments(), job.segment_length * channels * std::int64_t{sizeof(T)});
  team.for_each([&](std::int64_t index, int) {
    double* const sums = job.sums + index * channels;
    std::fill_n(sums, channels, 0.0);
    const SampleRange segment = job.segment(index);
    for (std::int64_t t = segment.start; t < segment.stop; ++t) {
      const T* const row = &job.traces(0, t);
      for (int c = 0; c < channels; ++c) sums[c] += double{row[c]} * row[c];
    }
  });
}

template void run(Context<Host>&, const PrimeJob<float, Host>&);
template void run(Context<Host>&, const PrimeJob<double, Host>&);
template void run(Context<Host>&, const AmplitudesJob<float, Host>&);
template void run(Context<Host>&, const AmplitudesJob<double, Host>&);
template void run(Context<Host>&, const RememberJob<float, Host>&);
template void run(Context<Host>&, const RememberJob<double, Host>&);
template void run(Context<Host>&, const AdvanceJob<float, Host>&);
template void run(Context<Host>&, const AdvanceJob<double, Host>&);
template void run(Context<Host>&, const SquaresJob<float, Host>&);
template void run(Context<Host>&, const SquaresJob<double, Host>&);

}  // namespace spikefront::detail
