// Only compiled, by warnings.sh.

#include "spikefront/run/detect.hpp"
#include "spikefront/spikefront.hpp"

using namespace spikefront;
using Floats = std::vector<float>;

template <class... T>
void use(const T&...);

// A view of a temporary does not compile.
template <class Owner>
concept Lends = requires { *std::declval<Owner>().data(); } || requires {
  std::declval<Owner>().span();
} || requires { std::declval<Owner>().ref(); };
template <class... Owner>
constexpr bool lend_only_when_named = ((Lends<Owner&> && !Lends<Owner>) && ...);
static_assert(lend_only_when_named<Buffer<float, Host>, PeakList<float, Host>, Neighbours<Host>>);
static_assert(!std::convertible_to<Buffer<float, Host>, Span<const float, Host>>);
static_assert(!std::convertible_to<PeakList<float, Host>, ListRef<float, Host>>);

void discarded_results(Context<Host>& cpu, Traces<float, Host> x, const Floats& heights) {
  find_peaks(cpu, x, heights);  // Warns.
  upload(cpu, heights);         // Warns.
  download(cpu, x);             // Warns.
  x.starting_at(5);             // Warns.
}

void discarded_parts_of_streams(Context<Host>& cpu, Traces<float, Host> x,
                                Detector<float, Host>& detector,
                                Preprocessor<float, Host>& preprocessor,
                                EventTracker<float, Host>& tracker) {
  detector.push(cpu, x);      // Warns.
  detector.finish(cpu);       // Warns.
  preprocessor.push(cpu, x);  // Warns.
  preprocessor.finish(cpu);   // Warns.
  tracker.push(cpu, x);       // Warns.
  tracker.finish();           // Warns.
}

void temporaries_that_are_safe(Context<Host>& cpu, Traces<float, Host> x, const Floats& heights,
                               Templates<Host>& templates) {
  const ConvertOptions<float, Host> options{.gains = upload(cpu, heights), .offsets = Floats(4)};
  convert(cpu, x, x, {.gains = upload(cpu, heights)});
  const auto peaks = download(cpu, find_peaks(cpu, x, upload(cpu, heights)));
  templates.add(cpu, x, find_peaks(cpu, x, Floats(4)), upload(cpu, std::vector<std::int32_t>(9)));
  const auto mean = templates.state(cpu).mean(0);
  const Span<const float, Host> view_of_a_view = std::span(heights);
  for (const Peak<float> peak : find_peaks(cpu, x, heights)) use(peak);
  use(options, peaks, mean, view_of_a_view);
}

void options_with_fields_left_out() {
  constexpr DedupOptions<float, Host> constant{.window = 10};
  use(constant, HostOptions{.threads = 1}, DeviceOptions{.device = 0},
      TuningOptions{.use_cache = false}, TuneRequest{.channels = 4},
      ConvertOptions<float, Host>{.gains = {}}, PeakOptions<Host>{.polarity = Polarity::both},
      CrossingOptions<float, Host>{.direction = Direction::falling},
      ReferenceOptions<float, Host>{.method = Reference::mean}, TemplateOptions{.before = 1});
  use(FilterOptions<float, Host>{.gains = {}}, PreprocessOptions{.causal = true},
      DetectorOptions{.window = 3}, EventOptions{.refractory = 1}, Source<float>{.columns = 1},
      run::DetectOptions{.run = {.threads = 1}}, run::Observer{.note = {}}, run::Input{"path"},
      run::Output{"folder"});
}
