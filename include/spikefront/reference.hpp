#pragma once

#include <cstdint>
#include <vector>

#include "spikefront/core/buffer.hpp"
#include "spikefront/detail/checks.hpp"
#include "spikefront/detail/reference.hpp"
#include "spikefront/detail/row_table.hpp"

namespace spikefront {

/// Channels that share a reference, such as shanks or tetrodes. Built once per probe.
template <class Space>
class Groups {
 public:
  /// `group_of` has a group from 0 for each channel, or -1 for a channel that is in no estimate and
  /// is copied unchanged. A group need not be contiguous. Waits.
  Groups(Context<Space>& context, const std::vector<std::int32_t>& group_of)
      : members_(context, "a table of groups", members_of(group_of), max_channels),
        group_of_(upload(context, group_of)) {}

  int channels() const { return static_cast<int>(group_of_.size()); }
  /// The highest group, plus one.
  int size() const { return table().count; }

  /// For the library's own use.
  detail::GroupTable table() const {
    const detail::RowTable rows = members_.table();
    return {rows.count, rows.longest, group_of_.data(), rows.offsets, rows.entries};
  }

 private:
  static ChannelRows members_of(const std::vector<std::int32_t>& group_of) {
    detail::check_channels("group_of", std::ssize(group_of));
    std::vector<std::vector<std::int32_t>> members;
    for (int channel = 0; const std::int32_t group : group_of) {
      detail::require(group >= -1 && group < max_channels,
                      "group_of names group {}, but groups go from -1 to {}", group,
                      max_channels - 1);
      if (group >= std::ssize(members)) members.resize(group + 1);
      if (group >= 0) members[group].push_back(channel);
      ++channel;
    }
    ChannelRows rows;
    for (const auto& group : members) rows.add_row(group);
    return rows;
  }

  detail::UploadedRows<Space> members_;
  Buffer<std::int32_t, Space> group_of_;
};

template <class T, class Space>
struct ReferenceOptions {
  Reference method = Reference::median;
  MedianAlgorithm algorithm = MedianAlgorithm::automatic;
  const Groups<Space>* groups = nullptr;  ///< If null, all channels are one group.
  /// If given, receives what was subtracted: a channel per group, NaN for an empty one.
  Traces<T, Space> reference{};
};

/// Subtracts, at each sample, the mean or the median across each group of channels.
///
/// The median is exact: for an even count, `(lower + upper) * 0.5` of the two middle values. One
/// NaN in a group makes that sample's reference NaN. `output` has the shape and layout of `input`,
/// and may be the same view. Does not wait.
template <Real T, class Space>
void subtract_reference(Context<Space>& context, detail::Given<Traces<const T, Space>> input,
                        Traces<T, Space> output,
                        const detail::Given<ReferenceOptions<T, Space>>& options = {}) {
  detail::check_traces("input", input);
  detail::check_traces("output", output);
  detail::check_same_shape(input, output);
  detail::check_same_layout(input, output);
  detail::check_numbered_alike(input, output);
  detail::check_in_place_or_apart(input, output);

  detail::GroupTable groups{.largest = input.channels};
  if (options.groups != nullptr) {
    groups = options.groups->table();
    detail::require(options.groups->channels() == input.channels,
                    "groups has {} channels, but input has {}", options.groups->channels(),
                    input.channels);
  }
  const bool sorts = options.algorithm == MedianAlgorithm::rank_count ||
                     options.algorithm == MedianAlgorithm::bitonic;
  detail::require(options.method != Reference::median || !sorts ||
                      groups.largest <= detail::max_sorted_channels,
                  "algorithm: rank_count and bitonic take up to {} channels a group, not {}",
                  detail::max_sorted_channels, groups.largest);

  const Traces<T, Space>& reference = options.reference;
  if (reference.data != nullptr || reference.samples != 0) {
    detail::check_traces("reference", reference);
    detail::require(reference.channels == groups.count && reference.samples == input.samples,
                    "reference has {} channels and {} samples, but needs {} and {}",
                    reference.channels, reference.samples, groups.count, input.samples);
    detail::check_apart("input", input, "reference", reference);
    detail::check_apart("output", output, "reference", reference);
  }

  if (input.samples == 0) return;
  detail::run(context, detail::ReferenceJob<T, Space>{input, output.starting_at(input.first_sample),
                                                      options.method, options.algorithm, groups,
                                                      reference.starting_at(input.first_sample)});
}

}  // namespace spikefront
