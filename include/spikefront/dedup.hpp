#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "spikefront/core/channel_rows.hpp"
#include "spikefront/core/list.hpp"
#include "spikefront/detail/dedup.hpp"
#include "spikefront/detail/row_table.hpp"

namespace spikefront {

/// Each channel's neighbours, in the context's memory space. Built once per probe.
template <class Space>
class Neighbours {
 public:
  /// `rows` comes from `neighbours_within`, or from the caller: a row per channel, which ascends
  /// and holds the channel itself. Waits.
  Neighbours(Context<Space>& context, ChannelRows rows)
      : rows_(std::move(rows)), uploaded_(context, "neighbours", rows_, rows_.size()) {
    detail::check_rows_ascend("neighbours", rows_);
    for (int channel = 0; channel < rows_.size(); ++channel) {
      detail::require(std::binary_search(rows_[channel].begin(), rows_[channel].end(), channel),
                      "neighbours: the row of channel {0} must hold channel {0}", channel);
    }
  }

  const ChannelRows& rows() const SPIKEFRONT_BORROWS { return rows_; }
  /// The words of one participation mask.
  int mask_words() const { return (uploaded_.table().longest + 31) / 32; }

  /// The channels that a downloaded participation mask of a candidate on `channel` names.
  std::vector<std::int32_t> participants(int channel, std::span<const std::uint32_t> mask) const {
    detail::require(channel >= 0 && channel < rows_.size(), "channel {} is not one of the {}",
                    channel, rows_.size());
    detail::require(std::ssize(mask) == mask_words(), "mask has {} words, but needs {}",
                    mask.size(), mask_words());
    const auto row = rows_[channel];
    std::vector<std::int32_t> channels;
    for (std::size_t k = 0; k < row.size(); ++k) {
      if ((mask[k / 32] >> (k % 32) & 1U) != 0) channels.push_back(row[k]);
    }
    return channels;
  }

  NeighboursRef<Space> ref() const& SPIKEFRONT_BORROWS {
    const detail::RowTable table = uploaded_.table();
    return {table.offsets, table.entries, table.count, mask_words()};
  }
  void ref() const&& = delete;  ///< A view of a temporary would dangle.

 private:
  ChannelRows rows_;
  detail::UploadedRows<Space> uploaded_;
};

template <class T, class Space>
struct DedupOptions {
  std::int64_t window = 30;  ///< In samples, to either side.
  SampleRange range{};  ///< The samples to report. Candidates outside it are only competing peaks.
  /// If given, one per channel, and a candidate's strength is `|value| / heights[channel]`.
  detail::KeptSpan<T, Space> heights{};
  bool keep_ties = false;  ///< Equally strong competing peaks at the same sample all survive.
  /// If given, receives 1 for each candidate that is reported and 0 for the rest. It needs room for
  /// the candidate list's capacity.
  Span<std::uint8_t, Space> flags{};
  /// If given, receives `mask_words()` words for each candidate, and needs room for the candidate
  /// list's capacity. Bit `k` says that the candidate or a competing peak lies on the `k`-th
  /// channel of its row.
  Span<std::uint32_t, Space> masks{};
};

/// Keeps, in order, the candidates that have no stronger competing peak.
///
/// Competing peaks lie within `window` samples, on a neighbouring channel. The stronger has the
/// larger `|value|`, then the earlier sample, then the lower channel; a competing peak that itself
/// loses still counts. A candidate on a channel that the table lacks is neither kept nor a
/// competing peak.
///
/// `candidates` must be ordered by time: if not, nothing is stored. If it is a truncated list, only
/// survivors that no missing candidate could beat are stored. In both cases `found` exceeds
/// `stored`, so the result cannot be taken for a whole list. Does not wait.
template <class Space, ListIn<Space> Candidates, Real T = typename Candidates::value_type>
void deduplicate(Context<Space>& context, const Candidates& candidates,
                 const Neighbours<Space>& neighbours, detail::Given<ListRef<T, Space>> survivors,
                 const detail::Given<DedupOptions<T, Space>>& options = {}) {
  const ListRef<T, Space> input = candidates.ref();
  detail::check_list("candidates", input);
  detail::check_list("survivors", survivors);
  detail::require(input.counts != survivors.counts, "candidates and survivors are the same list");
  detail::check_apart("candidates", Span<std::int64_t, Space>(input.samples, input.capacity),
                      "survivors",
                      Span<std::int64_t, Space>(survivors.samples, survivors.capacity));
  detail::require(options.window >= 0, "window is {}, but must not be negative", options.window);
  detail::check_range("range", options.range);
  detail::check_size_if_given("heights", options.heights, neighbours.rows().size(), "channel");
  if constexpr (std::same_as<Space, Host>) detail::check_thresholds<T>(options.heights);
  const auto optional_output = [](const char* name, auto values, std::int64_t needed) {
    detail::require(values.empty() || values.size() >= needed,
                    "{} has {} values, but the candidates' capacity needs {}", name, values.size(),
                    needed);
    return detail::data_if_given(values);
  };
  detail::run(context, detail::DedupJob<T, Space>{
                           input, neighbours.ref(), survivors, options.window, options.range,
                           detail::data_if_given(options.heights), options.keep_ties,
                           optional_output("flags", options.flags, input.capacity),
                           optional_output("masks", options.masks,
                                           input.capacity * neighbours.mask_words())});
}

/// The same, but waits and returns the whole list, exactly sized. Throws `ListOverflow` if the
/// candidates are a truncated list or out of order.
template <class Space, ListIn<Space> Candidates, Real T = typename Candidates::value_type>
[[nodiscard]] List<T, Space> deduplicate(
    Context<Space>& context, const Candidates& candidates, const Neighbours<Space>& neighbours,
    const detail::Given<DedupOptions<T, Space>>& options = {}) {
  const ListCounts given = counts(context, candidates);
  if (!given.whole()) throw ListOverflow(given.found, given.stored);
  detail::check_thresholds<T>(download(context, Span<const T, Space>(options.heights)));
  return detail::whole_list<T>(context, given.stored, [&](auto survivors) {
    deduplicate(context, candidates, neighbours, survivors, options);
  });
}

}  // namespace spikefront
