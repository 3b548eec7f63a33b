#pragma once

// Runs the public calls on synthetic data, apart from the caller's context and memory.

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "spikefront/convert.hpp"
#include "spikefront/crossings.hpp"
#include "spikefront/filter.hpp"
#include "spikefront/match.hpp"
#include "spikefront/noise.hpp"
#include "spikefront/peaks.hpp"
#include "spikefront/reference.hpp"
#include "spikefront/templates.hpp"
#include "tuning/race.hpp"
#include "tuning/signal.hpp"
#include "tuning/tuner.hpp"
#include "tuning/units.hpp"

namespace spikefront::detail {

inline Context<Host> separate_context_like(const Context<Host>& context) {
  return Context<Host>({.threads = context.threads(), .tuning = {.use_cache = false}});
}

inline Context<Device> separate_context_like(const Context<Device>& context) {
  return Context<Device>({.device = context.device(), .tuning = {.use_cache = false}});
}

/// Once a buffer is far larger than the caches and keeps every core busy, more of it tells nothing.
inline std::int64_t most_trial_bytes(const Context<Host>& context) {
  return std::int64_t{std::clamp(context.threads(), 2, 8)} << 25;
}

inline std::int64_t most_trial_bytes(const Context<Device>& context) {
  return static_cast<std::int64_t>(std::min(std::size_t{1} << 29, context.free_memory() / 8));
}

/// Times the variants of operations on traces of one shape.
template <class T, class Space>
class Trials {
  using Call = std::function<void()>;
  using Use = std::function<void(const Call&)>;

 public:
  struct Operation {
    const TuningTable* table;
    /// Sets up what the operation needs, and hands its call to `use`.
    void (Trials::*with_call)(const Use& use);
  };

  /// Every tunable operation, in the order of reports.
  static constexpr auto operations() {
    using Tables = TuningOf<Space>;
    return std::array{Operation{&Tables::mean, &Trials::reference<Reference::mean>},
                      Operation{&Tables::median, &Trials::reference<Reference::median>},
                      Operation{&Tables::peaks, &Trials::peaks},
                      Operation{&Tables::crossings, &Trials::crossings},
                      Operation{&Tables::templates, &Trials::templates},
                      Operation{&Tables::filter, &Trials::filter},
                      Operation{&Tables::noise, &Trials::noise},
                      Operation{&Tables::match, &Trials::match}};
  }

  Trials(const Context<Space>& model, Layout layout, int channels, std::int64_t samples)
      : context_(separate_context_like(model)),
        shape_{nullptr, channels, fitting(channels, samples), 0, layout},
        input_(context_, channels * shape_.samples),
        heights_(upload(context_, std::vector<T>(channels, Signal::height))) {
    shape_.pitch = shape_.row_length();
    fill_input();
  }

  /// The arguments after `problem` are those of `race`.
  std::optional<RaceResult> compare(const Problem& problem, const std::vector<Variant>& variants,
                                    Clock::time_point enough, Clock::time_point deadline) {
    std::optional<RaceResult> result;
    const Use use = [&](const Call& call) {
      std::vector<int> batches(variants.size());
      const auto seconds_of = [&](int index) {
        force_variant(context_, *problem.table, variants[index]);
        int& batch = batches[index];
        if (batch == 0) {
          time(call, 1);  // Loads the kernel, and allocates its scratch memory.
          batch = static_cast<int>(std::clamp(least_batch_seconds / time(call, 1), 1.0, 100.0));
        }
        return time(call, batch);
      };
      result = race(static_cast<int>(variants.size()), seconds_of, enough, deadline);
    };
    for (const Operation& operation : operations()) {
      if (operation.table == problem.table) (this->*operation.with_call)(use);
    }
    return result;
  }

 private:
  /// Long enough that the wait at the end hardly counts.
  static constexpr double least_batch_seconds = 0.002;

  static constexpr std::int64_t most_matched_values = std::same_as<Space, Host> ? 1 << 21 : 1 << 26;

