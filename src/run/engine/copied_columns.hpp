#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <set>
#include <vector>

#include "spikefront/run/plan.hpp"

namespace spikefront::run {

/// The plan's frames, of which it keeps the columns that are not neural until they are written. So
/// a pass reads them only once.
template <class Out>
class CopiedColumns final : public FrameSource {
 public:
  struct Column {
    int index;
    bool is_word;  ///< Its bits matter, and not its distance from a centre.
  };

  explicit CopiedColumns(const Plan& plan);

  void read(SampleRange frames, std::span<std::byte> out) const override;
  std::int64_t piece_frames() const override { return plan_.input.frames->piece_frames(); }

  const std::vector<Column>& columns() const { return columns_; }

  /// These columns of the next frames, which must have been read, frame by frame.
  std::vector<Out> take(SampleRange frames);

  /// After the pass: the columns with values that `Out` could not hold.
  std::vector<std::int32_t> inexact() const { return {inexact_.begin(), inexact_.end()}; }

 private:
  template <class Stored>
  void keep(SampleRange frames, const std::byte* stored) const;

  const Plan& plan_;
  std::vector<Column> columns_;
  mutable std::mutex mutex_;
  mutable std::map<std::int64_t, std::vector<Out>> blocks_;  ///< By the sample after their last.
  mutable std::set<std::int32_t> inexact_;
};

}  // namespace spikefront::run
