#pragma once

// How the back ends and the tuner talk about ways to run an operation.

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string_view>
#include <vector>

#include "spikefront/core/context.hpp"
#include "spikefront/core/traces.hpp"

namespace spikefront::detail {

/// Raised whenever a kernel or a tuning table changes, which makes cached choices stale.
inline constexpr int kernel_version = 2;

/// One way to run an operation. A field of 0 leaves that choice to the back end, so `Variant{}` is
/// the built-in default. A back end fits any variant to the size at hand, with the same result.
struct Variant {
  int threads = 0;  ///< Per block.
  int work = 0;     ///< Values per thread.
  int tile = 0;     ///< The tile's extent along time, or along channels for templates and noise.

  friend bool operator==(const Variant&, const Variant&) = default;
};

/// A variant's field, or the default if it leaves that choice open.
inline int chosen(int field, std::int64_t otherwise) {
  return field > 0 ? field : static_cast<int>(otherwise);
}

/// The defaults of an operation in one layout, and what the tuner tries in their place: every
/// combination of `threads`, `work` and `tiles`.
struct Policy {
  Variant usual{};      ///< Where a field is 0, the launch code works it out from the size.
  int tile_budget = 0;  ///< What a default tile may cost, in a unit that the table names.
  std::initializer_list<int> threads{};
  std::initializer_list<int> work{};
  std::initializer_list<int> tiles{};

  /// As many steps of the given cost as the budget pays for, but at least `usual.tile`.
  std::int64_t usual_tile(std::int64_t step_cost = 1) const {
    return std::max<std::int64_t>(usual.tile, tile_budget / step_cost);
  }
};

struct Problem;

/// All that can be tuned in one operation on one back end.
struct TuningTable {
  std::string_view operation;  ///< The name in reports and in the cache.
  Policy time_major;
  Policy channel_major;
  /// If not null, adapts the listed variants to a size. All sizes of a class must get the same.
  void (*adapt)(const Problem& problem, std::vector<Variant>& variants) = nullptr;

  const Policy& in(Layout layout) const {
    return layout == Layout::time_major ? time_major : channel_major;
  }
};

/// Each table is defined beside its operation's launch code.
template <class Space>
struct TuningOf;
template <>
struct TuningOf<Host> {
  static const TuningTable mean, median, peaks, crossings, templates, filter, noise, match;
};
template <>
struct TuningOf<Device> {
  static const TuningTable mean, median, peaks, crossings, templates, filter, noise, match;
};

struct Problem {
  const TuningTable* table;
  int value_bytes;  ///< 4 for `float`, 8 for `double`.
  Layout layout;
  int channels;
  std::int64_t samples;

  const Policy& policy() const { return table->in(layout); }
};

template <class T, class Space>
Problem problem_of(const TuningTable& table, const Traces<T, Space>& traces) {
  return {&table, sizeof(T), traces.layout, traces.channels, traces.samples};
}

/// What is worth timing, `Variant{}` first.
std::vector<Variant> variants_of(const Problem& problem);

std::shared_ptr<Tuner> make_tuner(const TuningOptions& options);

/// The variant to run now. Allocates nothing for a class of sizes that it has met.
template <class Space>
Variant choose_variant(Context<Space>& context, const Problem& problem);

/// Whether the context's stream is being captured, when nothing may wait on it.
bool is_capturing(Context<Device>& context);

}  // namespace spikefront::detail
