// Each waveform is gathered straight into its place in the output.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/waveforms.cpp"
#include <hwy/foreach_target.h>

#include "cpu/waveforms-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spikefront::detail::HWY_NAMESPACE {
namespace {

template <class T>
void execute(Context<Host>& context, const WaveformsJob<T, Host>& job) {
  const Snippets<T, Host>& snippets = job.snippets;
  const int slots = snippets.table.slots;
  const std::int64_t size = std::int64_t{snippets.width} * slots;
  Team(context, snippets.size(), size * std::int64_t{sizeof(T)})
      .for_each([&](std::int64_t spike, int) {
        T* const waveform = job.waveforms + spike * size;
        if (!snippets.accepts(spike)) {
          std::fill_n(waveform, size, not_a_number<T>);
          return;
        }
        prefetch_waveform(snippets, spike + 1);
        if (snippets.table.sizes[snippets.channels[spike]] < slots) std::fill_n(waveform, size, 0);
        cut_waveform(snippets, spike, waveform, slots);
      });
}

}  // namespace
}  // namespace spikefront::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
SPIKEFRONT_RUN_FLOAT_AND_DOUBLE(WaveformsJob)
#endif
