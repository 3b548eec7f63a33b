#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <new>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "run/base/budget.hpp"
#include "run/plan/planning.hpp"
#include "run/result/result_folder.hpp"
#include "run/result/run_record.hpp"
#include "run/source/frames.hpp"
#include "spikefront/core/buffer.hpp"

namespace spikefront::run {

/// Writes `run.json`, and puts the result in place. `recorded` is the length of its range, in
/// seconds.
void commit_result(ResultFolder& folder, RunRecord& record, const Summary& summary, double recorded,
                   const Observer& observer);

/// What one run of a plan needs besides its own work: the device, the threads, the length of
/// chunks, the warnings and `run.json`.
class Session {
 public:
  /// Refuses a plan that has been changed in a way that would have no effect.
  template <class AnyPlan>
  Session(std::string_view command, const AnyPlan& plan, const Observer& observer)
      : Session(command, plan, plan.options.run, observer) {
    record_["settings"].update(checked_settings(plan.options));
    refuse_changes(plan.options, as_planned(plan).options);
  }

  /// Adds to the memory that the work takes on a CPU, besides its chunks.
  void will_need(MemoryNeed need) { needs_.push_back(std::move(need)); }

  const Plan& plan() const { return plan_; }
  const RunOptions& options() const { return options_; }
  const Observer& observer() const { return observer_; }
  Warner warner() { return {observer_, warnings_}; }
  void warn(std::string_view warning) { warner()(warning); }
  void note(std::string_view text) const;
  /// Tells the observer what has been blanked, unless an earlier pass has.
  void tell_blanked(const std::string& text);
  /// Names the step, with a literal, in all progress from now on.
  void announce(std::string_view step) { step_ = step; }
  /// For a step that reads no traces. Throws if the run is cancelled.
  void report_share(double done) const;
  RunRecord& record() { return record_; }
  /// Those of the plan and the fits, which a run of any other range would give too.
  const std::vector<std::string>& lasting_warnings() const { return lasting_warnings_; }

  /// Makes all so far lasting.
  void keep_warnings() { lasting_warnings_ = warnings_; }

  /// These put what the plan has settled in place of the options that asked for it.
  void record_processing(const PreprocessOptions& processing, const ProcessingOptions& options);
  void record_time(const std::string& name, std::int64_t samples);
  void record_edits(const DetectorOptions& now, const DetectorOptions& planned);

  /// The threads that read and write, and without a GPU compute too.
  Context<Host>& cpu() { return *cpu_; }
  /// Every thread that the run may use, for work on the host that reads nothing.
  Context<Host>& all_cores();
  /// The most frames that `stream` hands over at once.
  std::int64_t chunk_frames() const { return chunk_frames_; }
  /// Within a step, memory that the GPU reads directly; empty on the CPU. Pinning is slow, so
  /// every step of a run uses this one block.
  Span<std::byte, Host> pinned() { return pinned_; }

  /// The output folder. It guards the recording and `more_inputs`, and has the optional files in
  /// `extras`.
  ResultFolder claim_folder(const Output& output,
                            std::vector<std::filesystem::path> more_inputs = {},
                            const OptionalFiles& extras = {}, const OptionalFiles& displaced = {});

  /// Finds the GPU or settles for the CPU. It can take a second, so checks of usage come first.
  void choose_device(bool prefers_cpu = false);

  /// Returns `work(context)` on the chosen device, and records its time under `name`. If the GPU
  /// runs out of memory, `work` is called again from its start: with shorter chunks, and at last
  /// on the CPU.
  template <class Work>
  auto step(std::string_view name, Work work) {
    const StepTimer timer(record_, name);
    if constexpr (has_cuda) {
      while (gpu_) {
        try {
          Context<Device> context(DeviceOptions{.device = *gpu_, .host_threads = threads_});
          pin(context);
          return work(context);
        } catch (const OutOfMemory& error) {
          if (!shorten_chunks()) leave_gpu(error);
        }
      }
    }
    try {
      return work(cpu());
    } catch (const OutOfMemory& error) {
      explain_shortage(error.what());
    } catch (const std::bad_alloc&) {
      explain_shortage("out of memory");
    }
  }

  /// The `step` that works on the noise windows.
  template <class Work>
  auto fit(Work work) {
    const auto known = std::ssize(warnings_);
    auto fitted = step("noise_s", work);
    lasting_warnings_.insert(lasting_warnings_.end(), warnings_.begin() + known, warnings_.end());
    return fitted;
  }

  /// Returns `work(context)` on the caller's context. If the GPU runs out of memory before
  /// `mark_delivered`, `work` is called again from its start, with shorter chunks.
  template <class Space, class Work>
  auto on(Context<Space>& context, Work work) {
    if constexpr (std::same_as<Space, Host>) {
      cpu_ = &context;
      choose_chunk();
      return work(context);
    } else {
      use_gpu(context.device());
      for (;;) {
        try {
          pin(context);
          return work(context);
        } catch (const OutOfMemory&) {
          if (delivered_ || !shorten_chunks()) throw;
        }
      }
    }
  }

  /// The caller's sink is about to be given something, which a retry would give it again.
  void mark_delivered() { delivered_ = true; }

  /// Calls `use` with each chunk of what the recording has of `frames`, and reports the progress.
  template <class T, class Space>
  void stream(Context<Space>& context, Frames<T> source, SampleRange frames,
              const detail::Given<std::function<void(Traces<const T, Space>)>>& use);

  Summary summary(std::int64_t count) const;

  /// Writes `run.json`, and puts the result in place.
  Summary finish(ResultFolder& folder, std::int64_t count);

 private:
  class StepTimer {
   public:
    StepTimer(RunRecord& record, std::string_view step) : record_(record), step_(step) {}
    ~StepTimer() { record_["timings"][std::string(step_)] = stopwatch_.seconds(); }

   private:
    RunRecord& record_;
    std::string_view step_;
    Stopwatch stopwatch_;
  };

  Session(std::string_view command, const Plan& plan, const RunOptions& options,
          const Observer& observer);

  void use_gpu(int gpu);
  void use_cpu(const std::string& reason);
  void choose_chunk();
  void pin(Context<Device>& context);
  bool shorten_chunks();
  void leave_gpu(const OutOfMemory& error);
  std::vector<MemoryNeed> needs_with_chunks() const;
  [[noreturn]] void explain_shortage(std::string_view failure) const;

  OptionNaming naming_;
  Stopwatch stopwatch_;
  const Plan& plan_;
  const RunOptions& options_;
  const Observer& observer_;
  std::vector<MemoryNeed> needs_;
  int threads_;
  std::optional<Context<Host>> own_cpu_;
  std::optional<Context<Host>> all_cores_;
  Context<Host>* cpu_ = nullptr;
  std::optional<int> gpu_;
  Buffer<std::byte, Host> pinned_;
  std::int64_t chunk_frames_ = 1;
  bool delivered_ = false;
  bool has_told_blanked_ = false;
  std::string_view step_;
  RunRecord record_;
  std::vector<std::string> warnings_;
  std::vector<std::string> lasting_warnings_;
};

}  // namespace spikefront::run
