// The skeleton of peaks and crossings: read the traces once, mark the hits, and list them in order.
//
// A rule has:
//   levels(channel)               the two values that it compares a channel with;
//   suspects(d, window, levels)   a cheap mask that holds every hit;
//   hits(d, window, levels)       the exact mask;
//   value_at(channel, sample)     what to list for a hit;
//   previous()                    the values before the first sample, if that is in the range.

#if defined(SPIKEFRONT_CPU_SEARCH_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SPIKEFRONT_CPU_SEARCH_INL
#undef SPIKEFRONT_CPU_SEARCH_INL
#else
#define SPIKEFRONT_CPU_SEARCH_INL
#endif

#include <algorithm>
#include <array>
#include "cpu/marks.hpp"
#include "cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spikefront::detail::HWY_NAMESPACE {

/// Values, and those a sample earlier and later. A rule reads only the ones that exist.
template <class T>
struct Window {
  const T* before;
  const T* now;
  const T* after;

  Window operator+(std::int64_t step) const { return {before + step, now + step, after + step}; }
};

template <class D>
struct Levels {
  hn::Vec<D> first;
  hn::Vec<D> second;
};

template <class D>
HWY_INLINE std::uint64_t bits_of(D d, hn::Mask<D> mask) {
  static_assert(lanes_of<D> <= 16);
  std::uint8_t bytes[8] = {};
  hn::StoreMaskBits(d, mask, bytes);
  return bytes[0] | std::uint64_t{bytes[1]} << 8;
}

template <class T, class Rule>
class Scanner {
 public:
  /// Narrow rows that adjoin are scanned this many at a time, as one line.
  static std::int64_t rows_per_line(const View<const T>& traces) {
    const bool folds = traces.is_time_major() && traces.pitch == traces.channels;
    return folds && traces.channels < 2 * mark_bits ? mark_bits : 1;
  }
  /// The size of each of the two arrays of levels, which repeat for every row of a line.
  static std::int64_t levels_size(const View<const T>& traces) {
    return whole_lines<T>(std::min(rows_per_line(traces), traces.samples + 1) * traces.channels);
  }
  static std::int64_t most_marks(const View<const T>& traces, std::int64_t samples) {
    const std::int64_t rows = rows_per_line(traces);
    const std::int64_t of_first_sample = traces.channels;
    return of_first_sample +
           (traces.is_time_major()
                ? ceil_div(samples, rows) * ceil_div(rows * traces.channels, mark_bits)
                : traces.channels * ceil_div(samples, mark_bits));
  }

  Scanner(const View<const T>& traces, const Rule& rule, T* levels)
      : traces_(traces), rule_(rule), first_(levels), second_(levels + levels_size(traces)) {
    const std::int64_t size = levels_size(traces);
    for (int c = 0; c < traces.channels; ++c) {
      const std::array<T, 2> pair = rule.levels(c);
      for (std::int64_t i = c; i < size; i += traces.channels) {
        first_[i] = pair[0];
        second_[i] = pair[1];
      }
    }
  }

  /// Writes the marks of a range, and returns their end.
  Mark* scan(SampleRange range, Mark* marks) const {
    if (range.start == traces_.first_sample) {
      for (int c = 0; c < traces_.channels; ++c) {
        const T* const now = &traces_(c, range.start);
        marks = scan_channel({rule_.previous() + c, now, now}, c, 1, marks);
      }
      if (++range.start == range.stop) return marks;
    }
    if (!traces_.is_time_major()) {
      for (int c = 0; c < traces_.channels; ++c) {
        marks = scan_channel(window_at(c, range.start), c, range.size(), marks);
      }
      return marks;
    }
    const auto levels_at = [first = first_, second = second_](auto d, std::int64_t i) HWY_ATTR {
      return Levels<decltype(d)>{hn::LoadU(d, first + i), hn::LoadU(d, second + i)};
    };
    const std::int64_t rows = rows_per_line(traces_);
    const std::int64_t row_bytes = traces_.pitch * value_bytes;
    const std::int64_t batch = round_up(ceil_div(32 << 10, row_bytes), rows);
    for (std::int64_t start = range.start; start < range.stop; start += batch) {
      FourStreams ahead(&traces_(0, start), batch * row_bytes, batch * row_bytes);
      const std::int64_t stop = std::min(start + batch, range.stop);
      for (std::int64_t sample = start; sample < stop; sample += rows) {
        const std::int64_t size = std::min(rows, stop - sample) * traces_.channels;
        marks = scan_line(window_at(0, sample), size, levels_at, ahead, marks);
      }
    }
    return marks;
  }

