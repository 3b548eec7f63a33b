#include <benchmark/benchmark.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <chrono>
#include <cstring>

#include "machine.hpp"

namespace spikefront::bench {
namespace {

using Line = std::uint64_t __attribute__((vector_size(64)));

/// Gives each thread one interval of `[0, size)`.
void in_parallel(int threads, std::size_t size,
                 const std::function<void(std::size_t first, std::size_t count)>& body) {
  static tbb::task_arena arena(threads);  // The number is the same for the whole run.
  arena.execute([&] {
    tbb::parallel_for(
        0, threads,
        [&](int thread) {
          const std::size_t first = size * thread / threads;
          body(first, size * (thread + 1) / threads - first);
        },
        tbb::static_partitioner{});
  });
}

// The widest loads, from four places at once: one stream alone leaves the prefetchers idle.
#ifdef __x86_64__
__attribute__((target_clones("avx512f", "avx2", "default")))
#endif
std::uint64_t checksum(const Line* lines, std::size_t count) {
  const std::size_t quarter = count / 4;
  Line sum{};
  for (std::size_t i = 0; i < quarter; ++i) {
    sum ^= lines[i] ^ lines[i + quarter] ^ lines[i + 2 * quarter] ^ lines[i + 3 * quarter];
  }
  for (std::size_t i = 4 * quarter; i < count; ++i) sum ^= lines[i];
  return sum[0] ^ sum[1] ^ sum[2] ^ sum[3] ^ sum[4] ^ sum[5] ^ sum[6] ^ sum[7];
}

}  // namespace

template <class T>
void fill(Context<Host>& context, Traces<T, Host> traces, const Source& source) {
  in_parallel(context.threads(), traces.samples, [&](std::size_t first, std::size_t count) {
    // A short run of samples at a time suits either layout.
    constexpr std::int64_t run = 64;
    const auto stop = static_cast<std::int64_t>(first + count);
    for (auto start = static_cast<std::int64_t>(first); start < stop; start += run) {
      for (int channel = 0; channel < traces.channels; ++channel) {
        for (std::int64_t sample = start; sample < std::min(start + run, stop); ++sample) {
          traces(channel, sample) = source(channel, sample);
        }
      }
    }
  });
}

template void fill(Context<Host>&, Traces<float, Host>, const Source&);
template void fill(Context<Host>&, Traces<double, Host>, const Source&);

double seconds_of(Context<Host>& /*context*/, const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void read_once(Context<Host>& context, const void* data, std::size_t bytes) {
  in_parallel(context.threads(), bytes / sizeof(Line), [&](std::size_t first, std::size_t count) {
    std::uint64_t sum = checksum(static_cast<const Line*>(data) + first, count);
    benchmark::DoNotOptimize(sum);
  });
}

void copy_once(Context<Host>& context, const void* data, void* to, std::size_t bytes) {
  in_parallel(context.threads(), bytes, [&](std::size_t first, std::size_t count) {
    std::memcpy(static_cast<char*>(to) + first, static_cast<const char*>(data) + first, count);
  });
}

}  // namespace spikefront::bench
