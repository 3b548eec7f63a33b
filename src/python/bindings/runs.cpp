// Runs over whole recordings. None holds the GIL while it works, since its threads may need it.

#include <chrono>
#include <thread>

#include "bindings.hpp"
#include "call.hpp"
#include "options.hpp"
#include "run/result/result_folder.hpp"
#include "steps.hpp"

namespace spikefront::python {
namespace {

using Path = std::filesystem::path;

/// Frames from a function of Python, `read(start, stop, memory)`.
class PythonFrames final : public run::FrameSource {
 public:
  PythonFrames(nb::object read, std::int64_t piece) : read_(std::move(read)), piece_(piece) {}

  void read(SampleRange frames, std::span<std::byte> out) const override {
    if (out.empty()) return;
    const nb::gil_scoped_acquire held;
    const nb::object memory = nb::steal(
        PyMemoryView_FromMemory(reinterpret_cast<char*>(out.data()), std::ssize(out), PyBUF_WRITE));
    if (!memory) throw nb::python_error();
    read_(frames.start, frames.stop, memory);
  }

  std::int64_t piece_frames() const override { return piece_; }

 private:
  nb::object read_;  ///< The `Input` that Python owns has the last reference, so the GIL is held.
  std::int64_t piece_;
};

run::Input input_from_files(const std::vector<Path>& paths, const nb::dict& options) {
  require(!paths.empty(), "recording is an empty list");
  return {.path = paths.front(),
          .open = open_options(options),
          .later_paths = {paths.begin() + 1, paths.end()}};
}

/// `name` stands for the file in messages and in the report.
run::Input input_from_frames(const std::string& name, std::string_view description, nb::object read,
                             std::int64_t piece) {
  io::Recording recording = io::recording_from_json(description, name);
  recording.file = name;
  recording.metadata_files.clear();
  return {.path = name,
          .recording = std::move(recording),
          .frames = std::make_shared<PythonFrames>(std::move(read), piece)};
}

/// Tells the package's `Listener`, if there is one, and lets Python handle its signals.
run::Observer observer_for(nb::handle listener) {
  using Clock = std::chrono::steady_clock;
  run::Observer observer;
  observer.option_name = [](std::string_view flag, std::string_view) {
    std::string name(flag.substr(2));
    std::ranges::replace(name, '-', '_');
    return '`' + name + '`';
  };
  observer.cancelled = [next = Clock::now()]() mutable {
    if (Clock::now() < next) return false;  // The GIL is slow to get while other threads run.
    const nb::gil_scoped_acquire held;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    next = Clock::now() + std::chrono::milliseconds(50);
    return false;
  };
  if (!listener) return observer;
  observer.warning = [listener](std::string_view text) {
    const nb::gil_scoped_acquire held;
    listener.attr("warn")(nb::bytes(text.data(), text.size()));
  };
  observer.progress = [listener](const run::Progress& progress) {
    const nb::gil_scoped_acquire held;
    listener.attr("show")(progress.done, progress.total, progress.sample_rate);
  };
  return observer;
}

void detect_into(const run::Input& input, const nb::dict& values, const run::Output& output,
                 nb::handle listener) {
  const run::DetectOptions options = detect_options(values);
  const run::Observer observer = observer_for(listener);
  const nb::gil_scoped_release released;
  // A card takes as long to wake as the CPU to judge the channels.
  const std::jthread waking([device = options.run.device] {
    if (device.kind != run::DeviceChoice::Kind::cpu) static_cast<void>(gpu_status(device.index));
  });
  run::detect(run::plan_detect(input, options, observer), output, observer);
}

/// Copies all of a result's files or none, by the rules that a run writes them by.
void copy_result(const Path& from, std::string_view command, const std::vector<std::string>& names,
                 const std::vector<Path>& inputs, const run::Output& output, nb::handle listener) {
  const run::Observer observer = observer_for(listener);
  const nb::gil_scoped_release released;
  run::in_callers_words(observer, [&] {
    std::vector<std::string> warnings;
    run::ResultFolder folder(output, command, inputs, {observer, warnings},
                             {.names = {names.begin(), names.end()}});
    for (const std::string& name : folder.names()) {
      run::stop_if_cancelled(observer);
      std::filesystem::copy_file(from / name, folder / name);
    }
    folder.commit(observer);
  });
}

/// What a plan has settled and fitted, as plain values.
nb::dict fit_preprocessing(const run::Input& input, const nb::dict& values, nb::handle listener) {
  const run::TracesOptions options = traces_options(values);
  const run::Observer observer = observer_for(listener);
  const run::PreprocessPlan plan = [&] {
    const nb::gil_scoped_release released;
    return run::plan_preprocess(input, options, observer);
  }();
  nb::dict fit = to_dict(plan.preprocess);
  fit["offsets"] = plan.offsets;
  fit["output_columns"] = plan.columns();
  return fit;
}

run::PreprocessPlan plan_from_fit(const run::Input& input, const nb::dict& fit) {
  run::PreprocessPlan plan;
  plan.input = input;
  plan.preprocess = steps_of(fit);
  read(fit, "offsets", plan.offsets);
  read(fit, "output_columns", plan.matrix_columns);
  return plan;
}

/// Gives the traces of a range, on the CPU.
void read_range(nb::handle caller, run::PreprocessPlan plan, std::int64_t start,
                std::int64_t stop) {
  plan.range = {start, stop};
  const run::Observer observer = observer_for({});
  with_call(caller, [&]<class Space>(const Call<Space>& call) {
    if constexpr (std::same_as<Space, Host>) {
      const auto channels = static_cast<int>(plan.columns().size());
      float* const data = call.template make<float>({plan.range.size(), channels}).data();
      const auto all = time_major<Host>(data, channels, plan.range.size()).starting_at(start);
      const auto take = [&](Traces<const float, Host> piece) {
        copy(call.context, piece, all.slice(piece.range()));
      };
      if (!plan.range.empty()) run::preprocess(call.context, plan, take, observer);
    }
  });
}

}  // namespace

void bind_runs(nb::module_& module) {
  nb::class_<run::Input>(module, "Input")
      .def_static("from_files", input_from_files)
      .def_static("from_frames", input_from_frames);
  nb::class_<run::Output>(module, "Output").def(nb::init<Path, bool, bool>());
  nb::class_<run::PreprocessPlan>(module, "Plan")
      .def_static("from_fit", plan_from_fit, nb::keep_alive<0, 1>());
  module.def("detect", detect_into)
      .def("copy_result", copy_result)
      .def("fit_preprocessing", fit_preprocessing)
      .def("read_range", read_range);
}

}  // namespace spikefront::python
