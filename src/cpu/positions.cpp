// Amplitudes are measured with a slot in each lane. Then the rules run with a spike in each lane.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/positions.cpp"
#include <hwy/foreach_target.h>

#include "cpu/waveforms-inl.hpp"
#include "spikefront/detail/positions.hpp"

#define SPIKEFRONT_RULE HWY_INLINE
#define SPIKEFRONT_RULE_LAMBDA HWY_ATTR
#define SPIKEFRONT_RULE_UNROLL

HWY_BEFORE_NAMESPACE();
namespace spikefront::detail::HWY_NAMESPACE {
namespace {

#include "spikefront/detail/positions_rule.inc"

template <class T>
struct VectorLanes {
  using Value = hn::Vec<Full<T>>;

  HWY_INLINE static Value of(double number) { return hn::Set(Full<T>(), static_cast<T>(number)); }
  HWY_INLINE static Value fma(Value a, Value b, Value c) { return multiply_add(a, b, c); }
  HWY_INLINE static Value choose(hn::Mask<Full<T>> condition, Value yes, Value no) {
    return hn::IfThenElse(condition, yes, no);
  }
  HWY_INLINE static Value inverse_root(Value value) {
#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128  // Highway's own may be an estimate.
    T values[lanes<T>];
    hn::StoreU(value, Full<T>(), values);
    for (T& each : values) each = 1 / std::sqrt(each);
    return hn::LoadU(Full<T>(), values);
#else
    return of(1) / hn::Sqrt(value);
#endif
  }
};

/// The slots of a vector of spikes.
template <class T>
struct Readings {
  Reading<T[lanes<T>]>* slots;

  HWY_INLINE Reading<hn::Vec<Full<T>>> operator()(int slot) const {
    const Full<T> d;
    return {hn::Load(d, slots[slot].amplitude), hn::Load(d, slots[slot].x),
            hn::Load(d, slots[slot].y), hn::Load(d, slots[slot].used)};
  }
};

/// Replaces the first row of a waveform by its amplitudes.
template <class T>
void measure_amplitudes(T* waveform, int slots, int width, std::int64_t pitch) {
  const Full<T> d;
  for (int slot = 0; slot < slots; slot += lanes<T>) {
    auto lowest = hn::Load(d, waveform + slot);
    auto highest = lowest;
    auto all_finite = hn::IsFinite(lowest);
    for (int k = 1; k < width; ++k) {
      const auto values = hn::Load(d, waveform + k * pitch + slot);
      lowest = hn::Min(lowest, values);
      highest = hn::Max(highest, values);
      all_finite = hn::And(all_finite, hn::IsFinite(values));
    }
    hn::Store(hn::IfThenElse(all_finite, highest - lowest, hn::Set(d, not_a_number<T>)), d,
              waveform + slot);
  }
}

/// Places up to a vector of spikes, from `first`.
template <class T>
void locate(const PositionsJob<T, Host>& job, std::int64_t first, T* waveform, std::int64_t pitch,
            Readings<T> readings) {
  const Snippets<T, Host>& snippets = job.snippets;
  const int count = static_cast<int>(std::min<std::int64_t>(lanes<T>, snippets.size() - first));
  std::fill_n(readings.slots, snippets.table.slots, Reading<T[lanes<T>]>{});
  int slots = 0;
  for (int lane = 0; lane < count; ++lane) {
    const std::int64_t spike = first + lane;
    prefetch_waveform(snippets, spike + 1);
    if (!snippets.accepts(spike)) continue;
    const int used = cut_waveform(snippets, spike, waveform, pitch);
    measure_amplitudes(waveform, used, snippets.width, pitch);
    const std::int32_t* const row = snippets.table.row(snippets.channels[spike]);
    const PlanePoint own = job.sites[snippets.channels[spike]];
    for (int slot = 0; slot < used; ++slot) {
      readings.slots[slot].amplitude[lane] = waveform[slot];
      readings.slots[slot].x[lane] = static_cast<T>(job.sites[row[slot]].x - own.x);
      readings.slots[slot].y[lane] = static_cast<T>(job.sites[row[slot]].y - own.y);
      readings.slots[slot].used[lane] = 1;
    }
    slots = std::max(slots, used);
  }

  const Placer<VectorLanes<T>, Readings<T>> placer(readings, slots);
  const auto point = job.point_source ? placer.point_source() : placer.centre();
  Location<T[lanes<T>]> found;
  hn::StoreU(point.x, Full<T>(), found.x);
  hn::StoreU(point.y, Full<T>(), found.y);
  hn::StoreU(point.z, Full<T>(), found.z);
  for (int lane = 0; lane < count; ++lane) {
    const std::int64_t spike = first + lane;
    job.locations[spike] = job.on_probe(snippets.accepts(spike) ? snippets.channels[spike] : 0,
                                        {found.x[lane], found.y[lane], found.z[lane]});
  }
}

template <class T>
void execute(Context<Host>& context, const PositionsJob<T, Host>& job) {
  using Slot = Reading<T[lanes<T>]>;
  const Snippets<T, Host>& snippets = job.snippets;
  const std::int64_t pitch = round_up(snippets.table.slots, lanes<T>);
  const std::int64_t tile = whole_lines<T>(pitch * snippets.width);
  const std::int64_t slots = round_up(snippets.table.slots, 4);  // Whole cache lines.
  const auto [tiles, readings] =
      scratch_arrays<T, Slot>(context, tile * context.threads(), slots * context.threads());
  constexpr std::int64_t slot_cost = 512;
  Team(context, ceil_div(snippets.size(), lanes<T>), slots * lanes<T> * slot_cost)
      .share([&](std::int64_t first, std::int64_t last, int worker) {
        T* const waveform = tiles + worker * tile;
        std::fill_n(waveform, tile, 0);  // Unused lanes are computed too.
        for (std::int64_t vector = first; vector < last; ++vector) {
          locate(job, vector * lanes<T>, waveform, pitch, {readings + worker * slots});
        }
      });
}

}  // namespace
}  // namespace spikefront::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
SPIKEFRONT_RUN_FLOAT_AND_DOUBLE(PositionsJob)
#endif
