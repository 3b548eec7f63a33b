#pragma once

// What `spikefront detect` does to a chunk, as the public calls that its stream makes.

#include <cstdint>
#include <optional>
#include <vector>

#include "case.hpp"
#include "spikefront/blanking.hpp"
#include "spikefront/dedup.hpp"
#include "spikefront/detail/stream.hpp"
#include "spikefront/features.hpp"
#include "spikefront/filter.hpp"
#include "spikefront/fir.hpp"
#include "spikefront/matrix.hpp"
#include "spikefront/peaks.hpp"
#include "spikefront/positions.hpp"
#include "spikefront/stream/whitening.hpp"
#include "spikefront/templates.hpp"

namespace spikefront::bench {

/// It looks for saturation and gaps, and 10 ms of each second are excluded.
inline PreprocessOptions cleaning_options(const Shape& shape) {
  Blanking blanking{.rail = 512};
  for (std::int64_t start = 15000; start < shape.samples; start += 30000) {
    blanking.excluded.push_back({start, start + 300});
  }
  return {.band = Band{30000},
          .reference = Reference::median,
          .blanking = blanking,
          .delays = multiplexer_delays(shape.channels)};
}

/// Blanking, filter, phase shift, median and the search for artefacts.
template <class Space>
class Cleaner {
 public:
  Cleaner(Context<Space>& context, const Shape& shape, const PreprocessOptions& options)
      : finder_(context, shape.channels, *options.blanking),
        band_pass_(*options.band),
        shift_(context, delay_taps(options.delays)),
        artefacts_(context, artefacts_for(shape.channels, 10)),
        marks_(context, shape.samples),
        shifted_(context, shape) {}

  void apply(Context<Space>& context, Traces<const std::int16_t, Space> counts,
             Traces<float, Space> traces) {
    const auto mask = time_major<Space>(marks_.data(), 1, marks_.size());
    finder_.find(context, counts, mask);
    filter_zero_phase(context, counts, band_pass_, traces, {.blanked = mask});
    shift_.apply(context, traces, shifted_.view());
    subtract_reference(context, shifted_.view(), traces);
    artefacts_.add_to(context, shifted_.view(), traces, mask);
    blank(context, traces, mask);
  }

 private:
  BlankFinder<std::int16_t, Space> finder_;
  Butterworth band_pass_;
  FirFilter<float, Space> shift_;
  ArtefactFinder<float, Space> artefacts_;
  Buffer<std::int16_t, Space> marks_;
  OwnedTraces<float, Space> shifted_;
};

struct MatchedFits {
  Matching matching;
  Basis<std::vector<float>> basis;
};

/// The program's own fits for `--method matched --features 5`.
template <class Space>
MatchedFits fit_matched(Context<Space>& context, OwnedTraces<std::int16_t, Space>& counts,
                        const DetectorOptions& options) {
  const std::vector<std::int16_t> values = download(context, counts.buffer().span());
  const auto view = counts.view();
  const int channels = view.channels;
  const Traces<const std::int16_t, Host> stored{values.data(), channels, view.samples, view.pitch,
                                                view.layout};
  const spikefront::Source<std::int16_t> source{
      channels, view.samples, 30000, [&](SampleRange range) { return stored.slice(range); }};
  const auto noise = estimate_noise(context, source, options.preprocess);
  const SpikeShape shape = fit_spike_shape(context, source, noise.heights(8), options);
  return {fit_matching(context, source, options.preprocess, staggered_sites(channels), shape),
          fit_feature_basis(context, source, noise.heights(5), options, 5).values};
}

/// The score of matched detection, and the features of the spikes.
template <class Space>
class Matcher {
 public:
  Matcher(Context<Space>& context, const Shape& shape, const MatchedFits& fits,
          const ChannelRows& rows, std::int64_t capacity)
      : correlation_(context, fits.matching.shape),
        mixing_(context, fits.matching.mixing),
        correlated_(context, shape),
        score_(context, shape),
        table_(context, rows),
        basis_(upload(context, fits.basis)),
        features_(context, capacity * basis_.size() / TemplateOptions{}.width * table_.slots()) {}

  Traces<float, Space> score(Context<Space>& context, Traces<float, Space> traces) {
    correlation_.apply(context, traces, correlated_.view());
    mixing_.apply(context, correlated_.view(), score_.view());
    return score_.view();
  }

  void describe(Context<Space>& context, Traces<float, Space> traces,
                const PeakList<float, Space>& spikes) {
    detail::run(context, detail::AmplitudesJob<float, Space>{traces, spikes});
    extract_features(context, traces, spikes, table_, basis_, features_);
  }

 private:
  FirFilter<float, Space> correlation_;
  ChannelMatrix<float, Space> mixing_;
  OwnedTraces<float, Space> correlated_;
  OwnedTraces<float, Space> score_;
  ChannelTable<Space> table_;
  Basis<Buffer<float, Space>> basis_;
  Buffer<float, Space> features_;
};

/// For the templates, each channel is a unit, seen on its neighbours.
template <class Space>
void time_chain(Trial<float, Space>& trial, Call call) {
  Context<Space>& context = trial.context;
  auto counts = as_counts(trial);
  const auto traces = trial.output();
  const Butterworth band_pass(Band{30000});
  const DetectorOptions options{.preprocess = cleaning_options(trial.shape),
                                .neighbours = detail::two_column_neighbours(traces.channels)};
  const PeakList<float, Space> candidates(context, list_capacity(trial));
  const PeakList<float, Space> spikes(context, candidates.capacity());

  std::optional<Cleaner<Space>> cleaner;
  std::optional<Matcher<Space>> matcher;
  if (call != Call::chain) cleaner.emplace(context, trial.shape, options.preprocess);
  if (call == Call::chain_matched) {
    matcher.emplace(context, trial.shape, fit_matched(context, counts, options), options.neighbours,
                    spikes.capacity());
  }
  const auto make_searched = [&] {
    if (cleaner) {
      cleaner->apply(context, counts.view(), traces);
    } else {
      filter_zero_phase(context, counts.view(), band_pass, traces);
      subtract_reference(context, traces, traces);
    }
    return matcher ? matcher->score(context, traces) : traces;
  };
  std::vector<float> levels = measure_noise(context, make_searched().slice({0, 30000}));
  for (float& level : levels) level *= 5;

  const auto heights = upload(context, levels);
  const Neighbours neighbours(context, options.neighbours);
  const Span<const std::int32_t, Space> labels(spikes.ref().channels, spikes.capacity());
  Templates<Space> templates(context, traces.channels, neighbours.rows());
  const Geometry geometry(context, staggered_sites(traces.channels));
  Buffer<Location<float>, Space> locations(context, spikes.capacity());
  trial.time(Yardstick::copy, [&] {
    find_peaks(context, make_searched(), heights, candidates);
    deduplicate(context, candidates, neighbours, spikes, {.window = 30});
    templates.add(context, traces, spikes, labels);
    if (cleaner) locate_spikes(context, traces, spikes, geometry, locations);
    if (matcher) matcher->describe(context, traces, spikes);
  });
  trial.check_whole(spikes);
}

}  // namespace spikefront::bench
