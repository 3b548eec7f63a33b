// A waveform is cut into the first-level cache, and projected there with a slot in each lane.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/features.cpp"
#include <hwy/foreach_target.h>

#include "cpu/waveforms-inl.hpp"
#include "spikefront/detail/features.hpp"

HWY_BEFORE_NAMESPACE();
namespace spikefront::detail::HWY_NAMESPACE {
namespace {

/// Sums that wait for their last step leave time for this many others.
constexpr int components_at_once = 6;

/// Projects a vector of slots on the components from `first`, and stores the first `used` lanes.
template <class T>
void project(const FeaturesJob<T, Host>& job, const T* waveform, std::int64_t pitch, int first,
             int used, T* features) {
  const Full<T> d;
  const int width = job.snippets.width;
  const int count = std::min(components_at_once, job.components - first);
  const T* rows[components_at_once];
  hn::Vec<Full<T>> sums[components_at_once];
  for (int c = 0; c < components_at_once; ++c) {
    rows[c] = job.basis + std::int64_t{first + std::min(c, count - 1)} * width;
    sums[c] = hn::Zero(d);
  }
  for (int k = 0; k < width; ++k) {
    const auto values = hn::Load(d, waveform + k * pitch);
    HWY_UNROLL(6)
    for (int c = 0; c < components_at_once; ++c) {
      sums[c] = multiply_add(hn::Set(d, rows[c][k]), values, sums[c]);
    }
  }
  HWY_ALIGN T stored[components_at_once][lanes<T>];
  for (int c = 0; c < components_at_once; ++c) hn::Store(sums[c], d, stored[c]);
  for (int c = 0; c < count; ++c) {
    std::copy_n(stored[c], used, features + std::int64_t{first + c} * job.snippets.table.slots);
  }
}

template <class T>
void execute(Context<Host>& context, const FeaturesJob<T, Host>& job) {
  const Snippets<T, Host>& snippets = job.snippets;
  const std::int64_t pitch = round_up(snippets.table.slots, lanes<T>);
  const std::int64_t tile = whole_lines<T>(pitch * snippets.width);
  const std::int64_t size = std::int64_t{job.components} * snippets.table.slots;
  const auto [tiles] = scratch_arrays<T>(context, tile * context.threads());
  Team(context, snippets.size(), 2 * tile * std::int64_t{sizeof(T)})
      .share([&](std::int64_t first, std::int64_t last, int worker) {
        T* const waveform = tiles + worker * tile;
        std::fill_n(waveform, tile, 0);  // Unused lanes are computed too.
        for (std::int64_t spike = first; spike < last; ++spike) {
          T* const features = job.features + spike * size;
          const bool accepted = snippets.accepts(spike);
          std::fill_n(features, size, accepted ? 0 : not_a_number<T>);
          if (!accepted) continue;
          const int used = cut_waveform(snippets, spike, waveform, pitch);
          prefetch_waveform(snippets, spike + 1);
          for (int slot = 0; slot < used; slot += lanes<T>) {
            for (int c = 0; c < job.components; c += components_at_once) {
              project(job, waveform + slot, pitch, c, std::min(lanes<T>, used - slot),
                      features + slot);
            }
          }
        }
      });
}

}  // namespace
}  // namespace spikefront::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
SPIKEFRONT_RUN_FLOAT_AND_DOUBLE(FeaturesJob)
#endif
