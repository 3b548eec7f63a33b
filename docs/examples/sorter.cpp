// The front end of a small spike sorter: it takes a recording of any length to batches of spikes,
// on the card if there is one, and keeps a template for each channel's spikes.

#include <fmt/core.h>

#include <exception>
#include <spikefront/run/detect.hpp>

namespace sf = spikefront;

namespace {

void warn(std::string_view text) { fmt::print(stderr, "warning: {}\n", text); }

void show(const sf::run::DetectPlan& plan, const sf::TemplateState<>& templates) {
  std::int64_t total = 0;
  for (int unit = 0; unit < templates.units(); ++unit) {
    if (templates.counts[unit] == 0) continue;
    fmt::print("column {:>4}: {:>6} spikes, trough {:.1f}\n", plan.columns()[unit],
               templates.counts[unit], templates.mean(unit).minCoeff());
    total += templates.counts[unit];
  }
  fmt::print("{} spikes\n", total);
}

void sort(const char* path) {
  const auto plan = sf::run::plan_detect({path}, {}, {.warning = warn});
  sf::run::with_context(plan.options.run.device, [&](auto& context) {
    sf::Templates templates(context, plan.channels(), plan.detector.neighbours, plan.span());
    const auto cluster = [&](const auto& batch) {  // Yours goes here. Each channel is a unit.
      batch.add_to(context, templates, {batch.spikes.channels, batch.spikes.capacity});
    };
    sf::run::detect(context, plan, cluster, {.warning = warn});
    show(plan, templates.state(context));
  });
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) {
    fmt::print(stderr, "Usage: sorter RECORDING\n");
    return 2;
  }
  sort(argv[1]);
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "sorter: {}\n", error.what());
  return 1;
}
