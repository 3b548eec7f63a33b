#pragma once

#include <algorithm>
#include <vector>

#include "spikefront/dedup.hpp"
#include "spikefront/peaks.hpp"
#include "spikefront/stream/options.hpp"
#include "stream/columns.hpp"
#include "stream/finders/finder.hpp"

namespace spikefront::detail {

/// Peaks that reach their channel's threshold, and have no stronger one nearby.
template <class T, class Space>
class ThresholdFinder : public PeakFinder<T, Space> {
 public:
  /// Peaks compete by `|value| / scales`, if there are any.
  ThresholdFinder(Context<Space>& context, int channels, const DetectorOptions& options,
                  const std::vector<double>& scales = {})
      : live_(options.live),
        polarity_(options.polarity),
        window_(options.exclusion_window()),
        relative_strength_(options.relative_strength),
        keep_ties_(options.keep_ties),
        neighbours_(context, rows_for(channels, options.neighbours)),
        thresholds_(context, channels),
        scales_(upload_per_channel<T>(context, "matching: scales", scales, channels)),
        candidates_(context, 0) {}

  Reach reach() const override { return {window_ + 1, window_ + 1}; }
  std::int64_t reserve(Context<Space>& context, std::int64_t samples) override {
    candidates_ = List<T, Space>(context, capacity_for(samples + 2 * window_));
    return capacity_for(samples);
  }
  Span<T, Space> thresholds() final { return thresholds_; }
  Traces<const T, Space> searched() const final { return searched_; }

  void find(Context<Space>& context, const FinderInput<T, Space>& input, SampleRange report,
            ListRef<T, Space> spikes) override {
    searched_ = input.traces;
    find_peaks(context, searched_, thresholds_, candidates_,
               {.polarity = polarity_, .range = {report.start - window_, report.stop + window_}});
    deduplicate(context, candidates_, neighbours_, spikes,
                {.window = window_,
                 .range = report,
                 .heights = relative_strength_ ? thresholds_ : scales_,
                 .keep_ties = keep_ties_});
  }

  /// A flood of candidates is taken in shorter reports, so that their list need not grow.
  std::int64_t samples_to_retry(Context<Space>& context, std::int64_t samples) final {
    const ListCounts candidates = counts(context, candidates_);
    if (candidates.whole()) return 0;
    check_thresholds<T>(download(context, thresholds_));
    const std::int64_t shortest = 4 * window_ + 64;  // Less would be mostly exclusion windows.
    if (samples > shortest) {
      return std::max(shortest, samples / (candidates.found / candidates.stored + 1));
    }
    candidates_ = List<T, Space>(context, candidates.found + candidates.found / 2);
    return samples;
  }

 private:
  static ChannelRows rows_for(int channels, const ChannelRows& given) {
    if (given.size() == 0 && channels == 1) return each_alone(1);
    require(given.size() != 0,
            "neighbours is not set, so a spike would be reported on every channel that sees it: "
            "give neighbours_within(sites, radius), or each_alone({}) if that is meant",
            channels);
    require(given.size() == channels, "neighbours has {} rows, but there are {} channels",
            given.size(), channels);
    return given;
  }

  std::int64_t capacity_for(std::int64_t samples) const {
    if (!live_) return samples * thresholds_.size() / 256 + 4096;  // A busy recording.
    // Peaks of one sign cannot adjoin.
    return thresholds_.size() * (polarity_ == Polarity::both ? samples : ceil_div(samples, 2));
  }

  bool live_;
  Polarity polarity_;
  std::int64_t window_;
  bool relative_strength_;
  bool keep_ties_;
  Neighbours<Space> neighbours_;
  Buffer<T, Space> thresholds_;
  Buffer<T, Space> scales_;
  List<T, Space> candidates_;
  Traces<const T, Space> searched_;
};

}  // namespace spikefront::detail
