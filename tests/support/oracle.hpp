#pragma once

// The documented rules, written as plainly as possible. Nothing here uses the library.
// A sign `s` is +1 or -1, and samples are numbered from 0.

#include <cstdint>
#include <vector>

#include "support/signals.hpp"

namespace spikefront::test::oracle {

using Rows = std::vector<std::vector<int>>;

double median(std::vector<double> values, Precision precision);
std::vector<double> noise(const Signals& x, Precision precision);

struct Referenced {
  Signals traces;
  Signals reference;  ///< A channel per group.
};
/// An empty `group_of` means one group of all channels.
Referenced subtract_mean(const Signals& x, Precision precision, std::vector<int> group_of = {});
Referenced subtract_median(const Signals& x, Precision precision, std::vector<int> group_of = {});

/// By time. An `s` of 0 means both signs.
Hits peaks(const Signals& x, const std::vector<double>& heights, int s);
/// By time. `releases` and `previous` may be empty.
Hits crossings(const Signals& x, const std::vector<double>& levels, int s,
               const std::vector<double>& releases = {}, const std::vector<double>& previous = {});
Hit extremum(const Signals& x, int channel, std::int64_t start, std::int64_t stop, int s);

Hits within(Hits hits, std::int64_t start, std::int64_t stop);
Hits by_channel(Hits hits);
/// Where each channel starts in a list ordered by channel, and its end.
std::vector<std::int64_t> channel_offsets(const Hits& hits, int channels);

/// `positions` has the coordinates of each channel, and `shanks` may be empty.
Rows neighbours(const std::vector<std::vector<double>>& positions, double radius,
                const std::vector<int>& shanks = {});

struct DedupRule {
  std::int64_t window = 30;
  std::int64_t start = INT64_MIN;  ///< Of the samples to report.
  std::int64_t stop = INT64_MAX;
  std::vector<double> heights;
  bool keep_ties = false;
};
struct Deduplicated {
  Hits survivors;
  std::vector<std::uint8_t> flags;
  Rows participants;  ///< Per candidate, the channels that it or a competing peak lies on.
};
Deduplicated deduplicate(const Hits& candidates, const Rows& neighbours, const DedupRule& rule,
                         Precision precision);

/// Running templates, laid out as `[slots, width]` with a slot for each channel of each unit.
struct Templates {
  Rows unit_channels;
  int before = 30;
  int width = 90;
  bool skip_edges = false;
  Precision precision = in_double;

  std::vector<std::int64_t> counts;
  std::vector<double> means;
  std::vector<double> m2;
  std::int64_t skipped = 0;

  void add(const Signals& x, const std::vector<std::int64_t>& samples,
           const std::vector<int>& labels);
};

/// In Hz. A `high` of 0 makes a high-pass.
struct Band {
  double rate = 30000;
  double low = 300;
  double high = 6000;
  int order = 5;
};
/// As `scipy.signal.sosfilt` from the steady state of the first sample, in `double`.
Signals filter_causal(const Signals& x, const Band& band);
/// As `scipy.signal.sosfiltfilt`, with at most `samples - 1` of padding, in `double`.
Signals filter_zero_phase(const Signals& x, const Band& band);

}  // namespace spikefront::test::oracle
