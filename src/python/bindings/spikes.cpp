// The operations that find spikes, and those that describe them.

#include "bindings.hpp"
#include "call.hpp"
#include "spikefront/crossings.hpp"
#include "spikefront/dedup.hpp"
#include "spikefront/features.hpp"
#include "spikefront/noise.hpp"
#include "spikefront/peaks.hpp"
#include "spikefront/positions.hpp"

namespace spikefront::python {
namespace {

void noise_of(nb::handle caller, const Array& x) {
  with_real(caller, x, [&]<class T, class Space>(auto& call, Traces<const T, Space> traces) {
    measure_noise(call.context, traces, call.template make<T>({traces.channels}));
  });
}

void peaks_of(nb::handle caller, const Array& x, const Array& heights, std::string_view polarity,
              std::int64_t first_sample) {
  with_real(caller, x, [&]<class T, class Space>(auto& call, Traces<const T, Space> traces) {
    const auto least = call.template values<T>("heights", heights, traces.channels);
    call.template give_found<T>(
        detail::usual_capacity(traces),
        [&](ListRef<T, Space> peaks) {
          find_peaks(call.context, traces.starting_at(first_sample), least, peaks,
                     {.polarity = choose<Polarity>("polarity", polarity)});
        },
        least);
  });
}

void survivors_of(nb::handle caller, const Array& samples, const Array& channels,
                  const Array& values, const Integers& rows, std::int64_t window,
                  const OptionalArray& heights, bool keep_ties) {
  with_call(caller, [&]<class Space>(const Call<Space>& call) {
    with_dtype<float, double>("peaks.values", values, [&]<class T>(T) {
      const auto& neighbours = call.template rows<Neighbours>("neighbours", rows);
      const DedupOptions<T, Space> options{
          .window = window,
          .heights = call.template values<T>("heights", heights, neighbours.rows().size()),
          .keep_ties = keep_ties};
      detail::check_thresholds<T>(download(call.context, Span<const T, Space>(options.heights)));
      const auto peaks = call.template list<T>(samples, channels, values);
      call.template give_found<T>(peaks.capacity + 1, [&](ListRef<T, Space> survivors) {
        deduplicate(call.context, peaks, neighbours, survivors, options);
      });
    });
  });
}

void crossings_of(nb::handle caller, const Array& x, const Array& levels,
                  std::string_view direction, const OptionalArray& releases,
                  const OptionalArray& previous, std::int64_t first_sample) {
  with_real(caller, x, [&]<class T, class Space>(auto& call, Traces<const T, Space> traces) {
    const auto up = call.template values<T>("levels", levels, traces.channels);
    const CrossingOptions<T, Space> options{
        .direction = choose<Direction>("direction", direction),
        .releases = call.template values<T>("releases", releases, traces.channels),
        .previous = call.template values<T>("previous", previous, traces.channels)};
    call.template give_found<Crossing>(detail::usual_capacity(traces), [&](auto crossings) {
      find_crossings(call.context, traces.starting_at(first_sample), up, crossings, options);
    });
  });
}

void extrema_of(nb::handle caller, const Array& x, const Integers& channels, const Integers& starts,
                const Integers& stops, std::string_view direction, std::int64_t first_sample) {
  require(starts.size() == channels.size() && stops.size() == channels.size(),
          "channels, starts and stops differ in length");
  with_real(caller, x, [&]<class T, class Space>(auto& call, Traces<const T, Space> traces) {
    const auto where = indices_of("channels", channels, 0, traces.channels);
    const std::int64_t size = std::ssize(where);
    std::vector<Stretch> intervals(size);
    for (std::int64_t i = 0; i < size; ++i) {
      intervals[i] = {where[i], starts.data()[i], stops.data()[i]};
    }
    Buffer<Extremum<T>, Space> extrema(call.context, size);
    find_extrema(call.context, traces.starting_at(first_sample), upload(call.context, intervals),
                 extrema, {choose<Direction>("direction", direction)});
    const auto found = download(call.context, extrema);
    std::vector<std::int64_t> samples(size);
    std::vector<T> values(size);
    std::ranges::transform(found, samples.begin(), &Extremum<T>::sample);
    std::ranges::transform(found, values.begin(), &Extremum<T>::value);
    call.give(samples, {size});
    call.give(where, {size});
    call.give(values, {size});
  });
}

/// With a basis, the features of the waveforms.
void waveforms_of(nb::handle caller, const Array& x, const Array& samples, const Array& channels,
                  const Integers& rows, int before, int width, std::string_view edges,
                  std::int64_t first_sample, const OptionalArray& basis) {
  const TemplateOptions span{before, width, choose<Edges>("edges", edges)};
  detail::check_waveform_span(span);
  with_real(caller, x, [&]<class T, class Space>(auto& call, Traces<const T, Space> traces) {
    traces.first_sample = first_sample;
    const auto& table = call.template rows<ChannelTable>("neighbours", rows);
    const auto spikes = call.template list<std::int64_t>(samples, channels, samples);
    if (!basis) {
      return cut_waveforms(call.context, traces, spikes, table,
                           call.template make<T>({spikes.capacity, width, table.slots()}), span);
    }
    const auto size = static_cast<std::int64_t>(basis->size());
    extract_features(call.context, traces, spikes, table,
                     Basis{call.template values<T>("basis", basis, size), before, width},
                     call.template make<T>({spikes.capacity, size / width, table.slots()}), span);
  });
}

void locations_of(nb::handle caller, const Array& x, const Array& samples, const Array& channels,
                  const Numbers& sites, std::string_view method, double radius, int reach,
                  std::string_view edges, std::int64_t first_sample) {
  const LocateOptions options{choose<Locate>("method", method), reach,
                              choose<Edges>("edges", edges)};
  with_real(caller, x, [&]<class T, class Space>(auto& call, Traces<const T, Space> traces) {
    const auto& geometry = call.place.template kept<Geometry<Space>>(
        {bytes_of(sites), bytes_of(radius)},
        [&] { return Geometry<Space>(call.context, sites_of(sites), radius); });
    const auto spikes = call.template list<std::int64_t>(samples, channels, samples);
    T* const xyz = call.template make<T>({spikes.capacity, 3}).data();
    locate_spikes(call.context, traces.starting_at(first_sample), spikes, geometry,
                  {reinterpret_cast<Location<T>*>(xyz), spikes.capacity}, options);
  });
}

}  // namespace

void bind_spikes(nb::module_& module) {
  module.def("measure_noise", noise_of)
      .def("find_peaks", peaks_of)
      .def("deduplicate", survivors_of)
      .def("find_crossings", crossings_of)
      .def("find_extrema", extrema_of)
      .def("cut_waveforms", waveforms_of)
      .def("locate_spikes", locations_of);
}

}  // namespace spikefront::python
