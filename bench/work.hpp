#pragma once

// The calls that the cases time, written once for both back ends.

#include <cstdint>
#include <vector>

#include "case.hpp"
#include "chain.hpp"
#include "spikefront/correction.hpp"
#include "spikefront/covariance.hpp"
#include "spikefront/crossings.hpp"
#include "spikefront/dedup.hpp"
#include "spikefront/detail/matrices.hpp"
#include "spikefront/filter.hpp"
#include "spikefront/fir.hpp"
#include "spikefront/hum.hpp"
#include "spikefront/local_reference.hpp"
#include "spikefront/matrix.hpp"
#include "spikefront/noise.hpp"
#include "spikefront/peaks.hpp"
#include "spikefront/reference.hpp"
#include "spikefront/templates.hpp"

namespace spikefront::bench {

/// Four shanks whose channels alternate in blocks, as on Neuropixels 2.0, less three bad channels.
inline std::vector<std::int32_t> four_shanks(int channels) {
  std::vector<std::int32_t> groups(channels);
  for (int channel = 0; channel < channels; ++channel) groups[channel] = channel / 48 % 4;
  for (const int bad : {5, channels / 2 - 1, channels - 20}) groups[bad] = -1;
  return groups;
}

template <class T, class Space>
Buffer<T, Space> same_for_all(Trial<T, Space>& trial, double value) {
  return upload(trial.context, std::vector<T>(trial.shape.channels, static_cast<T>(value)));
}

template <class T, class Space>
void time_reference(Trial<T, Space>& trial, const Case& wanted) {
  std::unique_ptr<Groups<Space>> groups;
  if (wanted.shanks) {
    groups = std::make_unique<Groups<Space>>(trial.context, four_shanks(trial.shape.channels));
  }
  const ReferenceOptions<T, Space> options{
      .method = wanted.call == Call::mean ? Reference::mean : Reference::median,
      .algorithm = wanted.algorithm,
      .groups = groups.get()};
  trial.time(Yardstick::copy,
             [&] { subtract_reference(trial.context, trial.input(), trial.output(), options); });
  if (wanted.call == Call::mean) trial.save("input", trial.input());
  trial.save("output", trial.output());
}

template <class T, class Space>
void time_peaks(Trial<T, Space>& trial, const Case& wanted) {
  const auto heights = same_for_all(trial, detail::Signal::height);
  const PeakList<T, Space> peaks(trial.context, list_capacity(trial));
  trial.time(Yardstick::read, [&] {
    find_peaks(trial.context, trial.input(), heights, peaks, {.order = wanted.order});
  });
  trial.check_whole(peaks);
  trial.save(peaks);
}

template <class T, class Space>
void time_crossings(Trial<T, Space>& trial, const Case& wanted) {
  const auto levels = same_for_all(trial, detail::Signal::height);
  const CrossingList<Space> crossings(trial.context, list_capacity(trial));
  trial.time(Yardstick::read, [&] {
    find_crossings(trial.context, trial.input(), levels, crossings,
                   {.direction = Direction::falling, .order = wanted.order});
  });
  trial.check_whole(crossings);
  trial.save(crossings);
}

template <class T, class Space>
void time_peaks_dedup(Trial<T, Space>& trial) {
  const auto heights = same_for_all(trial, detail::Signal::height);
  const Neighbours neighbours(trial.context, detail::two_column_neighbours(trial.shape.channels));
  const PeakList<T, Space> candidates(trial.context, list_capacity(trial));
  const PeakList<T, Space> spikes(trial.context, candidates.capacity());
  trial.time(Yardstick::read, [&] {
    find_peaks(trial.context, trial.input(), heights, candidates);
    deduplicate(trial.context, candidates, neighbours, spikes, {.window = 30});
  });
  trial.check_whole(spikes);
  trial.save(spikes);
}

template <class T, class Space>
void time_templates(Trial<T, Space>& trial, const Case& wanted) {
  detail::LabelledSpikes spikes(wanted.spike_count(), trial.shape.samples, wanted.units);
  if (wanted.skewed) {
    for (std::size_t i = 0; i < spikes.labels.size(); i += 2) spikes.labels[i] = 0;
  }
  const auto samples = upload(trial.context, spikes.samples);
  const auto labels = upload(trial.context, spikes.labels);
  Templates<Space, T> templates(trial.context, trial.shape.channels, wanted.units);
  const auto add = [&] {
    templates.add(trial.context, trial.input(), samples.span(), labels.span());
  };
  trial.time(Yardstick::copy, add);

  templates.reset(trial.context);
  add();
  trial.save("samples", samples.span());
  trial.save("labels", labels.span());
  const std::vector<std::int64_t> axes{wanted.units, trial.shape.channels,
                                       templates.options().width};
  trial.save("means", templates.means(), axes);
  trial.save("m2", templates.m2(), axes);
}

template <class T, class Space>
void time_filter(Trial<T, Space>& trial) {
  const auto counts = as_counts(trial);
  const Butterworth band_pass(Band{30000});
  trial.time(Yardstick::copy,
             [&] { filter_zero_phase(trial.context, counts.view(), band_pass, trial.output()); });
  trial.save("output", trial.output());
}

template <class T, class Space>
void time_noise(Trial<T, Space>& trial) {
  Buffer<T, Space> noise(trial.context, trial.shape.channels);
  trial.time(Yardstick::read, [&] { measure_noise(trial.context, trial.input(), noise); });
  trial.save("output", noise.span());
}

/// The delays of Neuropixels 1.0, or 45 taps that all channels share.
template <class T, class Space>
void time_fir(Trial<T, Space>& trial, const Case& wanted) {
  const std::vector<double> delays = multiplexer_delays(trial.shape.channels);
  const Taps taps =
      wanted.call == Call::fir ? delay_taps(delays) : Taps{std::vector(45, 1.0 / 45), 45, 15};
  const FirFilter<T, Space> filter(trial.context, taps);
  trial.time(Yardstick::copy, [&] { filter.apply(trial.context, trial.input(), trial.output()); });
  trial.save("taps", taps.weights, {std::ssize(taps.weights) / taps.length, taps.length});
  trial.save("output", trial.output());
}

/// In 10 s the tip moves by 40 µm, and the top of the probe by half as much.
template <class T, class Space>
void time_correction(Trial<T, Space>& trial) {
  const Drift drift{{0, 10}, {0, 3840}, {-20, -10, 20, 10}};
  const DriftCorrector<T, Space> corrector(
      trial.context, {staggered_sites(trial.shape.channels), {{0, drift}}, 30000});
  trial.time(Yardstick::copy,
             [&] { corrector.apply(trial.context, trial.input(), trial.output()); });
}

/// As for whitening, each row weighs the 32 nearest channels.
template <class T, class Space>
void time_matrix(Trial<T, Space>& trial) {
  const ChannelRows rows = detail::whitening_channels(staggered_sites(trial.shape.channels), {});
  const ChannelMatrix<T, Space> matrix(
      trial.context, {rows, std::vector(rows.channels.size(), 0.03), trial.shape.channels});
  trial.time(Yardstick::copy, [&] { matrix.apply(trial.context, trial.input(), trial.output()); });
  trial.save(rows);
  trial.save("output", trial.output());
}

template <class T, class Space>
void time_local_median(Trial<T, Space>& trial, const Case& wanted) {
  const ChannelRows rows =
      rings_about(staggered_sites(trial.shape.channels), 30, wanted.outer_radius);
  const Rings rings(trial.context, rows);
  trial.time(Yardstick::copy, [&] {
    subtract_local_reference(trial.context, trial.input(), rings, trial.output());
  });
  trial.save(rows);
  trial.save("output", trial.output());
}

template <class T, class Space>
void time_covariance(Trial<T, Space>& trial) {
  Covariance covariance(trial.context, trial.shape.channels);
  trial.time(Yardstick::read, [&] { covariance.add(trial.context, trial.input()); });
  std::vector<double> means(std::int64_t{covariance.channels()} * covariance.channels());
  covariance.write_matrix(trial.context, means.data());
  trial.save("output", means, {covariance.channels(), covariance.channels()});
}

/// The time does not depend on how well the traces match the hum.
template <class T, class Space>
void time_hum(Trial<T, Space>& trial) {
  const HumRemover<T, Space> remover(trial.context, made_up_hum(trial.shape.channels));
  trial.time(Yardstick::copy, [&] { remover.apply(trial.context, trial.input(), trial.output()); });
}

template <class T, class Space>
void time_artefacts(Trial<T, Space>& trial) {
  const ArtefactFinder<T, Space> finder(
      trial.context,
      artefacts_for(trial.shape.channels, measure_noise(trial.context, trial.input())[0]));
  auto marks = detail::zeros<std::int16_t>(trial.context, trial.shape.samples);
  const auto mask = time_major<Space>(marks.data(), 1, marks.size());
  trial.time(Yardstick::read,
             [&] { finder.add_to(trial.context, trial.input(), trial.input(), mask); });
}

template <class T, class Space>
Measurement measure(Context<Space>& context, const Case& wanted, const std::string& save_as) {
  Trial<T, Space> trial(context, wanted.shape, save_as);
  switch (wanted.call) {
    case Call::mean:
    case Call::median:
      time_reference(trial, wanted);
      break;
    case Call::peaks:
      time_peaks(trial, wanted);
      break;
    case Call::crossings:
      time_crossings(trial, wanted);
      break;
    case Call::peaks_dedup:
      time_peaks_dedup(trial);
      break;
    case Call::templates:
      time_templates(trial, wanted);
      break;
    case Call::filter:
      time_filter(trial);
      break;
    case Call::noise:
      time_noise(trial);
      break;
    case Call::fir:
    case Call::fir_long:
      time_fir(trial, wanted);
      break;
    case Call::matrix:
      time_matrix(trial);
      break;
    case Call::correct_drift:
      time_correction(trial);
      break;
    case Call::local_median:
      time_local_median(trial, wanted);
      break;
    case Call::covariance:
      time_covariance(trial);
      break;
    case Call::hum:
      time_hum(trial);
      break;
    case Call::artefacts:
      time_artefacts(trial);
      break;
    case Call::chain:
    case Call::chain_clean:
    case Call::chain_matched:
      if constexpr (std::same_as<T, float>) time_chain(trial, wanted.call);
      break;
  }
  return trial.measurement();
}

}  // namespace spikefront::bench
