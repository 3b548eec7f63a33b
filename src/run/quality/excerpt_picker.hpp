#pragma once

#include <algorithm>
#include <cstdint>
#include <type_traits>
#include <vector>

#include "run/quality/excerpts.hpp"
#include "run/quality/quality.hpp"
#include "spikefront/core/buffer.hpp"
#include "spikefront/run/plan.hpp"

namespace spikefront::run {

/// Picks a report's excerpts out of the cleaned traces as they pass, at samples that are fixed in
/// advance, so chunks and devices leave no trace in them.
class ExcerptPicker {
 public:
  /// `columns` has the column of each channel, ascending.
  ExcerptPicker(const Plan& plan, const std::vector<std::int32_t>& columns);

  /// Takes the next cleaned traces, which are time-major and may overlap the ones before. Waits, if
  /// it wants any of them from a GPU.
  template <class Space>
  void take(Context<Space>& context, Traces<const float, Space> traces) {
    for (SampleRange part; !(part = next_wanted(traces.range())).empty();) {
      if constexpr (std::is_same_v<Space, Host>) {
        absorb(traces.slice(part));
      } else {
        staging_.resize(std::max<std::size_t>(staging_.size(), part.size() * traces.channels));
        const auto staged =
            time_major<Host>(staging_.data(), traces.channels, part.size()).starting_at(part.start);
        copy(context, traces.slice(part), staged);
        context.wait();
        absorb(staged);
      }
    }
  }

  /// Reads the snapshots' samples from the recording too.
  Excerpts excerpts(const Quality& quality) const;

 private:
  using Row = Excerpts::Row;

  /// A moment of the recording.
  struct Snapshot {
    SampleRange samples;
    std::vector<float> picture{};  ///< `[bins, rows]`: the sums over each bin of its start.
    std::vector<float> lines{};    ///< `[samples, spectrum channels]`.
    std::int64_t heard = 0;        ///< The samples that have come, and were not blanked.
  };

  /// The snapshots that no interval touches; or the least touched one; or none, if none has a
  /// sample.
  std::vector<const Snapshot*> cleaned(const Quality& quality) const;
  /// The picture is left empty unless it is asked for.
  Snapshot as_recorded(SampleRange samples, bool with_picture) const;
  /// The first unseen samples of `offered` that are of use, few enough to stay in cache.
  SampleRange next_wanted(SampleRange offered) const;
  void absorb(Traces<const float, Host> traces);
  void add_to_level(Traces<const float, Host> traces);
  Snapshot empty_snapshot(SampleRange samples, bool with_picture) const;
  template <class Value>
  void add_frame(Snapshot& snapshot, std::int64_t sample, Value value_of) const;

  const Plan* plan_;
  int channels_;
  std::vector<Row> rows_;
  std::vector<Row> spectrum_rows_;
  int bin_samples_ = 1;
  int bins_ = 0;
  std::vector<Snapshot> snapshots_;

  std::vector<SampleRange> level_spans_;  ///< Ascending and apart.
  std::vector<float> level_sums_;         ///< Of each channel's sizes, in the span under way.
  std::int64_t level_samples_ = 0;
  std::vector<Excerpts::Level> levels_;

  std::int64_t seen_ = 0;  ///< All samples before it.
  std::vector<float> staging_;
};

}  // namespace spikefront::run
