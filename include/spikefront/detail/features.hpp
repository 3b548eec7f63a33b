#pragma once

#include "spikefront/detail/waveforms.hpp"

namespace spikefront::detail {

/// A feature starts at 0, and takes `fma(basis[k], waveform[k], feature)` in ascending `k`.
template <class T, class Space>
struct FeaturesJob {
  Snippets<T, Space> snippets;
  const T* basis;  ///< `[components, width]`.
  int components;
  T* features;  ///< `[spikes, components, slots]`.
};

template <class T>
void run(Context<Host>& context, const FeaturesJob<T, Host>& job);
template <class T>
void run(Context<Device>& context, const FeaturesJob<T, Device>& job);

}  // namespace spikefront::detail
