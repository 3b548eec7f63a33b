// What is built or fitted on the host. Results are lists, of which the package makes arrays.

#include "arguments.hpp"
#include "bindings.hpp"
#include "spikefront/detail/matrices.hpp"
#include "spikefront/drift.hpp"
#include "spikefront/fir.hpp"
#include "spikefront/local_reference.hpp"
#include "spikefront/probe.hpp"
#include "steps.hpp"

namespace spikefront::python {
namespace {

nb::tuple whitening_of(const Numbers& covariance, const Numbers& table, int nearest,
                       double radius) {
  const std::vector<Site> sites = sites_of(table);
  require(covariance.ndim() == 2 && covariance.shape(0) == sites.size() &&
              covariance.shape(1) == sites.size(),
          "covariance must have a row and a column for each of the {} positions", sites.size());
  ChannelWeights weights;
  {
    const nb::gil_scoped_release released;
    weights = detail::whitening_weights(covariance.data(), sites, {nearest, radius});
  }
  return to_tuple(weights);
}

nb::tuple fields_of(const Drift& drift) {
  return nb::make_tuple(drift.times, drift.depths, drift.displacement, drift.why_none,
                        drift.unmatched);
}

/// The drift of each shank, and under `None` that which they have in common.
nb::dict motion_of(const Numbers& times, const Numbers& depths, const Numbers& amplitudes,
                   const Integers& shanks) {
  Motion motion;
  {
    const nb::gil_scoped_release released;
    Context<Host> cpu;
    motion = estimate_motion(cpu, values_of(times), values_of(depths), values_of(amplitudes),
                             indices_of("shanks", shanks, 0, max_channels));
  }
  nb::dict drifts;
  for (const auto& [shank, drift] : motion) drifts[nb::int_(shank)] = fields_of(drift);
  drifts[nb::none()] = fields_of(common_drift(motion));
  return drifts;
}

}  // namespace

void bind_tables(nb::module_& module) {
  module
      .def("neighbours_within",
           [](const Numbers& sites, double radius) {
             return to_tuple(neighbours_within(sites_of(sites), radius));
           })
      .def("rings_about",
           [](const Numbers& sites, double inner, double outer) {
             return to_tuple(rings_about(sites_of(sites), inner, outer));
           })
      .def("delay_taps",
           [](const Numbers& delays) { return delay_taps(vector_of(delays)).weights; })
      .def("whitening_matrix", whitening_of)
      .def("interpolation_matrix",
           [](const Numbers& sites) {
             return to_tuple(detail::interpolation_weights(sites_of(sites)));
           })
      .def(
          "smoothing_matrix",
          [](const Numbers& sites) { return to_tuple(detail::smoothing_weights(sites_of(sites))); })
      .def("estimate_motion", motion_of);
}

}  // namespace spikefront::python
