#include "runs.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <ostream>

#include "shift_stage.hpp"
#include "spikefront/blanking.hpp"
#include "spikefront/detail/hum.hpp"
#include "spikefront/fir.hpp"
#include "spikefront/stream/detector.hpp"
#include "spikefront/stream/preprocessor.hpp"
#include "spikefront/stream/templates.hpp"
#include "support/cleaning.hpp"
#include "support/filter.hpp"
#include "support/interference.hpp"

namespace spikefront::test {
namespace {

/// Returns `body(In{})`.
template <class Body>
auto with_type(Input input, Body body) {
  if (input == Input::int16) return body(std::int16_t{});
  return input == Input::float32 ? body(float{}) : body(double{});
}

/// Calls `push(chunk, the sample after it)` for what `x` has of `range`. Each chunk has memory of
/// its own, between guards, which is gone after the push. The stream numbers `x` from `origin`.
template <class In, class Space, class Push>
void feed(Context<Space>& context, Excerpt x, SampleRange range, const Feeding& feeding, Push push,
          std::int64_t origin = 0) {
  ASSERT_GE(range.start, x.start);
  range.stop = std::min(range.stop, x.start + x.signals->samples);
  Context<Host> host({.threads = 1, .tuning = {.use_cache = false}});
  for (std::size_t i = 0; !range.empty(); ++i) {
    const std::int64_t stop = range.clamp(range.start + feeding.sizes[i % feeding.sizes.size()]);
    const Signals chunk = x.signals->slice(range.start - x.start, stop - x.start);
    const std::int64_t number = origin + range.start;
    if (feeding.from_host) {
      push(Placed<In, Host>(host, chunk, feeding.placement).view().starting_at(number), stop);
    } else {
      push(Placed<In, Space>(context, chunk, feeding.placement).view().starting_at(number), stop);
    }
    range.start = stop;
  }
}

/// Appends the values, sample by sample.
template <class T, class Space>
void append(Context<Space>& context, Traces<const T, Space> traces, std::vector<double>& values) {
  std::vector<T> fetched(traces.samples * traces.channels);
  copy(context, traces, time_major<Host>(fetched.data(), traces.channels, traces.samples));
  context.wait();
  values.insert(values.end(), fetched.begin(), fetched.end());
}

template <class In, class Space>
Preprocessed run_preprocessor(Context<Space>& context, Excerpt x, const Feeding& feeding,
                              const PreprocessOptions& options, SampleRange range) {
  Preprocessor<In, Space> stream(context, x.signals->channels, feeding.max_chunk(), options, range);
  std::vector<double> values;
  Marks marks;
  std::optional<SampleRange> all;
  const auto take = [&](auto traces) {
    EXPECT_LE(traces.samples, stream.max_output());
    if (traces.samples == 0) return;
    if (!all) all = {traces.first_sample, traces.first_sample};
    EXPECT_EQ(traces.first_sample, std::exchange(all->stop, traces.range().stop));
    append(context, traces, values);
    marks.resize(all->size());
    for (const auto& [stretch, causes] : blanked_stretches(context, stream.blanked())) {
      std::fill_n(marks.begin() + (stretch.start - all->start), stretch.size(), causes);
    }
  };
  feed<In>(context, x, stream.input_range(), feeding, [&](auto chunk, std::int64_t stop) {
    take(stream.push(context, chunk));
    const SampleRange due = SampleRange{0, stop - stream.latency()}.within(range);
    EXPECT_GE(std::ssize(values), due.size() * stream.channels());
  });
  take(stream.finish(context));

  Signals traces(stream.channels(), std::ssize(values) / stream.channels());
  for (std::int64_t i = 0; i < std::ssize(values); ++i) {
    traces(static_cast<int>(i % traces.channels), i / traces.channels) = values[i];
  }
  return {all.value_or(SampleRange{0, 0}), traces, marks};
}

template <class In, class Space>
Detected run_detector(Context<Space>& context, Excerpt x, const Feeding& feeding,
                      const DetectorCall& call) {
  Detector<In, Space> detector(
      context, x.signals->channels, feeding.max_chunk(), cast<Computed<In>>(call.heights),
      call.options, shift_stages<Computed<In>>(context, x.signals->channels, call.shifts));
  Detected detected;
  std::int64_t pushed = 0;
  const auto take = [&](auto found) {
    const Hits spikes = hits_of(download(context, found.spikes));
    EXPECT_EQ(found.spikes.capacity, call.options.live ? detector.capacity() : std::ssize(spikes));
    if (spikes.empty()) return;
    EXPECT_GE(spikes.front().sample + detector.latency(), pushed) << "a spike came late";
    std::vector<double> values;
    append(context, found.traces, values);
    const auto traces = time_major<Host>(values.data(), detector.channels(), found.traces.samples)
                            .starting_at(found.traces.first_sample);
    const SampleRange held{traces.first_sample, traces.range().stop - 1};
    for (const Hit& spike : spikes) {
      detected.spikes.push_back(spike);
      for (int k = -call.options.margins().before; k < call.options.margins().after; ++k) {
        detected.waveforms.push_back(traces(spike.channel, held.clamp(spike.sample + k)));
      }
    }
  };
  feed<In>(context, x, detector.input_range(), feeding, [&](auto chunk, std::int64_t stop) {
    take(detector.push(context, chunk));
    pushed = stop;
  });
  take(detector.finish(context));
  return detected;
}

template <class In, class Space>
std::vector<Event<double>> run_tracker(Context<Space>& context, const Signals& x,
                                       const Feeding& feeding, const std::vector<double>& levels,
                                       const EventOptions& options) {
  EventTracker<In, Space> tracker(context, x.channels, levels, options);
  std::vector<Event<double>> events;
  const auto take = [&](const auto& event) {
    events.push_back(
        {event.onset, event.offset, event.channel, event.peak, event.value, event.direction});
  };
  feed<In>(
      context, x, {0, x.samples}, feeding,
      [&](auto chunk, std::int64_t stop) {
        for (const auto& event : tracker.push(context, chunk)) {
          EXPECT_GE(event.offset - options.first_sample, stop - chunk.samples)
              << "an event came late";
          take(event);
        }
      },
      options.first_sample);
  for (const auto& event : tracker.finish()) take(event);
  return events;
}

template <class T, class Space>
Accumulated run_templates(Context<Space>& context, const Signals& x, const Feeding& feeding,
                          const GivenSpikes& spikes, const oracle::Templates& shape) {
  const TemplateOptions options{shape.before, shape.width,
                                shape.skip_edges ? Edges::skip : Edges::repeat};
  TemplateStream<T, Space> stream(context,
                                  {context, x.channels, channel_rows(shape.unit_channels), options},
                                  spikes.first_sample);
  std::int64_t announced = 0;
  const auto announce_before = [&](std::int64_t sample) {
    const auto end = std::lower_bound(spikes.samples.begin(), spikes.samples.end(), sample);
    const std::int64_t count = end - spikes.samples.begin() - announced;
    stream.expect({spikes.samples.data() + announced, count},
                  {spikes.labels.data() + announced, count});
    announced += count;
  };
  feed<T>(
      context, x, {0, x.samples}, feeding,
      [&](auto chunk, std::int64_t stop) {
        announce_before(spikes.all_at_once ? INT64_MAX : spikes.first_sample + stop);
        stream.push(context, chunk);
      },
      spikes.first_sample);
  announce_before(INT64_MAX);
  stream.finish(context);
  const TemplateState<> state = stream.templates().state(context);
  return {state.counts, state.means, state.m2, state.skips.spikes};
}

template <class In, class Space>
Estimated run_estimate(Context<Space>& context, const Signals& x, double rate,
                       const PreprocessOptions& options, std::int64_t max_chunk) {
  Estimated result;
  std::vector<In> values;
  const auto read = [&](SampleRange range) {
    result.reads.push_back(range);
    values = cast<In>(x.slice(range.start, range.stop).values);
    return channel_major<Host>(values.data(), x.channels, range.size());
  };
  const auto estimate =
      estimate_noise(context, Source<In>{x.channels, x.samples, rate, read, max_chunk}, options);
  result.estimate = {cast<double>(estimate.noise), estimate.states};
  return result;
}

/// All blocks in one go, which the oracle is near to.
template <class T>
Signals whole_without_hum(const Signals& x, const Hum& hum, const Marks& marks, bool causal) {
  auto host = make_context<Host>();
  const Placed<T, Host> traces(host, x);
  const detail::HumRule<T, Host> rule(host, hum);
  const SampleRange samples = rule.support({0, x.samples});
  std::vector<T> pilot(detail::circular_size(samples.size()));
  std::vector<detail::HumBlock> blocks(pilot.size());
  const auto track =
      rule.track_in({pilot.data(), std::ssize(pilot)}, {blocks.data(), std::ssize(blocks)}, causal);
  const auto mask = time_major<Host>(marks.data(), 1, x.samples);
  rule.project(host, traces.view(), mask, samples, track);
  rule.match(host, samples, track);
  rule.subtract(host, traces.view(), traces.view(), mask, track);
  const Signals expected = oracle::without_hum(x, hum, marks, causal);
  Signals y = traces.read();
  EXPECT_TRUE(std::ranges::equal(y.values, expected.values,
                                 [](double a, double b) { return std::abs(a - b) < 0.01; }));
  return y;
}

Hum hum_of_full_cleaning(int channels) {
  Random random(7);
  return random_hum(random, channels, 4000);
}

}  // namespace

std::int64_t Feeding::max_chunk() const { return *std::max_element(sizes.begin(), sizes.end()); }

std::ostream& operator<<(std::ostream& out, const Feeding& feeding) {
  return out << "chunks of " << testing::PrintToString(feeding.sizes) << ", type "
             << static_cast<int>(feeding.input) << (feeding.from_host ? ", from the host, " : ", ")
             << feeding.placement;
}

Feeding StreamTest::chunks_of(std::int64_t size) {
  return {{size}, precision().single ? Input::float32 : Input::float64};
}

std::vector<Feeding> StreamTest::feedings(std::int64_t samples) {
  // On a long recording, tiny chunks come in bursts, so that there are not too many.
  std::vector<std::int64_t> tiny{1};
  if (samples > 500) tiny = {1, 1, 0, 1, 2, 1, 3, samples / 17};
  std::vector<Feeding> all{{{samples + 1}}, {tiny}};
  for (const std::int64_t longest : {samples / 40, samples / 6, samples}) {
    std::vector<std::int64_t> sizes{random.integer(1, longest + 1), 0};
    while (sizes.size() < 12) sizes.push_back(random.integer(0, longest + 1));
    all.push_back({sizes});
  }
  for (Feeding& feeding : all) {
    feeding.input = precision().single && random.chance(0.6) ? Input::int16 : chunks_of(1).input;
    feeding.placement = placements()[random.index(std::ssize(placements()))];
    feeding.from_host = random.chance(0.6);
  }
  return all;
}

Marks StreamTest::marks_whole(const Signals& x, const PreprocessOptions& options) {
  return whole(x, options).marks;
}

Signals StreamTest::preprocessed_whole(const Signals& x, const PreprocessOptions& options) {
  return whole(x, options).traces;
}

Preprocessed StreamTest::whole(const Signals& x, const PreprocessOptions& options) {
  Marks marks(x.samples);
  if (std::optional<Blanking> blanking = options.blanking) {
    if (blanking->columns.empty()) blanking->columns = options.columns;
    marks = oracle::blank_marks(x, *blanking, options.causal);
  }
  Signals y(options.columns.empty() ? x.channels : static_cast<int>(options.columns.size()),
            x.samples);
  if (options.band) {
    auto host = make_context<Host>();
    Band band = *options.band;
    band.gentle = band.gentle.value_or(options.causal);
    y = run_filter(host, options.blanking ? oracle::bridged(x, marks) : x,
                   {.pass = options.causal ? Pass::causal : Pass::zero_phase,
                    .band = band,
                    .precision = precision(),
                    .columns = options.columns,
                    .gains = options.gains});
  } else {
    for (int c = 0; c < y.channels; ++c) {
      const int column = options.columns.empty() ? c : options.columns[c];
      const double gain = options.gains.empty() ? 1 : precision()(options.gains[c]);
      for (std::int64_t t = 0; t < x.samples; ++t) y(c, t) = precision()(x(column, t) * gain);
    }
  }
  if (options.hum) {
    y = (precision().single ? whole_without_hum<float>
                            : whole_without_hum<double>)(y, *options.hum, marks, options.causal);
  }
  if (!options.delays.empty()) y = oracle::fir(y, delay_taps(options.delays), precision());
  const Signals unreferenced = y;
  const bool by_mean = options.reference == Reference::mean;
  if (options.rings.size() > 0) {
    oracle::Rows rings;
    for (int c = 0; c < y.channels; ++c)
      rings.emplace_back(options.rings[c].begin(), options.rings[c].end());
    y = (by_mean ? oracle::subtract_ring_means : oracle::subtract_ring_medians)(y, rings,
                                                                                precision());
  } else if (options.reference) {
    y = (by_mean ? oracle::subtract_mean : oracle::subtract_median)(y, precision(), options.groups)
            .traces;
  }
  if (options.artefacts)
    marks = oracle::with_artefacts(marks, unreferenced, y, *options.artefacts, options.causal);
  if (!options.matrix.empty()) y = oracle::multiply(options.matrix, y, precision());
  if (!options.drift.empty()) y = oracle::correct_drift(options.drift, y, 0, precision());
  return {{0, x.samples}, oracle::zeroed(y, marks), marks};
}

Preprocessed StreamTest::preprocess(Excerpt x, const Feeding& feeding,
                                    const PreprocessOptions& options, SampleRange range) {
  return on_back_end([&](auto& context) {
    return with_type(feeding.input, [&]<class In>(In) {
      return run_preprocessor<In>(context, x, feeding, options, range);
    });
  });
}

Detected StreamTest::detect(Excerpt x, const Feeding& feeding, const DetectorCall& call) {
  return on_back_end([&](auto& context) {
    return with_type(feeding.input,
                     [&]<class In>(In) { return run_detector<In>(context, x, feeding, call); });
  });
}

std::vector<Event<double>> StreamTest::track(const Signals& x, const Feeding& feeding,
                                             const std::vector<double>& levels,
                                             const EventOptions& options) {
  return on_back_end([&](auto& context) {
    return with_type(feeding.input, [&]<class In>(In) {
      return run_tracker<In>(context, x, feeding, levels, options);
    });
  });
}

Accumulated StreamTest::accumulate(const Signals& x, const Feeding& feeding,
                                   const GivenSpikes& spikes, const oracle::Templates& shape) {
  return on_target([&]<class T>(auto& context, T) {
    return run_templates<T>(context, x, feeding, spikes, shape);
  });
}

Estimated StreamTest::estimate(const Signals& x, double rate, const PreprocessOptions& options,
                               std::int64_t max_chunk) {
  return on_target([&]<class T>(auto& context, T) {
    using In = std::conditional_t<std::same_as<T, float>, std::int16_t, double>;
    return run_estimate<In>(context, x, rate, options, max_chunk);
  });
}

PreprocessOptions usual_preprocessing() {
  return {.band = Band{30000}, .reference = Reference::median};
}

PreprocessOptions cleaning(int channels) {
  PreprocessOptions options = usual_preprocessing();
  options.blanking = Blanking{.rail = test_rail,
                              .excluded = {{950, 1010}, {7100, 7169}},
                              .joins = {1010, 2048, 3333, 6000},
                              .steps = std::vector<double>(channels, 1)};
  for (int c = 0; c < channels; ++c) options.delays.push_back(c % 12 / 13.0);
  return options;
}

PreprocessOptions full_cleaning(int channels) {
  PreprocessOptions options = cleaning(channels);
  options.band = Band{4000, 100, 1500};
  options.blanking = Blanking{.rail = test_rail,
                              .margin = 4,
                              .joins = {1010, 3333},
                              .still = 40,
                              .steps = std::vector<double>(channels, 1)};
  options.hum = hum_of_full_cleaning(channels);
  options.artefacts = artefacts_in_line(channels, 12);
  std::vector<Site> sites(channels);
  for (int c = 0; c < channels; ++c) sites[c].y = 30 * c;
  options.drift = {sites, {{0, {{0, 1.5}, {0, 200}, {-11.3, -7.1, 20.9, 33.7}}}}, 4000};
  return options;
}

Signals recording_for_full_cleaning(Random& random, int channels, std::int64_t samples) {
  Signals x = faulty_recording(random, channels, samples);
  Signals more = humming(random, hum_of_full_cleaning(channels), samples);
  add_artefacts(random, more);
  const Marks faults = oracle::blank_marks(
      x, {.rail = test_rail, .margin = 0, .still = 40, .steps = std::vector<double>(channels, 1)});
  for (double& value : more.values) value = std::round(value);
  return x + oracle::zeroed(more, faults);
}

}  // namespace spikefront::test
