// cuda/file and cpu/file: `spikefront detect` on a cached file of 385 columns, from opening it to
// the finished result, against the time that the same threads take only to read it. Where
// they read faster than the bus carries, `x_upload` compares with that limit instead.
//
// cuda/preprocess and cpu/preprocess: `spikefront preprocess --out-dtype int16` on that file,
// against the time that the same threads take only to write as many bytes.
//
// cuda/sort and cpu/sort: `spikefront sort` on such a file of two minutes, or on the recording that
// `$SPIKEFRONT_BENCH_RECORDING` names, against the time to read it once.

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
#include "run/base/files.hpp"
#include "run/engine/session.hpp"
#include "spikefront/core/buffer.hpp"
#include "spikefront/io/frame_reader.hpp"
#include "spikefront/run/detect.hpp"
#include "spikefront/run/preprocess.hpp"
#include "spikefront/run/simulate.hpp"
#include "spikefront/run/sort.hpp"

namespace spikefront::bench {
namespace {

namespace fs = std::filesystem;
using Kind = run::DeviceChoice::Kind;

enum class Command { detect, preprocess, sort };

/// Five minutes take 6.9 GB. `$SPIKEFRONT_BENCH_SECONDS` can say otherwise.
double file_seconds(Command command) {
  const double usual = command == Command::sort ? 120 : 300;
  const char* const given = std::getenv("SPIKEFRONT_BENCH_SECONDS");
  const double seconds = given == nullptr ? usual : std::strtod(given, nullptr);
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

/// Each thread takes piece after piece of the recording, with a buffer that stays in cache, and
/// calls `move(first frame, frames, buffer)`.
template <class Move>
double seconds_for_pieces(const io::Recording& recording, const Move& move) {
  const std::int64_t piece = (1 << 20) / recording.frame_bytes();
  tbb::task_arena arena(run::threads_for(settings().threads));
  const run::Stopwatch stopwatch;
  std::atomic<std::int64_t> next = 0;
  const auto take_pieces = [&](int) {
    std::vector<std::byte> buffer(piece * recording.frame_bytes(), std::byte{1});
    for (auto first = next.fetch_add(piece); first < recording.samples;
         first = next.fetch_add(piece)) {
      move(first, std::min(piece, recording.samples - first), buffer.data());
    }
  };
  arena.execute([&] { tbb::parallel_for(0, arena.max_concurrency(), take_pieces); });
  return stopwatch.seconds();
}

double seconds_to_read(const io::Recording& recording) {
  const io::FrameReader reader(recording);
  return seconds_for_pieces(recording, [&](std::int64_t first, std::int64_t count, std::byte* out) {
    reader.read_bytes(first, count, {out, count * recording.frame_bytes()});
  });
}

double seconds_to_write(const io::Recording& recording, const fs::path& output) {
  fs::create_directory(output);
  const run::File file(output / "traces.bin", run::File::Mode::create);
  const std::int64_t frame = recording.frame_bytes();
  return seconds_for_pieces(recording, [&](std::int64_t first, std::int64_t count, std::byte* in) {
    file.write(first * frame, std::span(in, count * frame));
  });
}

/// The bus's limit: the same bytes from pinned memory to the GPU, in large copies.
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

double seconds_to_run(Command command, const fs::path& input, const fs::path& output, Kind device) {
  const run::RunOptions options{.device = {device}, .threads = settings().threads};
  const run::Stopwatch stopwatch;
  if (command == Command::detect) {
    run::detect(run::plan_detect({input}, {.run = options}), {output});
  } else if (command == Command::sort) {
    run::sort(run::plan_sort({input}, {.run = options}), {output});
  } else {
    run::preprocess(run::plan_preprocess({input}, {.run = options, .out_dtype = io::Dtype::int16}),
                    {output});
  }
  return stopwatch.seconds();
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

void measure(benchmark::State& state, Command command, Kind device) {
  const TemporaryFolder folder;
  const char* const own =
      command == Command::sort ? std::getenv("SPIKEFRONT_BENCH_RECORDING") : nullptr;
  const fs::path input = own == nullptr ? folder / "recording" : own;
  const fs::path output = folder / "out";
  if (own == nullptr)
    run::simulate(run::plan_simulate({.columns = 385, .seconds = file_seconds(command)}), {input});
  const io::Recording recording = io::open_recording(input);
  const double seconds = static_cast<double>(recording.samples) / recording.sample_rate;

  const bool reads = command != Command::preprocess;
  std::vector<double> limits;
  std::vector<double> runs;
  // The first trial is not counted. It makes the CUDA context, loads the kernels, and touches the
  // memory that the page cache will take, which is slow in a virtual machine.
  for (int trial = 0; trial <= (reads && device == Kind::cuda ? 5 : 3); ++trial) {
    const double limit = reads ? seconds_to_read(recording) : seconds_to_write(recording, output);
    fs::remove_all(output);
    const double taken = seconds_to_run(command, input, output, device);
    fs::remove_all(output);
    if (trial == 0) continue;
    limits.push_back(limit);
    runs.push_back(taken);
  }

  while (state.KeepRunning()) state.SetIterationTime(median(runs));
  state.counters["x_limit"] = median(runs) / median(limits);
  state.counters["limit_ms"] = median(limits) * 1e3;
  state.counters["x_real_time"] = seconds / median(runs);
  if constexpr (has_cuda) {
    if (device != Kind::cuda || !reads) return;
    const double upload = seconds_to_upload(recording);
    state.counters["upload_ms"] = upload * 1e3;
    state.counters["x_upload"] = median(runs) / upload;
  }
}

void file_case(benchmark::State& state, Command command, Kind device) {
  if (device == Kind::cuda && skip_without_gpu(state)) return;
  try {
    measure(state, command, device);
  } catch (const std::exception& error) {
    state.SkipWithError(error.what());
    settings().failed = true;
  }
}

// Google Benchmark's versions name the parameter's type differently.
constexpr auto timed_by_its_trials = [](auto* benchmark) {
  benchmark->Iterations(1)->UseManualTime()->Unit(benchmark::kMillisecond);
};

BENCHMARK_CAPTURE(file_case, cuda, Command::detect, Kind::cuda)
    ->Name("cuda/file")
    ->Apply(timed_by_its_trials);
BENCHMARK_CAPTURE(file_case, cpu, Command::detect, Kind::cpu)
    ->Name("cpu/file")
    ->Apply(timed_by_its_trials);
BENCHMARK_CAPTURE(file_case, cuda, Command::preprocess, Kind::cuda)
    ->Name("cuda/preprocess")
    ->Apply(timed_by_its_trials);
BENCHMARK_CAPTURE(file_case, cpu, Command::preprocess, Kind::cpu)
    ->Name("cpu/preprocess")
    ->Apply(timed_by_its_trials);
BENCHMARK_CAPTURE(file_case, cuda, Command::sort, Kind::cuda)
    ->Name("cuda/sort")
    ->Apply(timed_by_its_trials);
BENCHMARK_CAPTURE(file_case, cpu, Command::sort, Kind::cpu)
    ->Name("cpu/sort")
    ->Apply(timed_by_its_trials);

}  // namespace
}  // namespace spikefront::bench
