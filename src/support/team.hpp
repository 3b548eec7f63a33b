#pragma once

// How an operation shares its work among a context's threads.

#include <algorithm>
#include <atomic>
#include <cstdint>

#include "spikefront/core/context.hpp"
#include "spikefront/detail/math.hpp"
#include "spikefront/detail/scratch.hpp"
#include "support/denormals.hpp"

namespace spikefront::detail {

constexpr std::int64_t round_up(std::int64_t value, std::int64_t unit) {
  return ceil_div(value, unit) * unit;
}

/// The least count of values, from `count` up, that fills whole cache lines.
template <class T>
constexpr std::int64_t whole_lines(std::int64_t count) {
  return round_up(count, cache_line / std::int64_t{sizeof(T)});
}

/// Calls `work(argument, worker)` once for each worker, on the context's threads, and waits.
void run_workers(Context<Host>& context, int workers, void (*work)(const void*, int),
                 const void* argument);

/// The threads that are worth waking for `items` pieces of work, each of which takes about as long
/// as copying `item_cost` bytes. Small work stays on the caller's thread.
class Team {
 public:
  Team(Context<Host>& context, std::int64_t items, std::int64_t item_cost)
      : context_(context),
        items_(items),
        least_share_(ceil_div(least_cost, std::max<std::int64_t>(item_cost, 1))),
        size_(static_cast<int>(
            std::clamp<std::int64_t>(items / least_share_, 1, context.threads()))) {}

  int size() const { return size_; }

  /// Calls `work(first, last, worker)` on ranges that cover the items. Calls with the same
  /// `worker`, which is under `size()`, never run at once.
  template <class Work>
  void share(const Work& work) const {
    if (size_ == 1) {
      const KeepDenormals exact;
      return work(std::int64_t{0}, items_, 0);
    }
    std::atomic<std::int64_t> next = 0;
    // Shares shrink towards the end, so that the workers finish together.
    const auto take_shares = [&](int worker) {
      for (std::int64_t first = next; first < items_;) {
        const std::int64_t size = std::max(least_share_, (items_ - first) / size_ / 2);
        const std::int64_t last = std::min(items_, first + size);
        if (!next.compare_exchange_weak(first, last)) continue;
        work(first, last, worker);
        first = next;
      }
    };
    run_workers(
        context_, size_,
        [](const void* self, int worker) { (*static_cast<decltype(&take_shares)>(self))(worker); },
        &take_shares);
  }

  /// Calls `work(item, worker)` for each item.
  template <class Work>
  void for_each(const Work& work) const {
    share([&](std::int64_t first, std::int64_t last, int worker) {
      for (std::int64_t item = first; item < last; ++item) work(item, worker);
    });
  }

 private:
  static constexpr std::int64_t least_cost = 128 << 10;

  Context<Host>& context_;
  std::int64_t items_;
  std::int64_t least_share_;
  int size_;
};

}  // namespace spikefront::detail
