// Sorted units: their bank, and what learns and finds them.

#include <nanobind/stl/tuple.h>

#include "bindings.hpp"
#include "call.hpp"
#include "spikefront/io/units.hpp"
#include "spikefront/stream/learning.hpp"
#include "spikefront/stream/matcher.hpp"
#include "steps.hpp"

namespace spikefront::python {
namespace {

/// From `(bank, threshold, rounds, drifts)`, which is read only for a first call. Needs the GIL.
struct MatchingRule {
  MatchingRule(nb::handle values, const State& state) : bank(nb::cast<const UnitBank&>(values[0])) {
    if (!state.empty()) return;
    options = {nb::cast<double>(values[1]), nb::cast<std::optional<int>>(values[2]),
               motion_from(nb::object(values[3]))};
  }

  template <class Space>
  const TemplateMatcher<Space>& matcher_in(State& state, Context<Space>& context) const {
    return state.get<TemplateMatcher<Space>>(
        [&] { return TemplateMatcher(context, bank, options); });
  }

  const UnitBank& bank;
  MatchOptions options;
};

/// One field of each fit, as a channel of traces that have two.
template <class Space>
Traces<float, Space> field_of(ListRef<TemplateFit, Space> spikes, std::int64_t size, int field) {
  return time_major<Space>(reinterpret_cast<float*>(spikes.values) + field, 1, size, 2);
}

template <class Space>
void give_spikes(const Call<Space>& call, ListRef<TemplateFit, Space> spikes) {
  const std::int64_t size = counts(call.context, spikes).stored;
  call.give(Span<std::int64_t, Space>(spikes.samples, size), {size});
  call.give(Span<std::int32_t, Space>(spikes.channels, size), {size});
  for (const int field : {0, 1}) {
    const Span<float, Space> values = call.template make<float>({size});
    if (size > 0) copy(call.context, field_of(spikes, size, field), values);
  }
  call.context.wait();
}

std::tuple<UnitBank, std::vector<std::int64_t>, std::vector<std::int64_t>> learn(
    const Array& x, const std::pair<Integers, Integers>& spikes, const Numbers& table, double rate,
    const nb::dict& values, nb::handle drifts, bool live) {
  const PreprocessOptions steps = steps_of(values);
  const LearnOptions options{.live = live, .motion = motion_from(drifts)};
  LearntUnits learnt;
  const nb::gil_scoped_release released;
  with_dtype<std::int16_t, float>("x", x, [&]<class In>(In) {
    const auto all = traces_of<const In, Host>("x", x);
    const Source<In> source{all.channels, all.samples, rate,
                            [&](SampleRange range) { return all.slice(range); }};
    Context<Host> cpu;
    learnt = learn_units(cpu, source, steps, sites_of(table), values_of(spikes.first),
                         values_of(spikes.second), options);
  });
  return {std::move(learnt.bank), std::move(learnt.sparse), std::move(learnt.shapeless)};
}

void match_array(nb::handle caller, const Array& x, State& state, nb::handle values,
                 std::int64_t first_sample) {
  const MatchingRule rule(values, state);
  with_traces<float>(caller, x, [&](auto& call, auto traces) {
    const auto spikes =
        rule.matcher_in(state, call.context).find(call.context, traces.starting_at(first_sample));
    give_spikes(call, spikes.ref());
  });
}

void subtract_from_array(nb::handle caller, const Array& x, State& state, nb::handle values,
                         std::int64_t first_sample, const Array& samples, const Array& units,
                         const Array& amplitudes) {
  const MatchingRule rule(values, state);
  with_traces<float>(caller, x, [&]<class Space>(const Call<Space>& call, auto traces) {
    const auto given = call.template list<float>(samples, units, amplitudes);
    auto fits = detail::zeros<TemplateFit>(call.context, given.capacity);
    const ListRef<TemplateFit, Space> spikes{given.samples, given.channels, fits.data(),
                                             given.counts, given.capacity};
    if (given.capacity > 0) {
      copy(call.context, Span<float, Space>(given.values, given.capacity),
           field_of(spikes, given.capacity, 0));
    }
    const auto residual = call.template output<float>({}, traces).starting_at(first_sample);
    copy(call.context, traces, residual);
    rule.matcher_in(state, call.context).subtract(call.context, spikes, residual);
    call.context.wait();
  });
}

void push_to_matcher(nb::handle caller, const Array& x, State& state, nb::handle values,
                     const nb::dict& more, const std::optional<Numbers>& displacement) {
  const MatchingRule rule(values, state);
  MatcherOptions options{.match = rule.options};
  std::optional<std::int64_t> max_chunk;
  if (state.empty()) {
    const PreprocessOptions cleaning = steps_of(more);
    PreprocessOptions& steps = options.preprocess.emplace(rule.bank.preprocess);
    steps.blanking = cleaning.blanking;
    steps.hum = cleaning.hum;
    steps.artefacts = cleaning.artefacts;
    read(more, "live", options.live);
    read(more, "max_displacement", options.max_displacement);
    read(more, "max_chunk", max_chunk);
  }
  with_traces<std::int16_t, float>(
      caller, x, [&]<class In, class Space>(auto& call, Traces<const In, Space> chunk) {
        auto& matcher = state.get<Matcher<In, Space>>([&] {
          return Matcher<In, Space>(call.context, chunk.channels, max_chunk.value_or(chunk.samples),
                                    rule.bank, options);
        });
        if (displacement) matcher.set_displacement(call.context, values_of(*displacement));
        give_spikes(call, matcher.push(call.context, chunk).spikes);
      });
}

void finish_matcher(nb::handle caller, State& state) {
  with_call(caller, [&]<class Space>(const Call<Space>& call) {
    const auto finish = [&]<class In>(In) {
      if (state.holds<Matcher<In, Space>>())
        give_spikes(call, state.get<Matcher<In, Space>>().finish(call.context).spikes);
    };
    finish(std::int16_t{});
    finish(float{});
  });
}

template <class Field>
auto of_each_unit(Field field) {
  return [=](const UnitBank& bank) {
    std::vector<std::int64_t> values(bank.units.size());
    std::ranges::transform(bank.units, values.begin(),
                           [&](const SortedUnit& unit) { return field(bank, unit); });
    return values;
  };
}

}  // namespace

void bind_units(nb::module_& module) {
  nb::class_<UnitBank>(module, "Bank")
      .def_static("read", io::read_units)
      .def_static(
          "from_json",
          [](std::string_view text) { return io::units_from_json(text, "the pickled units"); })
      .def("to_json", [](const UnitBank& bank) { return io::to_json(bank); })
      .def_ro("rate", &UnitBank::sample_rate)
      .def_ro("before", &UnitBank::before)
      .def_ro("width", &UnitBank::width)
      .def_prop_ro("channels", &UnitBank::channels)
      .def("ids", of_each_unit([](auto&, auto& unit) { return unit.id; }))
      .def("shanks",
           of_each_unit([](auto& bank, auto& unit) { return bank.sites[unit.channel].shank; }))
      .def("waveform", [](const UnitBank& bank, int unit) {
        return bank.waveform(bank.units.at(unit).nearest_to_rest());
      });
  module.def("learn_units", learn)
      .def("match_templates", match_array)
      .def("subtract_templates", subtract_from_array)
      .def("push_to_matcher", push_to_matcher)
      .def("finish_matcher", finish_matcher);
}

}  // namespace spikefront::python
