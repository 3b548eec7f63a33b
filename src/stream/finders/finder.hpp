#pragma once

#include <cstdint>

#include "spikefront/core/blanking.hpp"
#include "spikefront/core/list_ref.hpp"
#include "stream/stage.hpp"

namespace spikefront::detail {

/// The latest preprocessed samples of a stream.
template <class T, class Space>
struct FinderInput {
  /// Live, what comes before the stream's first sample is NaN, until a `PrimeJob` fills it.
  Traces<T, Space> traces;
  BlankMask<Space> blanked;
  SampleClock clock;
};

/// The step that follows a `Pipeline`, from traces to spikes.
template <class T, class Space, class Value = T>
class Finder {
 public:
  virtual ~Finder() = default;

  /// The input that decides on a spike.
  virtual Reach reach() const = 0;
  /// Makes room for reports of up to so many samples, and returns the length of a list that suits
  /// one. In live mode both are the worst case.
  virtual std::int64_t reserve(Context<Space>& context, std::int64_t samples) = 0;

  /// Lists the spikes of `report`, by time. `input` holds what the recording has of their support.
  /// It may be asked for the same samples again. Neither waits nor allocates.
  virtual void find(Context<Space>& context, const FinderInput<T, Space>& input, SampleRange report,
                    ListRef<Value, Space> spikes) = 0;
  /// After `find` has given a truncated list for so many samples: how many to ask for next, or 0 if
  /// only that list was too small. Waits.
  virtual std::int64_t samples_to_retry(Context<Space>& context, std::int64_t samples) = 0;
};

/// One that compares each channel with a threshold.
template <class T, class Space>
class PeakFinder : public Finder<T, Space> {
 public:
  /// One for each channel, for the caller to fill.
  virtual Span<T, Space> thresholds() = 0;
  /// What the last `find` compared with the thresholds.
  virtual Traces<const T, Space> searched() const = 0;
};

}  // namespace spikefront::detail
