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
  /// `name` is for messages. Waits.
  UploadedRows(Context<Space>& context, const char* name, const ChannelRows& rows, int channels)
      : name_(name) {
    check_channels(name, channels);
    check_rows(name, rows, channels);
    offsets_ = upload(context, rows.offsets);
    entries_ = upload(context, rows.channels);
    longest_ = rows.longest_row();
  }

  RowTable table() const {
    require_not_moved_from(offsets_.size() > 0, name_);
    return {offsets_.data(), entries_.data(), static_cast<int>(offsets_.size()) - 1, longest_};
  }

 private:
  const char* name_;
  Buffer<std::int64_t, Space> offsets_;
  Buffer<std::int32_t, Space> entries_;
  int longest_;
};

}  // namespace spikefront::detail
