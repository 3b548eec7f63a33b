#include "kernels/common/pack.cuh"
#include "kernels/stream.cuh"
#include "launch.cuh"

namespace spikefront::detail {
namespace {

template <class Word>
void slide_words(Context<Device>& context, const SlideJob& job) {
  const auto distance = static_cast<std::int64_t>(job.distance / sizeof(Word));
  const auto count = static_cast<std::int64_t>(job.bytes / sizeof(Word));
  launch(context, "slide", kernels::slide<Word>, covering(std::min(distance, count), 128),
         static_cast<Word*>(job.to), distance, count);
}

}  // namespace

void run(Context<Device>& context, const SlideJob& job) {
  using Wide = kernels::Pack<std::uint32_t>;
  if ((reinterpret_cast<std::uintptr_t>(job.to) | job.distance | job.bytes) % sizeof(Wide) == 0) {
    slide_words<Wide>(context, job);
  } else {
    slide_words<std::uint16_t>(context, job);
  }
}

template <class T>
void run(Context<Device>& context, const PrimeJob<T, Device>& job) {
  launch(context, "prime_window", kernels::prime_window<T>, {1, 256}, job);
}

template <class T>
void run(Context<Device>& context, const AmplitudesJob<T, Device>& job) {
  constexpr std::int64_t most_threads = 1 << 14;
  launch(context, "read_amplitudes", kernels::read_amplitudes<T>,
         covering(std::clamp<std::int64_t>(job.spikes.capacity, 1, most_threads)), job);
}

template <class T>
void run(Context<Device>& context, const RememberJob<T, Device>& job) {
  launch(context, "remember_samples", kernels::remember_samples<T>,
         covering(job.newest.samples * job.newest.channels), job);
}

template <class T>
void run(Context<Device>& context, const AdvanceJob<T, Device>& job) {
  launch(context, "advance_stream", kernels::advance_stream<T>, {1, 256}, job);
}

template <class T>
void run(Context<Device>& context, const SquaresJob<T, Device>& job) {
  launch(context, "sum_squares", kernels::sum_squares<T>,
         covering(job.segments() * job.traces.channels), job);
}

SPIKEFRONT_FOR_FLOAT_AND_DOUBLE(PrimeJob);
SPIKEFRONT_FOR_FLOAT_AND_DOUBLE(AmplitudesJob);
SPIKEFRONT_FOR_FLOAT_AND_DOUBLE(RememberJob);
SPIKEFRONT_FOR_FLOAT_AND_DOUBLE(AdvanceJob);
SPIKEFRONT_FOR_FLOAT_AND_DOUBLE(SquaresJob);

}  // namespace spikefront::detail
