#include "support/filter.hpp"

#include <fmt/format.h>

#include <ostream>

namespace spikefront::test {
namespace {

template <class In, class T, class Space>
Signals run(Context<Space>& context, const Signals& x, const FilterCall& call) {
  const int channels = call.columns.empty() ? x.channels : static_cast<int>(call.columns.size());
  const Placed<In, Space> input(context, x, call.input);
  const Placed<T, Space> output(context, channels, x.samples, call.output);
  const auto columns = upload(context, call.columns);
  const auto gains = upload(context, cast<T>(call.gains));
  Band band = call.band;
  band.gentle = band.gentle.value_or(false);
  const Butterworth filter(band);
  CausalFilter<T, Space> causal(context, filter, channels);

  const std::int64_t first = call.input.first_sample;
  const auto marks = upload(context, call.blanked);
  const auto mask = time_major<Space>(marks.data(), 1, marks.size()).starting_at(first);
  for (std::size_t i = 0; i <= call.cuts.size(); ++i) {
    const SampleRange piece{first + (i == 0 ? 0 : call.cuts[i - 1]),
                            first + (i == call.cuts.size() ? x.samples : call.cuts[i])};
    const auto target = output.view().starting_at(first).slice(piece);
    if (call.pass == Pass::causal) {
      causal.apply(context, input.view().slice(piece), target, {columns, gains, mask});
    } else {
      filter_zero_phase(context, input.view().slice(filter.support(piece)), filter, target,
                        {columns, gains, mask});
    }
  }
  return output.read();
}

}  // namespace

std::ostream& operator<<(std::ostream& out, Pass pass) {
  return out << (pass == Pass::causal ? "causal" : "zero-phase");
}

std::string describe(const Band& band) {
  return fmt::format("{}:{} Hz of order {} at {} Hz", band.low, band.high, band.order,
                     band.sample_rate);
}

template <class Space>
Signals run_filter(Context<Space>& context, const Signals& x, const FilterCall& call) {
  if (call.precision.single) {
    return call.reads_int16 ? run<std::int16_t, float>(context, x, call)
                            : run<float, float>(context, x, call);
  }
  return call.reads_int16 ? run<std::int16_t, double>(context, x, call)
                          : run<double, double>(context, x, call);
}

template Signals run_filter(Context<Host>&, const Signals&, const FilterCall&);
#if SPIKEFRONT_HAS_CUDA
template Signals run_filter(Context<Device>&, const Signals&, const FilterCall&);
#endif

Signals filter_oracle(const Signals& x, Pass pass, const Band& band) {
  const oracle::Band same_band{band.sample_rate, band.low, band.high, band.order};
  return pass == Pass::causal ? oracle::filter_causal(x, same_band)
                              : oracle::filter_zero_phase(x, same_band);
}

}  // namespace spikefront::test
