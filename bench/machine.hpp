#pragma once

// What a benchmark needs of each back end: data, a clock, and the two yardsticks.

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>

#include "spikefront/core/context.hpp"
#include "spikefront/core/traces.hpp"
#include "tuning/signal.hpp"

namespace spikefront::bench {

enum class Texture {
  usual,
  ties,      ///< About seven distinct values.
  outliers,  ///< Heavy tails, and one channel in a hundred saturated.
  zeros,     ///< Every other second is zero, which lets a filter's state decay into denormals.
};

struct Source {
  detail::Signal signal;
  Texture texture;

  SPIKEFRONT_HD float operator()(int channel, std::int64_t sample) const {
    const float value = signal(channel, sample);
    switch (texture) {
      case Texture::ties:
        return rintf(value / detail::Signal::noise_level);
      case Texture::outliers: {
        if (channel % 100 == 7) return channel % 200 == 7 ? 32767 : -32768;
        const auto uniform = detail::scramble(~signal.place(channel, sample)) % 4096 + 1;
        return value * 4096 / static_cast<float>(uniform);
      }
      case Texture::zeros:
        return sample / 30000 % 2 == 0 ? value : 0;
      default:
        return value;
    }
  }
};

template <class T>
void fill(Context<Host>& context, Traces<T, Host> traces, const Source& source);
template <class T>
void fill(Context<Device>& context, Traces<T, Device> traces, const Source& source);

/// The seconds that `work` takes. On a device that is the time between two events on the context's
/// stream, starting with a cold L2 cache and with the launches already queued.
double seconds_of(Context<Host>& context, const std::function<void()>& work);
double seconds_of(Context<Device>& context, const std::function<void()>& work);

/// The yardsticks. On the CPU they use the context's number of threads. `data` is aligned as a
/// `Buffer` is.
void read_once(Context<Host>& context, const void* data, std::size_t bytes);
void read_once(Context<Device>& context, const void* data, std::size_t bytes);
void copy_once(Context<Host>& context, const void* data, void* to, std::size_t bytes);
void copy_once(Context<Device>& context, const void* data, void* to, std::size_t bytes);

}  // namespace spikefront::bench
