// Cuts one spike's waveform, for all the operations that describe spikes.

#if defined(SPIKEFRONT_CPU_WAVEFORMS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SPIKEFRONT_CPU_WAVEFORMS_INL
#undef SPIKEFRONT_CPU_WAVEFORMS_INL
#else
#define SPIKEFRONT_CPU_WAVEFORMS_INL
#endif

#include "cpu/tiles-inl.hpp"
#include "spikefront/detail/waveforms.hpp"

HWY_BEFORE_NAMESPACE();
namespace spikefront::detail::HWY_NAMESPACE {

/// Copies the used slots of an accepted spike to `[width, pitch]` values, and returns their number.
template <class T>
int cut_waveform(const Snippets<T, Host>& snippets, std::int64_t spike, T* values,
                 std::int64_t pitch) {
  const std::int32_t* const row = snippets.table.row(snippets.channels[spike]);
  const int used = snippets.table.sizes[snippets.channels[spike]];
  if (used == 0) return 0;
  const SampleRange span = snippets.span(spike);
  const View<T> waveform = tile_at(values, Layout::time_major, used, span, pitch);
  if (snippets.is_at_edge(span)) {
    for (std::int64_t t = span.start; t < span.stop; ++t) {
      for (int slot = 0; slot < used; ++slot) waveform(slot, t) = snippets.nearest(row[slot], t);
    }
  } else {
    gather(snippets.traces, row, 0, waveform);
  }
  return used;
}

/// Asks for the memory of a spike that may not exist, if its channels lie together.
template <class T>
void prefetch_waveform(const Snippets<T, Host>& snippets, std::int64_t spike) {
  if (spike >= snippets.size() || !snippets.accepts(spike)) return;
  const std::int32_t* const row = snippets.table.row(snippets.channels[spike]);
  const int used = snippets.table.sizes[snippets.channels[spike]];
  const int spread = used == 0 ? 0 : row[used - 1] - row[0] + 1;
  if (spread <= 0 || spread > 2 * used) return;
  constexpr std::int64_t most_lines = 512;
  Lookahead(channels_of(snippets.traces.slice(snippets.span(spike)), row[0], spread))
      .fetch(most_lines);
}

}  // namespace spikefront::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
