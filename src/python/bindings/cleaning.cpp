// Blanking, hum and artefacts, and the fits of the last two to an array on the host.

#include "spikefront/stream/cleaning.hpp"

#include "bindings.hpp"
#include "call.hpp"
#include "spikefront/artefacts.hpp"
#include "spikefront/blanking.hpp"
#include "spikefront/hum.hpp"
#include "steps.hpp"

namespace spikefront::python {
namespace {

void find_blanked(nb::handle caller, const Array& x, double rail, int margin, bool gaps,
                  const std::optional<Integers>& columns, int still, const Integers& shanks,
                  std::optional<double> step) {
  with_stored(caller, x, [&]<class In, class Space>(auto& call, Traces<const In, Space> input) {
    using Finder = BlankFinder<In, Space>;
    const auto& finder = call.place.template kept<Finder>(
        {bytes_of(input.channels), bytes_of(rail), bytes_of(margin), bytes_of(gaps),
         columns ? bytes_of(*columns) : "all", bytes_of(still), bytes_of(shanks),
         step ? bytes_of(*step) : ""},
        [&] {
          Blanking rule{.rail = rail, .margin = margin, .gaps = gaps, .still = still};
          rule.shanks = indices_of("shanks", shanks, -1, max_channels);
          if (step) rule.steps.assign(input.channels, *step);
          if (columns) rule.columns = indices_of("columns", *columns, 0, input.channels);
          require(!columns || !rule.columns.empty(), "columns is empty");
          return Finder(call.context, input.channels, rule);
        });
    const auto mask = call.template make<std::int16_t>({input.samples});
    finder.find(call.context, input, time_major<Space>(mask.data(), 1, input.samples));
  });
}

/// By a fitted rule, which is made anew for each call.
void find_blanked_by(nb::handle caller, const Array& x, std::int64_t first_sample,
                     const nb::dict& fit) {
  const Blanking rule = steps_of(fit).blanking.value();
  with_stored(caller, x, [&]<class In, class Space>(auto& call, Traces<const In, Space> input) {
    const auto mask = call.template make<std::int16_t>({input.samples});
    BlankFinder<In, Space>(call.context, input.channels, rule)
        .find(call.context, input.starting_at(first_sample),
              time_major<Space>(mask.data(), 1, input.samples).starting_at(first_sample));
  });
}

void blank_array(nb::handle caller, const Array& x, const Array& blanked,
                 const OptionalArray& out) {
  with_real(caller, x, [&]<class T, class Space>(auto& call, Traces<const T, Space> input) {
    const auto mask = mask_of<Space>(blanked, input.samples);
    const auto output = call.template output<T>(out, input);
    if (!detail::same_values(input, output)) convert(call.context, input, output);
    blank(call.context, output, mask);
  });
}

void remove_hum(nb::handle caller, const Array& x, double rate, double frequency,
                const Numbers& cycle, const Numbers& weights, const OptionalArray& blanked,
                const OptionalArray& out) {
  with_real(caller, x, [&]<class T, class Space>(auto& call, Traces<const T, Space> input) {
    using Remover = HumRemover<T, Space>;
    const auto& remover = call.place.template kept<Remover>(
        {bytes_of(rate), bytes_of(frequency), bytes_of(cycle), bytes_of(weights)}, [&] {
          const std::span values = values_of(cycle);
          return Remover(call.context,
                         {rate, frequency, {values.begin(), values.end()}, vector_of(weights)});
        });
    remover.apply(call.context, input, call.template output<T>(out, input),
                  mask_of<Space>(blanked, input.samples));
  });
}

void find_artefacts(nb::handle caller, const Array& x, const Array& referenced,
                    const Integers& nearby, const Integers& distant, const Numbers& noise,
                    const Numbers& referenced_noise, int margin, int span) {
  with_real(caller, x, [&]<class T, class Space>(auto& call, Traces<const T, Space> input) {
    using Finder = ArtefactFinder<T, Space>;
    const auto& finder = call.place.template kept<Finder>(
        {bytes_of(nearby), bytes_of(distant), bytes_of(noise), bytes_of(referenced_noise),
         bytes_of(margin), bytes_of(span)},
        [&] {
          Artefacts artefacts{{}, {}, vector_of(noise), vector_of(referenced_noise), margin, span};
          artefacts.nearby = rows_of("nearby", nearby);
          artefacts.distant = rows_of("distant", distant);
          return Finder(call.context, artefacts);
        });
    const auto after = traces_of<const T, Space>("referenced", referenced);
    const auto mask = call.template make<std::int16_t>({input.samples});
    detail::zero(call.context, mask);
    finder.add_to(call.context, input, after, time_major<Space>(mask.data(), 1, input.samples));
  });
}

/// Returns `fit(context, source)` as a tuple, or None.
template <class Fitted, class Fit>
nb::object fitted_to(nb::handle caller, const Array& x, double rate, const Fit& fit) {
  std::optional<Fitted> fitted;
  with_real(caller, x, [&]<class T, class Space>(auto& call, Traces<const T, Space> traces) {
    if constexpr (std::same_as<Space, Host>) {
      const auto read = [&](SampleRange range) { return traces.slice(range); };
      fitted = fit(call.context, Source<T>{traces.channels, traces.samples, rate, read});
    } else {
      throw nb::type_error("x is on a GPU, but must be on the CPU");
    }
  });
  return fitted ? nb::object(to_tuple(*fitted)) : nb::none();
}

nb::object hum_in(nb::handle caller, const Array& x, double rate) {
  return fitted_to<Hum>(caller, x, rate,
                        [](auto& cpu, const auto& source) { return fit_hum(cpu, source); });
}

nb::object artefacts_in(nb::handle caller, const Array& x, double rate, const Numbers& table,
                        const nb::dict& values) {
  const std::vector<Site> sites = sites_of(table);
  const PreprocessOptions steps = steps_of(values);
  return fitted_to<Artefacts>(caller, x, rate, [&](auto& cpu, const auto& source) {
    return fit_artefacts(cpu, source, steps, sites);
  });
}

}  // namespace

void bind_cleaning(nb::module_& module) {
  module.def("find_blanked", find_blanked)
      .def("find_blanked_by", find_blanked_by)
      .def("blank", blank_array)
      .def("remove_hum", remove_hum)
      .def("find_artefacts", find_artefacts)
      .def("fit_hum", hum_in)
      .def("fit_artefacts", artefacts_in);
}

}  // namespace spikefront::python
