#pragma once

// Runs one test body on each back end and value type. A test that needs a GPU has "Device" in its
// name, and is skipped where there is none.

#include <gtest/gtest.h>

#include <functional>
#include <initializer_list>
#include <iosfwd>
#include <memory>
#include <memory_resource>
#include <vector>

#include "spikefront/core/channel_rows.hpp"
#include "spikefront/core/context.hpp"
#include "support/oracle.hpp"
#include "support/placement.hpp"
#include "support/random.hpp"
#include "support/signals.hpp"

#define SPIKEFRONT_SKIP_WITHOUT_GPU()                           \
  if (const auto gpu = ::spikefront::gpu_status(); !gpu.usable) \
  GTEST_SKIP() << "no GPU: " << gpu.description

/// Runs the `TEST_P`s of a suite that derives from `TargetTest`.
#define SPIKEFRONT_ON_EVERY_TARGET(Suite)                                               \
  INSTANTIATE_TEST_SUITE_P(, Suite, ::testing::ValuesIn(::spikefront::test::targets()), \
                           ::testing::PrintToStringParamName())

/// The same, for tests that have no value type.
#define SPIKEFRONT_ON_EVERY_BACK_END(Suite)                                               \
  INSTANTIATE_TEST_SUITE_P(, Suite, ::testing::ValuesIn(::spikefront::test::back_ends()), \
                           ::testing::PrintToStringParamName())

namespace spikefront::test {

/// Lowers the limit of shared memory to `$SPIKEFRONT_TEST_SHARED_KB`, if that is set.
void imitate_smaller_card(Context<Device>& context);

/// A context that neither reads nor writes the tuning cache, and may imitate a smaller GPU.
template <class Space>
Context<Space> make_context(std::pmr::memory_resource* allocator = nullptr) {
  // Not by designators, which nvcc 12.0 garbles in a template.
  std::conditional_t<std::same_as<Space, Host>, HostOptions, DeviceOptions> options;
  options.allocator = allocator;
  options.tuning.use_cache = false;
  Context<Space> context(options);
  if constexpr (std::same_as<Space, Device>) imitate_smaller_card(context);
  return context;
}

struct Target {
  bool device;
  Precision precision;
};
std::vector<Target> targets();
std::vector<Target> back_ends();
std::ostream& operator<<(std::ostream& out, const Target& target);

/// Only the lambda given to `on_target` is compiled for each target, so keep that small.
class TargetTest : public testing::TestWithParam<Target> {
 protected:
  void SetUp() override;

  static Precision precision() { return GetParam().precision; }

  /// Returns `body(context)`.
  template <class Body>
  auto on_back_end(Body body) {
#if SPIKEFRONT_HAS_CUDA
    if (device_) return body(*device_);
#endif
    return body(*host_);
  }

  /// Returns `body(context, T{})`, where `T` is `float` or `double`.
  template <class Body>
  auto on_target(Body body) {
    return on_back_end([&](auto& context) {
      return precision().single ? body(context, float{}) : body(context, double{});
    });
  }

  /// Seeded test data.
  Random random{1};
  Signals signals(int channels, std::int64_t samples, Distribution distribution) {
    return random.signals(channels, samples, distribution, precision());
  }

 private:
  std::shared_ptr<Context<Host>> host_;
  std::shared_ptr<Context<Device>> device_;
};

/// Whether `call` throws `std::invalid_argument` with each of `words` in its message.
testing::AssertionResult refused(const std::function<void()>& call,
                                 std::initializer_list<const char*> words);

/// Each channel's neighbours are those up to `reach` channels away.
oracle::Rows line(int channels, int reach);
ChannelRows channel_rows(const oracle::Rows& rows);

/// Two of the `placements`, for sweeps that are too long to try them all.
std::vector<Placement> one_of_each_layout(Random& random);

/// Each of `edges`, with the numbers just below and above it.
std::vector<int> around(std::initializer_list<int> edges);

}  // namespace spikefront::test
