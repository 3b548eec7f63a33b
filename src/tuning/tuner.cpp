// Where a context's choices come from: what it has settled, else the cache, else the default.

#include "spikefront/tuning.hpp"

#include <algorithm>
#include <map>
#include <optional>

#include "tuning/cache.hpp"
#include "tuning/trial.hpp"
#include "tuning/tuner.hpp"

namespace spikefront {
namespace detail {
namespace {

/// A budget as the clock counts it, which `milliseconds::max()` would overflow.
Clock::duration limited(std::chrono::milliseconds budget) {
  return std::clamp<std::chrono::milliseconds>(budget, {}, std::chrono::days(1));
}

}  // namespace

class Tuner {
 public:
  explicit Tuner(const TuningOptions& options)
      : options(options), first_use_budget(limited(options.budget)) {}

  TuningOptions options;
  Clock::duration first_use_budget;
  std::map<const TuningTable*, Variant> forced;
  std::map<SizeClass, Variant> settled;
  std::optional<CacheEntries> cache;  ///< Read when first needed.
};

namespace {

std::string device_key(const Context<Host>& context) {
  return as_device_key(text("{} threads of {}", context.threads(), context.name()));
}

bool may_wait(Context<Host>& /*context*/) { return true; }

#if SPIKEFRONT_HAS_CUDA
std::string device_key(const Context<Device>& context) { return as_device_key(context.name()); }

bool may_wait(Context<Device>& context) { return !is_capturing(context); }
#endif

/// The cache's choice, if it is one that the back end offers.
template <class Space>
std::optional<Variant> cached_variant(Context<Space>& context, const Problem& problem) {
  Tuner& tuner = *context.resources().tuner;
  if (!tuner.options.use_cache) return std::nullopt;
  if (!tuner.cache) tuner.cache = read_cache(tuning_cache_file(tuner.options));
  if (tuner.cache->empty()) return std::nullopt;
  const auto entry = tuner.cache->find({kernel_version, device_key(context), class_of(problem)});
  if (entry == tuner.cache->end()) return std::nullopt;
  const std::vector<Variant> offered = variants_of(problem);
  if (std::find(offered.begin(), offered.end(), entry->second) == offered.end()) {
    return std::nullopt;
  }
  return entry->second;
}

template <class Space>
bool store(Context<Space>& context, const std::map<SizeClass, Variant>& winners) {
  Tuner& tuner = *context.resources().tuner;
  CacheEntries entries;
  for (const auto& [size, variant] : winners) {
    tuner.settled[size] = variant;
    entries[{kernel_version, device_key(context), size}] = variant;
  }
  return tuner.options.use_cache && !entries.empty() &&
         update_cache(tuning_cache_file(tuner.options), entries);
}

template <class T, class Space>
std::optional<RaceResult> compare_alone(Context<Space>& context, const Problem& problem,
                                        const std::vector<Variant>& variants,
                                        Clock::time_point deadline) {
  try {
    Trials<T, Space> trials(context, problem.layout, problem.channels, problem.samples);
    return trials.compare(problem, variants, deadline, deadline);
  } catch (const OutOfMemory&) {
    return std::nullopt;  // The caller's own call may still fit.
  }
}

template <class Space>
Variant tune_on_first_use(Context<Space>& context, const Problem& problem) {
  const std::vector<Variant> variants = variants_of(problem);
  if (variants.size() < 2) return {};
  context.wait();
  Clock::duration& budget = context.resources().tuner->first_use_budget;
  const auto deadline = Clock::now() + budget;
  const auto result = problem.value_bytes == sizeof(float)
                          ? compare_alone<float>(context, problem, variants, deadline)
                          : compare_alone<double>(context, problem, variants, deadline);
  budget = deadline - Clock::now();
  if (!result) return {};
  store(context, {{class_of(problem), variants[result->winner]}});
  return variants[result->winner];
}

std::string describe(const Variant& variant) {
  std::string description;
  for (const auto& [name, value] :
       {std::pair{"threads", variant.threads}, {"work", variant.work}, {"tile", variant.tile}}) {
    if (value != 0) description += text("{}{}={}", description.empty() ? "" : " ", name, value);
  }
  return description.empty() ? "default" : description;
}

/// The problems of a request that have a choice to make, each class once, by layout.
template <class T, class Space>
std::vector<Problem> problems_of(const TuneRequest& request) {
  std::vector<Problem> problems;
  for (const Layout layout : request.layouts) {
    const Traces<T, Space> shape{nullptr, request.channels, request.samples, 0, layout};
    for (const auto& operation : Trials<T, Space>::operations()) {
      const Problem problem = problem_of(*operation.table, shape);
      const bool listed = std::any_of(problems.begin(), problems.end(), [&](const Problem& other) {
        return class_of(other) == class_of(problem);
      });
      const bool takes_type = std::same_as<T, float> || operation.table != &TuningOf<Space>::match;
      if (!listed && takes_type && variants_of(problem).size() > 1) problems.push_back(problem);
    }
  }
  return problems;
}

}  // namespace

std::shared_ptr<Tuner> make_tuner(const TuningOptions& options) {
  return std::make_shared<Tuner>(options);
}

void force_variant(Tuner& tuner, const TuningTable& table, std::optional<Variant> variant) {
  if (variant) {
    tuner.forced[&table] = *variant;
  } else {
    tuner.forced.erase(&table);
  }
}

template <class Space>
Variant choose_variant(Context<Space>& context, const Problem& problem) {
  Tuner& tuner = *context.resources().tuner;
  if (const auto forced = tuner.forced.find(problem.table); forced != tuner.forced.end()) {
    return forced->second;
  }
  const SizeClass size = class_of(problem);
  if (const auto known = tuner.settled.find(size); known != tuner.settled.end()) {
    return known->second;
  }
  std::optional<Variant> variant = cached_variant(context, problem);
  if (!variant && tuner.options.on_first_use && tuner.first_use_budget > Clock::duration::zero() &&
      may_wait(context)) {
    variant = tune_on_first_use(context, problem);
  }
  return tuner.settled[size] = variant.value_or(Variant{});
}

}  // namespace detail

template <Real T, class Space>
TuneReport tune(Context<Space>& context, const TuneRequest& request) {
  using detail::Clock;
  constexpr std::int64_t most_samples = std::int64_t{1} << 46;
  detail::check_channels("channels", request.channels);
  detail::require(request.samples >= 1 && request.samples <= most_samples,
                  "samples is {}, but must be 1 to {}", request.samples, most_samples);
  detail::require(request.budget.count() >= 0, "budget is {} ms, but must not be negative",
                  request.budget.count());
  detail::require(detail::may_wait(context), "the context's stream is being captured");
  context.wait();

  const auto deadline = Clock::now() + detail::limited(request.budget);
  const std::vector<detail::Problem> problems = detail::problems_of<T, Space>(request);
  TuneReport report;
  std::map<detail::SizeClass, detail::Variant> winners;
  std::optional<detail::Trials<T, Space>> trials;
  for (std::size_t i = 0; i < problems.size(); ++i) {
    const detail::Problem& problem = problems[i];
    TunedOperation& tuned = report.operations.emplace_back();
    tuned.operation = problem.table->operation;
    tuned.layout = problem.layout;
    if (Clock::now() >= deadline) continue;
    if (i == 0 || problem.layout != problems[i - 1].layout) {
      trials.emplace(context, problem.layout, request.channels, request.samples);
    }
    const auto variants = detail::variants_of(problem);
    const auto share = (deadline - Clock::now()) / static_cast<int>(problems.size() - i);
    const auto result = trials->compare(problem, variants, Clock::now() + share, deadline);
    if (!result) continue;
    for (std::size_t k = 0; k < variants.size(); ++k) {
      tuned.candidates.push_back({detail::describe(variants[k]), result->seconds[k]});
    }
    tuned.chosen = result->winner;
    winners[detail::class_of(problem)] = variants[result->winner];
  }
  report.stored = detail::store(context, winners);
  return report;
}

template detail::Variant detail::choose_variant(Context<Host>&, const Problem&);
template TuneReport tune<float>(Context<Host>&, const TuneRequest&);
template TuneReport tune<double>(Context<Host>&, const TuneRequest&);
#if SPIKEFRONT_HAS_CUDA
template detail::Variant detail::choose_variant(Context<Device>&, const Problem&);
template TuneReport tune<float>(Context<Device>&, const TuneRequest&);
template TuneReport tune<double>(Context<Device>&, const TuneRequest&);
#endif

}  // namespace spikefront
