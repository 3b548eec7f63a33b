#pragma once

#include <utility>

#include "spikefront/core/list.hpp"
#include "stream/finders/finder.hpp"

namespace spikefront::detail {

/// Collects the spikes of one report after another in one list, which grows so that none is lost.
template <class T, class Space, class Value = T>
class SpikeCollector {
 public:
  SpikeCollector(Context<Space>& context, std::int64_t capacity) : spikes_(context, capacity) {}

  ListRef<Value, Space> list() const { return spikes_; }

  /// Waits.
  void add(Context<Space>& context, Finder<T, Space, Value>& finder,
           const FinderInput<T, Space>& input, SampleRange report) {
    for (std::int64_t length = report.size(); !report.empty();) {
      const SampleRange block = SampleRange{report.start, report.start + length}.within(report);
      finder.find(context, input, block, free_room());
      latest_ = counts(context, free_room());
      if (latest_.whole()) {
        size_ += latest_.found;
        report.start = block.stop;
      } else if (const std::int64_t samples = finder.samples_to_retry(context, block.size())) {
        length = samples;
      } else {
        grow(context, size_ + latest_.found);
      }
    }
  }

  /// What has been added, exactly sized, and valid until more is. Waits.
  ListRef<Value, Space> take(Context<Space>& context) {
    ListRef<Value, Space> list = spikes_;
    list.capacity = std::exchange(size_, 0);
    if (const ListCounts whole{list.capacity, list.capacity}; latest_ != whole) {
      latest_ = whole;
      copy(context, Span<ListCounts, Host>(&latest_, 1), Span<ListCounts, Space>(list.counts, 1));
    }
    context.wait();
    return list;
  }

  /// Does not wait.
  void clear(Context<Space>& context) {
    size_ = 0;
    latest_ = {};
    zero(context, Span<ListCounts, Space>(list().counts, 1));
  }

 private:
  ListRef<Value, Space> free_room() const {
    const ListRef<Value, Space> all = spikes_;
    return {all.samples + size_, all.channels + size_, all.values + size_, all.counts,
            all.capacity - size_};
  }

  void grow(Context<Space>& context, std::int64_t needed) {
    List<Value, Space> grown(context, needed + needed / 2);
    copy_entries(context, spikes_.ref(), grown.ref(), size_);
    context.wait();
    spikes_ = std::move(grown);
  }

  List<Value, Space> spikes_;
  std::int64_t size_ = 0;
  ListCounts latest_;  ///< What the counts of `spikes_` hold.
};

}  // namespace spikefront::detail
