#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "spikefront/dedup.hpp"
#include "spikefront/peaks.hpp"
#include "spikefront/stream/options.hpp"

namespace spikefront::detail {

/// For each channel, a row that holds only itself.
inline ChannelRows each_alone(int channels) {
  ChannelRows rows;
  for (int channel = 0; channel < channels; ++channel) rows.add_row({channel});
  return rows;
}

/// Candidates and deduplication over one stretch of a stream after another, with the lists for it.
template <class T, class Space>
class SpikeSearch {
 public:
  /// For stretches of up to `samples`. Live mode has room for the worst case; offline, lists start
  /// at a size that suits a busy recording.
  SpikeSearch(Context<Space>& context, int channels, std::int64_t samples,
              const DetectorOptions& options)
      : polarity_(options.polarity),
        window_(options.window),
        relative_strength_(options.relative_strength),
        keep_ties_(options.keep_ties),
        neighbours_(context, rows_for(channels, options.neighbours)),
        heights_(context, channels),
        candidates_(context, capacity_for(channels, samples + 2 * window_, options.live)),
        spikes_(context, capacity_for(channels, samples, options.live)) {}

  Span<T, Space> heights() { return heights_; }
  ListRef<T, Space> spikes() const { return spikes_; }

  /// Lists the spikes of `report` in `spikes`, which may overflow. Does not wait.
  void find(Context<Space>& context, Traces<const T, Space> traces, SampleRange report,
            ListRef<T, Space> spikes) {
    const Span<const T, Space> heights = heights_;
    find_peaks(context, traces, heights, candidates_,
               {.polarity = polarity_, .range = {report.start - window_, report.stop + window_}});
    deduplicate(context, candidates_, neighbours_, spikes,
                {.window = window_,
                 .range = report,
                 .heights = relative_strength_ ? heights : Span<const T, Space>{},
                 .keep_ties = keep_ties_});
  }

  /// Adds every spike of `report` to those gathered so far. A flood of candidates is taken in
  /// shorter parts, so that only the list of spikes has to grow. Waits.
  void gather(Context<Space>& context, Traces<const T, Space> traces, SampleRange report) {
    // Below this, a part would be mostly the margins in which rivals are looked for.
    const std::int64_t shortest = 4 * window_ + 64;
    std::int64_t length = report.size();
    while (!report.empty()) {
      const SampleRange part = SampleRange{report.start, report.start + length}.within(report);
      find(context, traces, part, free_room());
      latest_ = counts(context, free_room());
      if (latest_.whole()) {
        gathered_ += latest_.found;
        report.start = part.stop;
      } else if (const ListCounts candidates = counts(context, candidates_); candidates.whole()) {
        grow_spikes(context, gathered_ + latest_.found);
      } else if (part.size() > shortest) {
        length = std::max(shortest, part.size() / (candidates.found / candidates.stored + 1));
      } else {
        candidates_ = List<T, Space>(context, candidates.found + candidates.found / 2);
      }
    }
  }

  /// What has been gathered, exactly sized, and valid until more is. Waits.
  ListRef<T, Space> take_gathered(Context<Space>& context) {
    ListRef<T, Space> list = spikes_;
    list.capacity = std::exchange(gathered_, 0);
    if (const ListCounts whole{list.capacity, list.capacity}; latest_ != whole) {
      latest_ = whole;
      copy(context, Span<ListCounts, Host>(&latest_, 1), Span<ListCounts, Space>(list.counts, 1));
    }
    context.wait();
    return list;
  }

  /// Empties the list of spikes. Does not wait.
  void forget(Context<Space>& context) {
    gathered_ = 0;
    latest_ = {};
    zero(context, Span<ListCounts, Space>(spikes_.ref().counts, 1));
  }

 private:
  static ChannelRows rows_for(int channels, ChannelRows given) {
    if (given == ChannelRows{}) return each_alone(channels);
    require(given.size() == channels, "neighbours has {} rows, but there are {} channels",
            given.size(), channels);
    return given;
  }

  std::int64_t capacity_for(int channels, std::int64_t samples, bool worst_case) const {
    if (!worst_case) return samples * channels / 256 + 4096;
    // Peaks of one sign cannot adjoin.
    return channels * (polarity_ == Polarity::both ? samples : ceil_div(samples, 2));
  }

  ListRef<T, Space> free_room() const {
    const ListRef<T, Space> all = spikes_;
    return {all.samples + gathered_, all.channels + gathered_, all.values + gathered_, all.counts,
            all.capacity - gathered_};
  }

  void grow_spikes(Context<Space>& context, std::int64_t needed) {
    List<T, Space> grown(context, needed + needed / 2);
    copy_entries(context, spikes_.ref(), grown.ref(), gathered_);
    context.wait();
    spikes_ = std::move(grown);
  }

  Polarity polarity_;
  std::int64_t window_;
  bool relative_strength_;
  bool keep_ties_;
  Neighbours<Space> neighbours_;
  Buffer<T, Space> heights_;
  List<T, Space> candidates_;
  List<T, Space> spikes_;
  std::int64_t gathered_ = 0;
  ListCounts latest_;  ///< What the counts of `spikes_` hold.
};

}  // namespace spikefront::detail
