#include "tune.hpp"

#include <fmt/core.h>

#include <charconv>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <numeric>
#include <string_view>

#include "harness.hpp"
#include "spikefront/core/error.hpp"
#include "spikefront/tuning.hpp"

namespace spikefront::bench {
namespace {

namespace fs = std::filesystem;

void list_choices(const fs::path& file) {
  if (!fs::is_regular_file(file)) return fmt::print("No choices are stored.\n");
  std::ifstream stream(file);
  if (!stream) throw Error(detail::text("cannot read {}", file.string()));
  std::cout << file.string() << ":\n" << stream.rdbuf();
}

void clear_choices(const fs::path& file) {
  if (file.empty() || !fs::remove(file)) return fmt::print("No choices are stored.\n");
  fmt::print("Removed {}\n", file.string());
}

void print_operation(const TunedOperation& tuned, bool all_candidates) {
  const char* const layout = tuned.layout == Layout::time_major ? "time_major" : "channel_major";
  fmt::print("{:<10} {:<14}", tuned.operation, layout);
  if (tuned.candidates.empty()) return fmt::print(" not tuned: give it more --seconds\n");
  const double standard = tuned.candidates.front().seconds;
  const auto print_times = [&](const TunedOperation::Candidate& candidate) {
    fmt::print(" {:>10.4f} {:>5.2f}x  {}\n", candidate.seconds * 1e3, standard / candidate.seconds,
               candidate.description);
  };
  fmt::print(" {:>10.4f}", standard * 1e3);
  print_times(tuned.candidates[tuned.chosen]);
  if (!all_candidates) return;
  for (const auto& candidate : tuned.candidates) {
    fmt::print("{:36}", "");
    print_times(candidate);
  }
}

template <class Space>
TuneReport tune_size(Context<Space>& context, const TuneCommand& command, std::int64_t samples) {
  fmt::print("Tuning {} channels x {} samples of {} on {}\n\n", command.channels, samples,
             command.in_double ? "double" : "float", context.name());
  std::fflush(stdout);
  // The time that a size needs grows with its samples.
  const double all = std::accumulate(command.samples.begin(), command.samples.end(), 0.0);
  const std::chrono::duration<double> budget(command.seconds * static_cast<double>(samples) / all);
  const TuneRequest request{.channels = command.channels,
                            .samples = samples,
                            .budget = std::chrono::ceil<std::chrono::milliseconds>(budget)};
  TuneReport report =
      command.in_double ? tune<double>(context, request) : tune<float>(context, request);
  fmt::print("{:<10} {:<14} {:>10} {:>10} {:>6}  {}\n", "operation", "layout", "default ms",
             "tuned ms", "gain", "choice");
  for (const TunedOperation& tuned : report.operations) {
    print_operation(tuned, command.all_candidates);
  }
  fmt::print("\n");
  return report;
}

template <class Space>
void tune_on(Context<Space> context, const TuneCommand& command) {
  bool any_tuned = false;
  bool stored = true;
  for (const std::int64_t samples : command.samples) {
    const TuneReport report = tune_size(context, command, samples);
    for (const TunedOperation& tuned : report.operations) {
      any_tuned |= !tuned.candidates.empty();
      stored &= tuned.candidates.empty() || report.stored;
    }
  }
  if (!any_tuned) return fmt::print("There is nothing to store.\n");
  const fs::path file = tuning_cache_file();
  if (!stored) {
    throw Error(
        detail::text("cannot store the choices{}: set SPIKEFRONT_CACHE to a folder that "
                     "you can write to",
                     file.empty() ? "" : " in " + file.string()));
  }
  fmt::print("Stored in {}\n", file.string());
}

int card_named(std::string_view device) {
  if (device == "auto" || device == "cuda") return 0;
  int card = -1;
  if (const std::string_view prefix = "cuda:"; device.starts_with(prefix)) {
    const char* const end = device.data() + device.size();
    if (std::from_chars(device.data() + prefix.size(), end, card).ptr != end) card = -1;
  }
  detail::require(card >= 0, "--device is '{}', but must be auto, cpu, cuda or cuda:N", device);
  return card;
}

}  // namespace

void run(const TuneCommand& command) {
  if (command.list) return list_choices(tuning_cache_file());
  if (command.clear) return clear_choices(tuning_cache_file());
  if (command.device != "cpu") {
    const int card = card_named(command.device);
    const GpuStatus gpu = gpu_status(card);
#if SPIKEFRONT_HAS_CUDA
    if (gpu.usable) return tune_on(Context<Device>({.device = card}), command);
#endif
    if (command.device != "auto") throw CudaError("cannot use the GPU: " + gpu.description);
    fmt::print("Using the CPU: {}\n", gpu.description);
  }
  tune_on(Context<Host>(host_options()), command);
}

}  // namespace spikefront::bench
