#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "io/formats/multiplexer.hpp"
#include "spikefront/core/channel_state.hpp"
#include "spikefront/core/traces.hpp"
#include "spikefront/io/column.hpp"

namespace spikefront::run {

/// What goes wrong with a Neuropixels 1.0 probe in an animal. Each fault comes at a fixed share of
/// the recording's length, so that a short one has them all. Values are in counts.
class Faults {
 public:
  static constexpr int rail = 512;

  struct Stretch {
    SampleRange samples;
    std::string_view cause;  ///< "saturated", "gap", or "excluded" for a light pulse with a margin.
  };

  /// The neural columns come first.
  Faults(const std::vector<io::Column>& columns, std::int64_t samples, std::uint64_t seed);

  /// In samples.
  static double delay(int channel) { return multiplexer.delay(channel); }

  int channels() const { return static_cast<int>(electrodes_.size()); }
  ChannelState health(int channel) const { return electrodes_[channel].health; }

  /// Of the tissue, in µm.
  double displacement(std::int64_t sample) const;

  /// In time order.
  std::vector<Stretch> intervals() const;

  /// What a channel keeps of a sound one's slow signal and own noise.
  float background(int channel, float slow, float noise) const {
    return electrodes_[channel].slow * slow + electrodes_[channel].noise * noise;
  }

  /// Adds the artefacts to time-major traces, clips them to the saturation level, and cuts the gap.
  void add_to(Traces<float, Host> traces) const;

 private:
  static constexpr io::internal::Multiplexer multiplexer = io::internal::np1_multiplexer;

  /// How much of each signal reaches a channel.
  struct Electrode {
    ChannelState health = ChannelState::good;

    float slow = 0;
    float noise = 1;
    float common = 0;
    float light = 0;
    float jolt = 0;
    float hum = 0;
  };

  struct Transient {
    std::int64_t sample;
    double size;
  };

  /// `signal(t)`, for `t` in samples from `origin`, as each channel samples it within `span`.
  template <class Signal>
  void add_shared(Traces<float, Host> traces, SampleRange span, std::int64_t origin,
                  float Electrode::* share, Signal signal) const;
  void add_common_noise(Traces<float, Host> traces) const;
  void add_pops(int channel, Traces<float, Host> traces) const;

  std::int64_t samples_;
  std::uint64_t seed_;
  std::vector<Electrode> electrodes_;
  std::vector<Transient> transients_;
  std::vector<SampleRange> pulses_;
  std::vector<SampleRange> jolts_;
  SampleRange gap_;
};

}  // namespace spikefront::run