 private:
  static constexpr std::int64_t value_bytes = sizeof(T);

  Window<T> window_at(int channel, std::int64_t sample) const {
    const T* const now = &traces_(channel, sample);
    const std::int64_t stride = traces_.sample_stride();
    return {now - stride, now, now + stride};
  }

  HWY_NOINLINE Mark* scan_channel(Window<T> window, int channel, std::int64_t size,
                                  Mark* marks) const {
    const auto levels_at =
        [first = first_[channel], second = second_[channel]](auto d, std::int64_t)
            HWY_ATTR { return Levels<decltype(d)>{hn::Set(d, first), hn::Set(d, second)}; };
    FourStreams next_channel(window.now, traces_.pitch * value_bytes, size * value_bytes);
    return scan_line(window, size, levels_at, next_channel, marks);
  }

  template <class LevelsAt>
  HWY_INLINE Mark* scan_line(Window<T> window, std::int64_t size, LevelsAt levels_at,
                             FourStreams& ahead, Mark* marks) const {
    const Full<T> full;
    const Rule rule = rule_;
    for (std::int64_t start = 0; start < size; start += mark_bits) {
      if (size >= mark_bits) {
        // The last test of a line overlaps the one before.
        const std::int64_t first = std::min(start, size - mark_bits);
        for (int i = 0; i < mark_bits; i += FourStreams::count * whole_lines<T>(1)) ahead.fetch();
        auto suspects = rule.suspects(full, window + first, levels_at(full, first));
#pragma GCC unroll 8
        for (int i = lanes<T>; i < mark_bits; i += lanes<T>) {
          suspects = hn::Or(suspects,
                            rule.suspects(full, window + (first + i), levels_at(full, first + i)));
        }
        if (HWY_LIKELY(hn::AllFalse(full, suspects))) continue;
      }
      std::uint64_t bits = 0;
      for_each_vector<T>(
          std::min<std::int64_t>(mark_bits, size - start), [&](auto d, std::int64_t i) HWY_ATTR {
            bits |= bits_of(d, rule.hits(d, window + (start + i), levels_at(d, start + i))) << i;
          });
      if (bits != 0) *marks++ = {window.now + start - traces_.data, bits};
    }
    return marks;
  }

  View<const T> traces_;
  Rule rule_;
  T* first_;
  T* second_;
};

/// Slabs are long enough to stream well, and yet every thread gets several.
template <class T>
std::int64_t slab_length(Context<Host>& context, const TuningTable& table,
                         const View<const T>& traces, std::int64_t samples) {
  const std::int64_t usual = table.in(traces.layout).usual_tile(traces.channels);
  const std::int64_t share = std::max<std::int64_t>(samples / context.threads() / 4, 1);
  return round_up(std::min(choose_tile(context, table, traces, usual), share), mark_bits);
}

template <class T, class Value, class Rule>
void search(Context<Host>& context, const TuningTable& table, const View<const T>& traces,
            SampleRange range, const Rule& rule, const SearchOutput<Value, Host>& output) {
  using Scan = Scanner<T, Rule>;
  using Lister = MarkLister<T, Value>;
  constexpr std::int64_t entry_cost = 256;
  const std::int64_t length = slab_length(context, table, traces, range.size());
  const std::int64_t count = ceil_div(range.size(), length);
  const std::int64_t room = Scan::most_marks(traces, std::min(length, range.size()));
  const auto [levels, slabs, marks, cursors] = scratch_arrays<T, Slab, Mark, std::int64_t>(
      context, 2 * Scan::levels_size(traces), count, count * room,
      Lister::cursors_needed(traces, output.order, count, length, context.threads()));
  const Scan scanner(traces, rule, levels);
  const Lister lister(traces, output, {slabs, slabs + count}, length, cursors);

  Team(context, count, length * traces.channels * std::int64_t{sizeof(T)} / 2)
      .for_each([&](std::int64_t i, int) {
        const SampleRange part = piece_of(range, length, i);
        slabs[i] = {part, marks + i * room, scanner.scan(part, marks + i * room)};
        lister.count(i);
      });
  const std::int64_t found = lister.place();
  if (found == 0) return;
  Team(context, count, found * entry_cost / count).for_each([&](std::int64_t i, int worker) {
    lister.write(i, worker,
                 [&](int channel, std::int64_t sample) { return rule.value_at(channel, sample); });
  });
}

}  // namespace spikefront::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
