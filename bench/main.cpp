#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <exception>
#include <filesystem>
#include <string>
#include <vector>

#include "harness.hpp"
#include "match.hpp"
#include "operations.hpp"
#include "spikes.hpp"
#include "tune.hpp"

namespace spikefront::bench {
namespace {

constexpr int wrong_usage = 2;

void add_benchmark_flags(CLI::App& app) {
  app.add_option("--threads", settings().threads, "CPU threads; 0 means all cores")
      ->check(CLI::Range(0, 4096));
  app.add_option("--samples", settings().samples, "Length of the buffer of 384 channels")
      ->check(CLI::Range(1000, 100000000));
  app.add_flag("!--no-cache", settings().use_cache, "Run the built-in defaults, not tuned choices");
  app.add_option("--answers", settings().answers, "Save inputs and results as .npy in this folder")
      ->type_name("DIR");
  app.allow_extras();
  app.footer(
      "Google Benchmark's flags work too, such as --benchmark_list_tests and\n"
      "--benchmark_format=json. The sizes and scaling cases run only under a filter.\n\n"
      "Examples:\n"
      "  spikefront-bench --benchmark_filter=cuda/median\n"
      "  spikefront-bench --benchmark_filter=cuda/sizes\n"
      "  spikefront-bench tune --channels 64");
}

CLI::App* add_tune_command(CLI::App& app, TuneCommand& command) {
  CLI::App* tune = app.add_subcommand("tune", "Find and store the fastest choices for a size");
  tune->allow_extras(false);
  tune->footer("Example:\n  spikefront-bench tune --channels 64 --samples 30000");
  tune->add_option("--channels", command.channels, "Channels of a buffer")
      ->check(CLI::Range(1, max_channels));
  tune->add_option("--samples", command.samples, "Samples of a buffer, or of several")
      ->check(CLI::Range(std::int64_t{1}, std::int64_t{1} << 40));
  tune->add_option("--device", command.device, "auto, cpu, cuda or cuda:N");
  tune->add_option("--threads", settings().threads, "CPU threads; 0 means all cores")
      ->check(CLI::Range(0, 4096));
  tune->add_option("--seconds", command.seconds, "Time budget")->check(CLI::Range(0.0, 86400.0));
  tune->add_flag("--double", command.in_double, "Tune for double, not float");
  tune->add_flag("--all", command.all_candidates, "Print the time of every candidate");
  auto* list = tune->add_flag("--list", command.list, "Print the stored choices, and tune nothing");
  tune->add_flag("--clear", command.clear, "Remove the stored choices, and tune nothing")
      ->excludes(list);
  return tune;
}

int run_benchmarks(char* program, std::vector<std::string> flags) {
  flags.insert(flags.begin(), "--benchmark_filter=-/(sizes|scaling)/");  // A later one wins.
  std::vector<char*> arguments{program};
  for (std::string& flag : flags) arguments.push_back(flag.data());
  auto count = static_cast<int>(arguments.size());
  benchmark::Initialize(&count, arguments.data());
  if (benchmark::ReportUnrecognizedArguments(count, arguments.data())) return wrong_usage;

  if (!settings().answers.empty()) std::filesystem::create_directories(settings().answers);
  const Context<Host> cpu(host_options());
  benchmark::AddCustomContext("spikefront", SPIKEFRONT_VERSION);
  benchmark::AddCustomContext("cpu", cpu.name());
  benchmark::AddCustomContext("threads", std::to_string(cpu.threads()));
  benchmark::AddCustomContext("gpu", gpu_status().description);
  register_operations();
  register_spikes();
  register_matching();
  const bool matched = benchmark::RunSpecifiedBenchmarks() != 0;
  release_operations();
  benchmark::Shutdown();
  if (!matched) return wrong_usage;
  return settings().failed ? 1 : 0;
}

int run_program(int argc, char** argv) {
  CLI::App app("Times spikefront's operations beside a copy or one read of the same buffer.",
               "spikefront-bench");
  app.option_defaults()->always_capture_default();
  app.set_version_flag("--version", SPIKEFRONT_VERSION);
  add_benchmark_flags(app);
  TuneCommand command;
  const CLI::App* const tune = add_tune_command(app, command);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : wrong_usage;
  }
  if (!tune->parsed()) return run_benchmarks(argv[0], app.remaining());
  run(command);
  return 0;
}

}  // namespace
}  // namespace spikefront::bench

int main(int argc, char** argv) {
  try {
    return spikefront::bench::run_program(argc, argv);
  } catch (const std::exception& error) {
    fmt::print(stderr, "spikefront-bench: {}\n", error.what());
    const bool usage = dynamic_cast<const std::invalid_argument*>(&error) != nullptr;
    return usage ? spikefront::bench::wrong_usage : 1;
  }
}
