#pragma once

// What all benchmark cases share.

#include <benchmark/benchmark.h>

#include <cstdint>
#include <filesystem>

#include "spikefront/core/context.hpp"

namespace spikefront::bench {

/// 10 s and 2 s at 30 kHz.
inline constexpr std::int64_t usual_samples = 300000;
inline constexpr std::int64_t batch_samples = 60000;

/// The program's own flags.
struct Settings {
  int threads = 0;
  std::int64_t samples = usual_samples;  ///< Of the usual buffer, which has 384 channels.
  bool use_cache = true;
  std::filesystem::path answers;  ///< If given, receives the cases' inputs and results.
  bool failed = false;            ///< No flag: a case that went wrong sets it, for the exit status.
};

Settings& settings();

HostOptions host_options();
DeviceOptions device_options();

/// Reports the case as skipped, and returns true, if there is no usable GPU.
bool skip_without_gpu(benchmark::State& state);

/// For a case that times itself.
inline void time_once(benchmark::internal::Benchmark* registered) {
  registered->Iterations(1)->UseManualTime()->Unit(benchmark::kMillisecond);
}

}  // namespace spikefront::bench