  std::int64_t fitting(int channels, std::int64_t samples) const {
    const auto most = most_trial_bytes(context_) / channels / static_cast<int>(sizeof(T));
    return std::max<std::int64_t>(1, std::min(samples, most));
  }

  template <class V>
  Traces<V, Space> view(Buffer<V, Space>& buffer) const {
    return {buffer.data(), shape_.channels, shape_.samples, shape_.pitch, shape_.layout};
  }

  /// Makes a short interval on the host, and doubles it where it is needed.
  void fill_input() {
    const int channels = shape_.channels;
    const std::int64_t length = std::min<std::int64_t>(shape_.samples, (1 << 21) / channels);
    std::vector<T> values(channels * length);
    const auto interval = shape_.is_time_major()
                              ? time_major<Host>(values.data(), channels, length)
                              : channel_major<Host>(values.data(), channels, length);
    const Signal signal(channels);
    for (int channel = 0; channel < channels; ++channel) {
      for (std::int64_t t = 0; t < length; ++t) interval(channel, t) = signal(channel, t);
    }
    const Traces<T, Space> input = view(input_);
    copy(context_, interval, input.slice({0, length}));
    for (std::int64_t done = length; done < input.samples; done *= 2) {
      const Traces<T, Space> next = input.slice({done, 2 * done});
      copy(context_, input.slice({0, next.samples}), next);
    }
    context_.wait();
  }

  double time(const Call& call, int repeats) {
    const auto start = Clock::now();
    for (int repeat = 0; repeat < repeats; ++repeat) call();
    context_.wait();
    return std::chrono::duration<double>(Clock::now() - start).count() / repeats;
  }

  Traces<const T, Space> input() { return view(input_); }

  template <Reference Method>
  void reference(const Use& use) {
    Buffer<T, Space> output(context_, input_.size());
    use([&] { subtract_reference(context_, input(), view(output), {.method = Method}); });
  }

  void peaks(const Use& use) {
    const PeakList<T, Space> list(context_, usual_capacity(input()));
    use([&] { find_peaks(context_, input(), heights_, list); });
  }

  void crossings(const Use& use) {
    const CrossingList<Space> list(context_, usual_capacity(input()));
    use([&] {
      find_crossings(context_, input(), heights_, list, {.direction = Direction::falling});
    });
  }

  void templates(const Use& use) {
    const std::int64_t count = 1 + shape_.samples / 30;
    const int units = static_cast<int>(std::min<std::int64_t>(1 + count / 40, 256));
    const LabelledSpikes spikes(count, shape_.samples, units);
    const auto samples = upload(context_, spikes.samples);
    const auto labels = upload(context_, spikes.labels);
    Templates<Space, T> accumulator(context_, shape_.channels, units);
    use([&] { accumulator.add(context_, input(), samples.span(), labels.span()); });
  }

  void filter(const Use& use) {
    Buffer<std::int16_t, Space> counts(context_, input_.size());
    Buffer<T, Space> output(context_, input_.size());
    const Butterworth band_pass(Band{.sample_rate = 30000});
    convert(context_, input(), view(counts));
    use([&] { filter_zero_phase(context_, view(counts), band_pass, view(output)); });
  }

  void noise(const Use& use) {
    Buffer<T, Space> levels(context_, shape_.channels);
    use([&] { measure_noise(context_, input(), levels); });
  }

  void match(const Use& use) {
    if constexpr (std::same_as<T, float>) {
      // Its time for each value is many times that of the others.
      const Traces<const T, Space> part = input().slice({0, most_matched_values / shape_.channels});
      const TemplateMatcher matcher(context_, made_up_units(shape_.channels, shape_.channels),
                                    {.threshold = 7 * Signal::noise_level});
      const UnitSpikeList<Space> list(context_, usual_capacity(part));
      use([&] { matcher.find(context_, part, list); });
    }
  }

  Context<Space> context_;
  Traces<T, Space> shape_;
  Buffer<T, Space> input_;
  Buffer<T, Space> heights_;
};

}  // namespace spikefront::detail
