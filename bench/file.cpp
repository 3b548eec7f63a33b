// cuda/file and cpu/file: `spikefront detect` on a cached file of 385 columns, from opening it to
// the finished result, against the time that the same threads take only to read it. Where
// they read faster than the bus carries, `x_upload` compares with that limit instead.

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <vector>

#include "harness.hpp"
#include "run/files.hpp"
#include "run/session.hpp"
#include "spikefront/core/buffer.hpp"
#include "spikefront/io/frame_reader.hpp"
#include "spikefront/run/detect.hpp"
#include "spikefront/run/simulate.hpp"

namespace spikefront::bench {
namespace {

namespace fs = std::filesystem;
using Kind = run::DeviceChoice::Kind;

/// Five minutes, which take 6.9 GB, unless `$SPIKEFRONT_BENCH_SECONDS` says otherwise.
double file_seconds() {
  const char* const given = std::getenv("SPIKEFRONT_BENCH_SECONDS");
  const double seconds = given == nullptr ? 300 : std::strtod(given, nullptr);
  run::require(seconds > 0, "SPIKEFRONT_BENCH_SECONDS must be a number above 0");
  return seconds;
}

class TemporaryFolder {
 public:
  TemporaryFolder() {
    std::string name = (fs::temp_directory_path() / "spikefront-bench-XXXXXX").string();
    if (mkdtemp(name.data()) == nullptr) throw run::cannot("create it", name, errno);
    path_ = name;
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  fs::path operator/(const char* name) const { return path_ / name; }

 private:
  fs::path path_;
};

/// The fastest way to read: each thread takes piece after piece into a buffer that stays in cache.
double seconds_to_read(const io::Recording& recording) {
  const std::int64_t piece = (1 << 20) / recording.frame_bytes();
  tbb::task_arena arena(run::threads_for(settings().threads));
  const run::Stopwatch stopwatch;
  const io::FrameReader reader(recording);
  std::atomic<std::int64_t> next = 0;
  const auto read_pieces = [&](int) {
    std::vector<std::int16_t> buffer(piece * recording.column_count());
    for (auto first = next.fetch_add(piece); first < recording.samples;
         first = next.fetch_add(piece)) {
      reader.read(first, std::min(piece, recording.samples - first), buffer.data());
    }
  };
  arena.execute([&] { tbb::parallel_for(0, arena.max_concurrency(), read_pieces); });
  return stopwatch.seconds();
}

/// The bus's limit: the same bytes from pinned memory to the card, in large copies.
template <class Space = Device>
double seconds_to_upload(const io::Recording& recording) {
  constexpr std::int64_t block = 64 << 20;
  Context<Space> context(device_options());
  Buffer<std::byte, Host> pinned(context, block);
  Buffer<std::byte, Space> on_card(context, block);
  const run::Stopwatch stopwatch;
  for (auto left = recording.samples * recording.frame_bytes(); left > 0; left -= block) {
    const std::int64_t bytes = std::min(left, block);
    copy(context, pinned.span().subspan(0, bytes), on_card.span().subspan(0, bytes));
  }
  context.wait();
  return stopwatch.seconds();
}

double seconds_to_detect(const fs::path& input, const fs::path& output, Kind device) {
  fs::remove_all(output);
  const run::Stopwatch stopwatch;
  run::detect(
      run::plan_detect({input}, {.run = {.device = {device}, .threads = settings().threads}}),
      {output});
  return stopwatch.seconds();
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

void measure(benchmark::State& state, Kind device) {
  const double seconds = file_seconds();
  const TemporaryFolder folder;
  run::simulate(run::plan_simulate({.columns = 385, .seconds = seconds}), {folder / "recording"});
  const io::Recording recording = io::open_recording(folder / "recording");

  // A first run makes the CUDA context, and loads the kernels.
  if (device == Kind::cuda) seconds_to_detect(folder / "recording", folder / "out", device);
  std::vector<double> reads;
  std::vector<double> detections;
  for (int trial = 0; trial < (device == Kind::cuda ? 5 : 3); ++trial) {
    reads.push_back(seconds_to_read(recording));
    detections.push_back(seconds_to_detect(folder / "recording", folder / "out", device));
  }

  while (state.KeepRunning()) state.SetIterationTime(median(detections));
  state.counters["x_limit"] = median(detections) / median(reads);
  state.counters["limit_ms"] = median(reads) * 1e3;
  state.counters["x_real_time"] = seconds / median(detections);
  if constexpr (has_cuda) {
    if (device != Kind::cuda) return;
    const double upload = seconds_to_upload(recording);
    state.counters["upload_ms"] = upload * 1e3;
    state.counters["x_upload"] = median(detections) / upload;
  }
}

void file_case(benchmark::State& state, Kind device) {
  if (device == Kind::cuda && skip_without_gpu(state)) return;
  try {
    measure(state, device);
  } catch (const std::exception& error) {
    state.SkipWithError(error.what());
    settings().failed = true;
  }
}

// Google Benchmark's versions name the parameter's type differently.
constexpr auto timed_by_its_trials = [](auto* benchmark) {
  benchmark->Iterations(1)->UseManualTime()->Unit(benchmark::kMillisecond);
};

BENCHMARK_CAPTURE(file_case, cuda, Kind::cuda)->Name("cuda/file")->Apply(timed_by_its_trials);
BENCHMARK_CAPTURE(file_case, cpu, Kind::cpu)->Name("cpu/file")->Apply(timed_by_its_trials);

}  // namespace
}  // namespace spikefront::bench
