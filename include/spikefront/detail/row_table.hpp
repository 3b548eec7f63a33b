#pragma once

#include <cstdint>

#include "spikefront/core/buffer.hpp"
#include "spikefront/core/channel_rows.hpp"

namespace spikefront::detail {

/// A view of `ChannelRows` in the context's memory space.
struct RowTable {
  const std::int64_t* offsets;
  const std::int32_t* entries;
  int count;
  int longest;

  SPIKEFRONT_HD const std::int32_t* operator[](int row) const { return entries + offsets[row]; }
  SPIKEFRONT_HD int size(int row) const {
    return static_cast<int>(offsets[row + 1] - offsets[row]);
  }
};

/// Owns what a `RowTable` views.
template <class Space>
class UploadedRows {
 public:
  /// Waits.
  UploadedRows(Context<Space>& context, const ChannelRows& rows)
      : offsets_(upload(context, rows.offsets)),
        entries_(upload(context, rows.channels)),
        longest_(rows.longest_row()) {}

  /// `owner` is for the message if these rows were moved from.
  RowTable table(const char* owner) const {
    require_not_moved_from(offsets_.size() > 0, owner);
    return {offsets_.data(), entries_.data(), static_cast<int>(offsets_.size()) - 1, longest_};
  }

 private:
  Buffer<std::int64_t, Space> offsets_;
  Buffer<std::int32_t, Space> entries_;
  int longest_;
};

}  // namespace spikefront::detail
