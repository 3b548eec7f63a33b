// A cascade of filter sections, run on many channels at once.

#if defined(SPIKEFRONT_CPU_CASCADE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SPIKEFRONT_CPU_CASCADE_INL
#undef SPIKEFRONT_CPU_CASCADE_INL
#else
#define SPIKEFRONT_CPU_CASCADE_INL
#endif

#include <algorithm>
#include <type_traits>
#include "cpu/simd-inl.hpp"
#include "spikefront/detail/filter.hpp"

HWY_BEFORE_NAMESPACE();
namespace spikefront::detail::HWY_NAMESPACE {

/// A `CascadeState` for each of `width` lanes, which takes the same steps to the bit.
///
/// All sections of one sample form a chain too long for a core to overlap, and their state fills
/// more registers than there are. So each section passes over a whole tile in the first-level
/// cache, with enough vectors side by side to hide the latency of its feedback.
template <class T>
class CascadeLanes {
 public:
  static constexpr int vectors = 4;
  static constexpr int width = vectors * lanes<T>;
  static constexpr int state_rows = 1 + 3 * max_filter_order;

  explicit CascadeLanes(const Cascade<T>& cascade) : cascade_(cascade) {}

  /// The state, with a channel for each lane.
  View<T> state() { return time_major<Host>(&state_[0][0], width, 1 + 3 * cascade_.size); }

  void rest_at(const T* values) {
    std::fill_n(&state_[0][0], state_rows * width, T(0));
    std::copy_n(values, width, input());
  }

  /// Filters `count` aligned rows of `width` values in place, going `step` values from each to the
  /// next, and multiplies each lane by its scale.
  void run(T* first, std::int64_t count, std::int64_t step, const T* scales, Lookahead ahead) {
    const int passes = joins_ends ? cascade_.size - 1 : cascade_.size + 1;
    const bool every_row = 2 * ahead.lines() > count * passes;
    Tile tile{first, count, step, scales, ahead, every_row ? 0 : 1};
    const int last = cascade_.size - 2;
    if constexpr (!joins_ends) pass<Start>(tile, 0);
    for (int i = 0; i <= last; ++i) {
      with_link(i, [&]<class Middle>(std::type_identity<Middle>) HWY_ATTR {
        if constexpr (joins_ends) {
          if (i == 0) return pass<Start, Middle>(tile, i);
          if (i == last) return pass<Middle, Finish>(tile, i);
        }
        pass<Middle>(tile, i);
      });
    }
    if constexpr (!joins_ends) pass<Finish>(tile, last);
  }

  /// As `run`, forwards. `held_at(row)` has a bit for each lane that is to see no change there.
  template <class HeldAt>
  void run_holding(T* rows, std::int64_t count, const T* scales, const HeldAt& held_at) {
    static_assert(width <= 64);
    for (std::int64_t first = 0, last = 0; first < count; first = last) {
      const std::uint64_t held = held_at(last++);
      while (last < count && held_at(last) == held) ++last;
      T latest[width];
      std::copy_n(rows + (last - 1) * width, width, latest);
      for (int lane = 0; lane < width; ++lane) {
        if ((held >> lane & 1) == 0) continue;
        input()[lane] = 0;
        for (std::int64_t row = first; row < last; ++row) rows[row * width + lane] = 0;
      }
      run(rows + first * width, last - first, width, scales, {});
      std::copy_n(latest, width, input());
    }
  }

  /// `flush_if_dead` for each lane.
  void flush_dead_lanes() {
    for (int lane = 0; lane < width; ++lane) {
      if (!(magnitude(output(0)[lane]) < 1)) continue;
      CascadeState<T, max_filter_order> one{};
      for (int i = 0; i < cascade_.size; ++i) {
        one.change[i] = change(i)[lane];
        one.output[i] = output(i)[lane];
      }
      flush_if_dead(one);
      for (int i = 0; i < cascade_.size; ++i) {
        change(i)[lane] = one.change[i];
        output(i)[lane] = one.output[i];
      }
    }
  }

  /// `restart_if_non_finite` for the first `count` lanes. It sets the marks of those to NaN.
  void restart_non_finite_lanes(T* marks, int count) {
    for (int lane = 0; lane < count; ++lane) {
      if (magnitude(output(cascade_.size - 1)[lane]) < infinity<T>) continue;
      for (int i = 0; i < cascade_.size; ++i)
        difference(i)[lane] = change(i)[lane] = output(i)[lane] = 0;
      marks[lane] = not_a_number<T>;
    }
  }

 private:
  using D = Full<T>;
  using V = hn::Vec<D>;
  static constexpr int any = 0;
  /// With 32 registers, the short passes at the ends can join their neighbours.
  static constexpr bool joins_ends = HWY_TARGET == HWY_AVX3;

  struct Tile {
    T* first;
    std::int64_t count;
    std::int64_t step;
    const T* scales;
    /// Spread thinly over the passes: a burst of prefetches would stall the arithmetic behind it.
    Lookahead ahead;
    std::int64_t skip_mask;  ///< Rows with this bit prefetch nothing.
  };

  /// One row, in registers.
  struct Row {
    V parts[vectors];

    HWY_INLINE explicit Row(const T* from) {
      for (int v = 0; v < vectors; ++v) parts[v] = hn::Load(D(), from + v * lanes<T>);
    }
    HWY_INLINE void store(T* to) const {
      for (int v = 0; v < vectors; ++v) hn::Store(parts[v], D(), to + v * lanes<T>);
    }
    HWY_INLINE V& operator[](int v) { return parts[v]; }
  };

