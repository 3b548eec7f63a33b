#include "spikefront/run/simulate.hpp"

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "run/base/budget.hpp"
#include "run/base/files.hpp"
#include "run/base/units.hpp"
#include "run/plan/planning.hpp"
#include "run/result/result_folder.hpp"
#include "run/simulate/simulation.hpp"

namespace spikefront::run {
namespace {

class SimulatedFrames final : public FrameSource {
 public:
  SimulatedFrames(const SimulateOptions& options, std::int64_t samples)
      : simulation(options, samples) {}

  void read(SampleRange frames, std::span<std::byte> out) const override {
    const std::vector<std::int16_t> values = simulation.frames(frames);
    std::ranges::copy(std::as_bytes(std::span(values)), out.begin());
  }

  const Simulation simulation;
};

void write_traces(const Simulation& simulation, const SimulatePlan& plan,
                  const ResultFolder& folder, const Observer& observer) {
  constexpr std::int64_t block_values = 200'000;
  constexpr int blocks_per_thread = 16;
  const io::Recording& recording = plan.recording();
  const std::int64_t block = std::max<std::int64_t>(block_values / recording.column_count(), 16);
  tbb::task_arena arena(threads_for(plan.options.threads));
  File file(folder / "traces.bin", File::Mode::create);

  // In rounds, between which the observer is asked on the caller's thread.
  const std::int64_t round = block * blocks_per_thread * arena.max_concurrency();
  for (std::int64_t start = 0; start < recording.samples; start += round) {
    stop_if_cancelled(observer);
    const std::int64_t stop = std::min(start + round, recording.samples);
    arena.execute([&] {
      tbb::parallel_for(start, stop, block, [&](std::int64_t first) {
        const std::vector<std::int16_t> frames =
            simulation.frames({first, std::min(first + block, stop)});
        file.write(first * recording.frame_bytes(), std::as_bytes(std::span(frames)));
      });
    });
    if (observer.progress) observer.progress({stop, recording.samples, recording.sample_rate});
  }
  file.close();
}

/// Returns the number of spikes.
std::int64_t write_truth(const Simulation& simulation, std::int64_t samples,
                         const ResultFolder& folder, const Observer& observer) {
  constexpr std::int64_t block_frames = 1 << 18;
  io::NpyWriter times = folder.open("truth/spike_times.npy");
  io::NpyWriter clusters = folder.open("truth/spike_clusters.npy");
  for (std::int64_t first = 0; first < samples; first += block_frames) {
    stop_if_cancelled(observer);
    std::vector<std::int64_t> block_times;
    std::vector<std::int32_t> block_clusters;
    for (const auto& spike : simulation.spikes({first, std::min(first + block_frames, samples)})) {
      block_times.push_back(spike.sample);
      block_clusters.push_back(spike.unit);
    }
    times.append(block_times);
    clusters.append(block_clusters);
  }
  const std::int64_t spikes = times.rows();
  times.close();
  clusters.close();
  return spikes;
}

void write_faults(const Simulation& simulation, const Faults& faults, std::int64_t samples,
                  const ResultFolder& folder) {
  const auto seconds = [](std::int64_t sample) {
    return static_cast<double>(sample) / Simulation::sample_rate;
  };
  std::string intervals = "start_sample,stop_sample,cause\n";
  std::string excluded = "start,stop\n";
  for (const auto& [span, cause] : faults.intervals()) {
    intervals += fmt::format("{},{},{}\n", span.start, span.stop, cause);
    if (cause != "excluded") continue;
    excluded += fmt::format("{:.6f},{:.6f}\n", seconds(span.start), seconds(span.stop));
  }
  write_text(folder / "truth/stretches.csv", intervals);
  write_text(folder / "truth/exclude.csv", excluded);

  std::string verdicts = "column,verdict\n";
  for (int channel = 0; channel < faults.channels(); ++channel) {
    verdicts += fmt::format("{},{}\n", channel, to_string(faults.health(channel)));
  }
  write_text(folder / "truth/verdicts.csv", verdicts);

  std::string units = "unit,x,y\n";
  for (int unit = 0; unit < simulation.units(); ++unit) {
    const io::Position position = simulation.position_of(unit);
    units += fmt::format("{},{:.3f},{:.3f}\n", unit, position.x, position.y);
  }
  write_text(folder / "truth/units.csv", units);

  constexpr int steps = 200;
  std::string drift = "time,displacement\n";
  for (int step = 0; step <= steps; ++step) {
    const std::int64_t sample = std::llround(static_cast<double>(samples) * step / steps);
    drift += fmt::format("{:.6f},{:.3f}\n", seconds(sample), faults.displacement(sample));
  }
  write_text(folder / "truth/drift.csv", drift);
}

/// Otherwise files of those names are the user's.
bool holds_faulty_simulation(const std::filesystem::path& folder) {
  try {
    return io::open_recording(folder / "recording.json").neuropixels;
  } catch (const io::FileError&) {
    return false;
  }
}

}  // namespace

SimulatePlan plan_simulate(const SimulateOptions& options, const Observer& observer) {
  const OptionNaming naming(observer.option_name);
  checked_settings(options);
  const std::int64_t samples = to_samples(options.seconds, Simulation::sample_rate);
  require(samples > 0, "{} {} is less than one sample", "seconds"_option, options.seconds);
  const auto frames = std::make_shared<SimulatedFrames>(options, samples);
  io::Recording recording{.file = "traces.bin",
                          .sample_rate = Simulation::sample_rate,
                          .samples = samples,
                          .columns = frames->simulation.columns()};
  recording.neuropixels = options.faults;
  if (options.faults) recording.rail = Faults::rail;
  SimulatePlan plan{{.input = {.recording = recording, .frames = frames}, .range = {0, samples}},
                    options,
                    frames->simulation.units()};
  plan.as_planned = std::make_shared<SimulatePlan>(plan);
  return plan;
}

Summary simulate(const SimulatePlan& plan, const Output& output, const Observer& observer) {
  const OptionNaming naming(observer.option_name);
  const Stopwatch stopwatch;
  const auto* frames = dynamic_cast<const SimulatedFrames*>(plan.input.frames.get());
  require(frames != nullptr, "the plan has no simulation: make it with plan_simulate()");
  refuse_changes(plan.options, as_planned(plan).options);
  const io::Recording& recording = plan.recording();
  Summary summary;
  const auto& faults = frames->simulation.faults();
  // An earlier truth would pass for that of the recording which replaces its own.
  const auto truth_if = [](bool has_faults) { return OptionalFiles(has_faults ? 1 : 0, "truth/"); };
  ResultFolder folder(output, "simulate", {}, Warner(observer, summary.warnings),
                      truth_if(faults.has_value()),
                      truth_if(holds_faulty_simulation(output.folder)));
  folder.require_space(static_cast<double>(recording.samples) *
                       static_cast<double>(recording.frame_bytes()));
  write_traces(frames->simulation, plan, folder, observer);
  summary.count = write_truth(frames->simulation, recording.samples, folder, observer);
  if (faults) write_faults(frames->simulation, *faults, recording.samples, folder);
  write_text(folder / "recording.json", io::to_json(recording));
  folder.commit(observer);
  summary.seconds = stopwatch.seconds();
  return summary;
}

}  // namespace spikefront::run
