#pragma once

// The half of a search that needs no vectors: from the marks that a scan leaves, to an ordered
// list.

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <utility>

#include "spikefront/detail/list.hpp"
#include "spikefront/detail/variant.hpp"
#include "support/team.hpp"
#include "support/views.hpp"

namespace spikefront::detail {

// A search's tile is a slab of samples, and its budget is in values.
inline constexpr Policy time_major_slabs{
    .usual = {.tile = 256}, .tile_budget = 1 << 18, .tiles = {256, 1024, 4096}};
inline constexpr Policy channel_major_slabs{
    .usual = {.tile = 8192}, .tile_budget = 1 << 18, .tiles = {1024, 4096, 16384}};

inline constexpr int mark_bits = 64;

/// The hits among up to `mark_bits` values that adjoin in memory. Intervals with no hit get no
/// mark, so the room reserved for marks is hardly touched.
struct Mark {
  std::int64_t offset;  ///< Of the first value, from the start of the traces.
  std::uint64_t bits;
};

/// Some samples of all channels. Its marks ascend in time for a channel, and in channel for a time.
struct Slab {
  SampleRange range;
  Mark* marks;
  Mark* marks_end;
  std::int64_t first_entry;

  std::int64_t hits() const {
    std::int64_t count = 0;
    for (const Mark* mark = marks; mark != marks_end; ++mark) count += std::popcount(mark->bits);
    return count;
  }

  /// Calls `visit(channel, sample)` for each hit.
  template <class T, class Visit>
  void for_each_hit(const View<const T>& traces, const Visit& visit) const {
    constexpr int lookahead = 16;
    for (const Mark* mark = marks; mark != marks_end; ++mark) {
      // A hit's value has left the cache by the time that it is listed.
      if (marks_end - mark > lookahead) {
        __builtin_prefetch(traces.data + mark[lookahead].offset +
                           std::countr_zero(mark[lookahead].bits));
      }
      for (std::uint64_t bits = mark->bits; bits != 0; bits &= bits - 1) {
        const std::int64_t offset = mark->offset + std::countr_zero(bits);
        std::int64_t channel = offset / traces.pitch;
        std::int64_t sample = offset % traces.pitch;
        if (traces.is_time_major()) std::swap(channel, sample);
        visit(static_cast<int>(channel), traces.first_sample + sample);
      }
    }
  }
};

/// Lists the hits of scanned slabs. Where the order asked for is not that of memory, this is a
/// counting sort, with `cursors_needed` counters.
template <class T, class Value>
class MarkLister {
 public:
  static std::int64_t cursors_needed(const View<const T>& traces, Order order, std::int64_t slabs,
                                     std::int64_t slab_length, int workers) {
    if (order == Order::by_channel) return slabs * traces.channels;
    return traces.is_time_major() ? 0 : workers * slab_length;
  }

  MarkLister(const View<const T>& traces, const SearchOutput<Value, Host>& output,
             std::span<Slab> slabs, std::int64_t slab_length, std::int64_t* cursors)
      : traces_(traces),
        output_(output),
        slabs_(slabs),
        slab_length_(slab_length),
        cursors_(cursors) {}

  /// For each slab, once it is scanned.
  void count(std::int64_t index) const {
    Slab& slab = slabs_[index];
    slab.first_entry = slab.hits();
    if (output_.order == Order::by_time) return;
    std::int64_t* const counts = channel_cursors(index);
    std::fill_n(counts, traces_.channels, 0);
    slab.for_each_hit(traces_, [&](int channel, std::int64_t) { ++counts[channel]; });
  }

  /// Turns all counts into places in the list, and returns their total.
  std::int64_t place() const {
    std::int64_t found = 0;
    for (Slab& slab : slabs_) found += std::exchange(slab.first_entry, found);
    *output_.list.counts = counts_for(found, output_.list.capacity);
    if (output_.order == Order::by_time) return found;
    std::int64_t next = 0;
    for (int channel = 0; channel <= traces_.channels; ++channel) {
      if (!output_.channel_offsets.empty()) {
        output_.channel_offsets[channel] = std::min(next, output_.list.capacity);
      }
      for (std::int64_t i = 0; i < std::ssize(slabs_) && channel < traces_.channels; ++i) {
        next += std::exchange(channel_cursors(i)[channel], next);
      }
    }
    return found;
  }

  /// For each slab, after `place`. An entry gets `value_at(channel, sample)`.
  template <class ValueAt>
  void write(std::int64_t index, int worker, const ValueAt& value_at) const {
    const Slab& slab = slabs_[index];
    if (slab.marks == slab.marks_end) return;
    std::int64_t next = slab.first_entry;
    const bool sorts_by_time = output_.order == Order::by_time && !traces_.is_time_major();
    std::int64_t* const by_sample = sorts_by_time ? sample_cursors(slab, worker) : nullptr;
    slab.for_each_hit(traces_, [&](int channel, std::int64_t sample) {
      std::int64_t& cursor = output_.order == Order::by_channel ? channel_cursors(index)[channel]
                             : sorts_by_time ? by_sample[sample - slab.range.start]
                                             : next;
      if (cursor < output_.list.capacity) {
        output_.list.set(cursor++, {sample, channel, value_at(channel, sample)});
      }
    });
  }

 private:
  std::int64_t* channel_cursors(std::int64_t slab) const {
    return cursors_ + slab * traces_.channels;
  }

  std::int64_t* sample_cursors(const Slab& slab, int worker) const {
    std::int64_t* const cursors = cursors_ + worker * slab_length_;
    std::fill_n(cursors, slab.range.size(), 0);
    slab.for_each_hit(traces_,
                      [&](int, std::int64_t sample) { ++cursors[sample - slab.range.start]; });
    std::int64_t next = slab.first_entry;
    for (std::int64_t i = 0; i < slab.range.size(); ++i) next += std::exchange(cursors[i], next);
    return cursors;
  }

  View<const T> traces_;
  SearchOutput<Value, Host> output_;
  std::span<Slab> slabs_;
  std::int64_t slab_length_;
  std::int64_t* cursors_;
};

}  // namespace spikefront::detail
