#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

#include "spikefront/core/buffer.hpp"
#include "support/columns.hpp"

namespace spikefront::detail {

/// Uploads a setting that is empty or has a value per channel, in the type that it is used in.
template <class T, class Space>
Buffer<T, Space> upload_per_channel(Context<Space>& context, const char* name,
                                    const std::vector<double>& values, int channels) {
  check_size_if_given(name, Span<const double, Host>(values), channels, "channel");
  return upload(context, std::vector<T>(values.begin(), values.end()));
}

/// The columns that a stream uses, with their gains, in the form that `convert` and the filters
/// take.
template <class T, class Space>
class Columns {
 public:
  Columns(Context<Space>& context, int columns, const std::vector<std::int32_t>& chosen,
          const std::vector<double>& gains)
      : columns_(columns),
        channels_(chosen_channels(columns, chosen)),
        gains_(upload_per_channel<T>(context, "gains", gains, channels_)) {
    for (const double gain : gains) require(std::isfinite(gain), "gains holds {}", gain);
    const auto is_gap = [](int column, int next) { return next != column + 1; };
    if (std::adjacent_find(chosen.begin(), chosen.end(), is_gap) != chosen.end()) {
      scattered_ = upload(context, chosen);
    } else if (!chosen.empty()) {
      first_ = chosen.front();
    }
  }

  int columns() const { return columns_; }
  int channels() const { return channels_; }

  /// What to read with `options`. Columns that adjoin need no table, which is the fast path.
  template <class In>
  Traces<In, Space> input(Traces<In, Space> chunk) const {
    if (scattered_.size() != 0) return chunk;
    if (chunk.samples != 0) chunk.data += first_ * chunk.channel_stride();
    chunk.channels = channels_;
    return chunk;
  }

  template <template <class, class> class Options>
  Options<T, Space> options() const {
    return {.columns = scattered_.span(), .gains = gains_.span()};
  }

 private:
  int columns_;
  int channels_;
  int first_ = 0;
  Buffer<T, Space> gains_;
  Buffer<std::int32_t, Space> scattered_;
};

}  // namespace spikefront::detail
