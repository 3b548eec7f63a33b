#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "spikefront/core/context.hpp"
#include "spikefront/core/traces.hpp"
#include "spikefront/detail/stream.hpp"

namespace spikefront::detail {

/// The input that a step needs for its output. Output is made in blocks, on a grid that is fixed to
/// sample 0.
struct Reach {
  std::int64_t before = 0;  ///< Samples before a block.
  std::int64_t after = 0;   ///< Samples after a block.
  std::int64_t block = 1;

  std::int64_t block_start(std::int64_t sample) const { return floor_div(sample, block) * block; }

  /// The input for a finite range of output.
  SampleRange support(SampleRange output) const {
    if (output.empty()) return output;
    return {block_start(output.start) - before, block_start(output.stop - 1) + block + after};
  }

  /// The end of the output that input up to `stop` makes final.
  std::int64_t final_until(std::int64_t stop) const { return block_start(stop - after); }

  /// The most samples by which the output trails the input.
  std::int64_t latency() const { return after + block - 1; }

  friend bool operator==(const Reach&, const Reach&) = default;
};

/// A step of a `Pipeline`, from traces to traces. It owns what it keeps from call to call, since
/// the context's scratch memory lasts for one operation.
template <class T, class Space>
class Stage {
 public:
  virtual ~Stage() = default;

  /// In live mode, a block must be one sample.
  virtual Reach reach() const { return {}; }
  virtual int channels(int input_channels) const { return input_channels; }
  /// Whether input and output may be one view. That needs the default reach and channels.
  virtual bool in_place() const { return false; }
  /// For a stage that goes by what it, or a stage before it, remembers: how many samples before its
  /// reach must have passed by, though it does not read them.
  virtual std::int64_t run_in() const { return 0; }
  /// Called once, with the most samples that one `apply` is to fill.
  virtual void reserve(Context<Space>& /*context*/, std::int64_t /*samples*/) {}
  /// Called before each stream.
  virtual void restart(Context<Space>& /*context*/) {}

  /// Fills the next samples of the output, of which there is at least one. `input` holds what the
  /// recording has of their support, so an end that the stage meets is the recording's.
  ///
  /// Neither waits nor allocates. `clock` numbers the samples as the recording does. In live mode
  /// the launches depend only on `output.samples`, and copies of the first sample come before it.
  virtual void apply(Context<Space>& context, Traces<const T, Space> input, Traces<T, Space> output,
                     SampleClock clock) = 0;
};

template <class T, class Space>
using Stages = std::vector<std::unique_ptr<Stage<T, Space>>>;

}  // namespace spikefront::detail