  T* input() { return state_[0]; }
  T* difference(int section) { return state_[1 + 3 * section]; }
  T* change(int section) { return state_[2 + 3 * section]; }
  T* output(int section) { return state_[3 + 3 * section]; }

  /// `factor * a + b`, where the factor may be known.
  template <int Factor>
  static HWY_INLINE V add_multiple(V factor, V a, V b) {
    if constexpr (Factor == any) return multiply_add(factor, a, b);
    return Factor > 0 ? hn::Add(b, a) : hn::Sub(b, a);
  }

  /// The zeros of the first section, the first of which is always a difference.
  struct Start {
    V second_zero;
    Row inputs;
    Row differences;

    HWY_INLINE Start(CascadeLanes& all, int /*link*/, const T* /*scales*/)
        : second_zero(hn::Set(D(), all.cascade_.sections[0].second_zero)),
          inputs(all.input()),
          differences(all.difference(0)) {}

    HWY_INLINE V step(int v, V value) {
      const V first = hn::Sub(value, inputs[v]);
      const V second = multiply_add(second_zero, differences[v], first);
      inputs[v] = value;
      differences[v] = first;
      return second;
    }

    HWY_INLINE void save(CascadeLanes& all, int /*link*/) const {
      inputs.store(all.input());
      differences.store(all.difference(0));
    }
  };

  template <int Sigma>
  struct Poles {
    V from_output;
    V from_change;
    V sigma;
    Row changes;
    Row outputs;

    HWY_INLINE Poles(CascadeLanes& all, int section)
        : from_output(hn::Set(D(), all.cascade_.sections[section].from_output)),
          from_change(hn::Set(D(), all.cascade_.sections[section].from_change)),
          sigma(hn::Set(D(), all.cascade_.sections[section].sigma)),
          changes(all.change(section)),
          outputs(all.output(section)) {}

    HWY_INLINE V step(int v, V value) {
      changes[v] =
          multiply_add(from_output, outputs[v], multiply_add(from_change, changes[v], value));
      return outputs[v] = add_multiple<Sigma>(sigma, outputs[v], changes[v]);
    }

    HWY_INLINE void save(CascadeLanes& all, int section) const {
      changes.store(all.change(section));
      outputs.store(all.output(section));
    }
  };

  /// The poles of one section and the zeros of the next, which share their past values.
  template <int Sigma, int FirstZero, int SecondZero>
  struct Link {
    Poles<Sigma> poles;
    V first_zero;
    V second_zero;
    Row differences;

    HWY_INLINE Link(CascadeLanes& all, int link, const T* /*scales*/)
        : poles(all, link),
          first_zero(hn::Set(D(), all.cascade_.sections[link + 1].first_zero)),
          second_zero(hn::Set(D(), all.cascade_.sections[link + 1].second_zero)),
          differences(all.difference(link + 1)) {}

    HWY_INLINE V step(int v, V value) {
      const V previous = poles.outputs[v];
      const V first = add_multiple<FirstZero>(first_zero, previous, poles.step(v, value));
      const V second = add_multiple<SecondZero>(second_zero, differences[v], first);
      differences[v] = first;
      return second;
    }

    HWY_INLINE void save(CascadeLanes& all, int link) const {
      poles.save(all, link);
      differences.store(all.difference(link + 1));
    }
  };

  /// The poles of the section after the last link, and the scales.
  struct Finish {
    Poles<any> poles;
    const T* scales;

    HWY_INLINE Finish(CascadeLanes& all, int link, const T* lane_scales)
        : poles(all, link + 1), scales(lane_scales) {}

    HWY_INLINE V step(int v, V value) {
      return hn::Mul(poles.step(v, value), hn::LoadU(D(), scales + v * lanes<T>));
    }

    HWY_INLINE void save(CascadeLanes& all, int link) const { poles.save(all, link + 1); }
  };

  /// Calls `use` with a link's type. Where a coefficient is 1 or -1 an addition
  /// gives the same bits, and many cores have adders beside their multipliers.
  template <class Use>
  HWY_INLINE void with_link(int link, const Use& use) const {
    const Section<T>& next = cascade_.sections[link + 1];
    const auto has_zeros = [&](T first_zero, T second_zero) {
      return cascade_.sections[link].sigma == 1 && next.first_zero == first_zero &&
             next.second_zero == second_zero;
    };
    if (has_zeros(-1, -1)) return use(std::type_identity<Link<1, -1, -1>>{});
    if (has_zeros(-1, 1)) return use(std::type_identity<Link<1, -1, 1>>{});
    if (has_zeros(1, 1)) return use(std::type_identity<Link<1, 1, 1>>{});
    use(std::type_identity<Link<any, any, any>>{});
  }

  /// Takes each value of a tile through the parts, in their order.
  template <class... Parts>
  HWY_NOINLINE void pass(Tile& tile, int link) {
    pass_through(tile, link, Parts(*this, link, tile.scales)...);
  }

  template <class... Parts>
  HWY_INLINE void pass_through(Tile& tile, int link, Parts... parts) {
    auto [first, count, step, scales, ahead, skip_mask] = tile;
#pragma GCC unroll 2
    for (std::int64_t row = 0; row < count; ++row) {
      if ((row & skip_mask) == 0) ahead.fetch(1);
#pragma GCC unroll 4
      for (int v = 0; v < vectors; ++v) {
        T* const at = first + row * step + v * lanes<T>;
        V value = hn::Load(D(), at);
        ((value = parts.step(v, value)), ...);
        hn::Store(value, D(), at);
      }
    }
    tile.ahead = ahead;
    (parts.save(*this, link), ...);
  }

  alignas(cache_line) T state_[state_rows][width];
  const Cascade<T>& cascade_;
};

}  // namespace spikefront::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
