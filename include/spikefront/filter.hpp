#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "spikefront/core/buffer.hpp"
#include "spikefront/detail/checks.hpp"
#include "spikefront/detail/filter.hpp"

namespace spikefront {

/// The frequencies that a filter passes.
struct Band {
  double sample_rate = 0;  ///< In Hz. It has to be given.
  double low = 300;        ///< In Hz.
  double high = 6000;      ///< In Hz. 0 makes a high-pass.
  int order = 5;           ///< From 1 to 8.
  /// Gives the low edge the order 1, and leaves `order` to the high edge. By default a causal
  /// filter does, since there a steeper low edge rings, and a large spike is then reported twice.
  std::optional<bool> gentle{};

  friend bool operator==(const Band&, const Band&) = default;
};

/// A Butterworth band-pass or high-pass, as `scipy.signal.butter` designs it.
class Butterworth {
 public:
  /// Refuses a band that `float` cannot filter to the documented accuracy: one that is very low or
  /// very narrow for the sample rate, or has a high edge above 49.5% of it.
  explicit Butterworth(const Band& band);

  const Band& band() const { return band_; }

  /// The input that the zero-phase filter reads to give the (finite) range `output`.
  SampleRange support(SampleRange output) const {
    if (output.empty()) return output;
    return {grid_.block(detail::floor_div(output.start, grid_.length)).start - grid_.warm_up,
            grid_.block(detail::floor_div(output.stop - 1, grid_.length)).stop + grid_.warm_up};
  }

  const detail::Cascade<double>& cascade() const { return cascade_; }  ///< For the library's use.
  const detail::BlockGrid& grid() const { return grid_; }              ///< For the library's use.

 private:
  Band band_;
  detail::Cascade<double> cascade_{};
  detail::BlockGrid grid_{};
};

/// Each array is left out, or has a value per output channel.
template <class T, class Space>
struct FilterOptions {
  detail::KeptSpan<std::int32_t, Space> columns{};  ///< A column that the input lacks gives zeros.
  detail::KeptSpan<T, Space> gains{};
  /// A jump into, within or out of a blanked interval counts as no change, so its edges do not
  /// ring. The mask has to start a sample before the input, unless the recording starts there.
  BlankMask<Space> blanked{};
};

/// A filter that writes `T` reads `T` or `int16_t`.
template <class In, class T>
concept FilterInput =
    std::same_as<std::remove_const_t<In>, T> || std::same_as<std::remove_const_t<In>, std::int16_t>;

namespace detail {

template <class In, class T, class Space>
FilterArguments<std::remove_const_t<In>, T, Space> filter_arguments(
    Traces<In, Space> input, Traces<T, Space> output, const Butterworth& filter,
    const FilterOptions<T, Space>& options) {
  check_traces("input", input);
  check_traces("output", output);
  check_columns(options.columns, input.channels, output.channels);
  check_size_if_given("gains", options.gains, output.channels, "output channel");
  check_mask(options.blanked);
  return {input,
          output,
          rounded<T>(filter.cascade()),
          data_if_given(options.columns),
          data_if_given(options.gains),
          options.blanked};
}

inline Band for_causal_use(Band band) {
  band.gentle = band.gentle.value_or(true);
  return band;
}

/// The channels that have a NaN or an infinity in a `CausalJob`'s state.
template <class T>
std::vector<std::int32_t> spoilt_channels(const std::vector<T>& state, int channels);

}  // namespace detail

/// Filters forwards and backwards, as `scipy.signal.sosfiltfilt` does over the whole of `input`.
///
/// `output` may be any interval of the input's samples, in either layout, but not the same memory.
/// A long recording can go in pieces: if `input` holds what the recording has of
/// `filter.support(output.range())`, under the recording's sample numbers, the bits are those of
/// the whole. Does not wait.
template <Real T, FilterInput<T> In, class Space>
void filter_zero_phase(Context<Space>& context, Traces<In, Space> input, const Butterworth& filter,
                       Traces<T, Space> output,
                       const detail::Given<FilterOptions<T, Space>>& options = {}) {
  const auto arguments = detail::filter_arguments(input, output, filter, options);
  detail::check_apart("input", input, "output", output);
  if (output.samples == 0) return;
  detail::check_interval_of(input, output);
  detail::run(context,
              detail::ZeroPhaseJob<std::remove_const_t<In>, T, Space>{arguments, filter.grid()});
}

/// Filters a stream forwards only, as `scipy.signal.sosfilt` does from the steady state of the
/// first sample. The band is `gentle` unless it says otherwise. How the stream is cut into calls
/// changes no bit.
template <Real T, class Space>
class CausalFilter {
 public:
  /// For `channels` output channels. Does not wait.
  CausalFilter(Context<Space>& context, const Butterworth& filter, int channels)
      : filter_(detail::for_causal_use(filter.band())), channels_(channels) {
    detail::check_channels("channels", channels);
    state_ = detail::zeros<T>(context, std::int64_t{channels} * detail::causal_state_rows);
  }

  /// Filters the next samples. `output` may be the same view as `input` if no columns are chosen.
  /// The state stays in the context's memory space. Does not wait.
  template <FilterInput<T> In>
  void apply(Context<Space>& context, Traces<In, Space> input, Traces<T, Space> output,
             const FilterOptions<T, Space>& options = {}) {
    check_not_moved_from();
    const auto arguments =
        detail::filter_arguments(input, output.starting_at(input.first_sample), filter_, options);
    detail::require(output.channels == channels_ && output.samples == input.samples,
                    "output has {} channels and {} samples, but needs {} and {}", output.channels,
                    output.samples, channels_, input.samples);
    detail::check_numbered_alike(input, output);
    detail::check_in_place_or_apart(input, output);
    if (!options.columns.empty()) detail::check_apart("input", input, "output", output);
    if (input.samples == 0) return;
    detail::run(context,
                detail::CausalJob<std::remove_const_t<In>, T, Space>{arguments, state_.data()});
  }

  /// Makes the next sample the first of a new stream. Does not wait.
  void reset(Context<Space>& context) {
    check_not_moved_from();
    detail::zero(context, state_.span());
  }

  /// The channels that have met a NaN or an infinity since the last reset. Each starts afresh
  /// within 64 samples of one. Waits.
  [[nodiscard]] std::vector<std::int32_t> spoilt_channels(Context<Space>& context) const {
    check_not_moved_from();
    return detail::spoilt_channels(download(context, state_), channels_);
  }

 private:
  void check_not_moved_from() const {
    detail::require_not_moved_from(state_.size() != 0, "a filter");
  }

  Butterworth filter_;
  int channels_;
  Buffer<T, Space> state_;
};

}  // namespace spikefront
