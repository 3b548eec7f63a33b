#include "support/blanking.hpp"

#include <algorithm>
#include <cmath>

namespace spikefront::test {

Signals faulty_recording(Random& random, int channels, std::int64_t samples) {
  Signals x = random.recording(channels, samples);
  for (std::int64_t fault = 0; fault < samples / 400 + 4; ++fault) {
    const auto length = static_cast<std::int64_t>(random.choices({1, 2, 31, 32, 33, 150}, 1)[0]);
    const std::int64_t anywhere = random.integer(0, samples);
    const std::int64_t start = fault == 0   ? random.index(3)
                               : fault == 1 ? samples - length - random.index(3)
                                            : anywhere;
    const bool is_gap = random.chance(0.5);
    const int reached =
        is_gap ? channels - int{random.chance(0.2)} : channels / 5 + random.index(3);
    const double value = is_gap ? 0 : random.choices({19199, 19200, -19199, -19200, 20000}, 1)[0];
    const SampleRange range = SampleRange{start, start + length}.within({0, samples});
    for (int c = 0; c < std::min(reached, channels); ++c) {
      for (std::int64_t t = range.start; t < range.stop; ++t) x(channels - 1 - c, t) = value;
    }
  }
  return x;
}

namespace oracle {

Marks blank_marks(const Signals& x, const Blanking& blanking, bool causal) {
  std::vector<int> columns = blanking.columns;
  for (int c = 0; blanking.columns.empty() && c < x.channels; ++c) columns.push_back(c);
  const std::int64_t count = std::ssize(columns);
  Marks marks(x.samples);
  const auto mark = [&](std::int64_t start, std::int64_t stop, std::int16_t cause) {
    for (auto t = std::max<std::int64_t>(start, 0); t < std::min(stop, x.samples); ++t) {
      marks[t] = static_cast<std::int16_t>(marks[t] | cause);
    }
  };
  std::int64_t zero_frames = 0;
  for (std::int64_t t = 0; t < x.samples; ++t) {
    std::int64_t railed = 0;
    std::int64_t zeros = 0;
    for (const int c : columns) {
      const double stored = x(c, t) + (blanking.offsets.empty() ? 0 : blanking.offsets[c]);
      if (blanking.rail > 0 && 100 * std::abs(stored) >= 96 * blanking.rail) ++railed;
      if (stored == 0) ++zeros;
    }
    const int margin = blanking.margin.value_or(90);
    if (5 * railed > count) mark(causal ? t : t - margin, t + margin + 1, Blanked::saturated);
    zero_frames = blanking.gaps && zeros == count ? zero_frames + 1 : 0;
    if (causal && zero_frames * count >= 32) mark(t, t + 1, Blanked::gap);
    if (!causal && zero_frames >= 32) mark(t - 31, t + 1, Blanked::gap);
  }
  for (const SampleRange range : blanking.excluded)
    mark(range.start, range.stop, Blanked::excluded);
  for (const std::int64_t join : blanking.joins) {
    if (join >= 0 && join < x.samples && marks[join] == 0) marks[join] = join_mark;
  }
  return marks;
}

Signals bridged(const Signals& x, const Marks& marks) {
  Signals y = x;
  for (int c = 0; c < x.channels; ++c) {
    for (std::int64_t t = 1; t < x.samples; ++t) {
      y(c, t) = y(c, t - 1) + (marks[t] != 0 || marks[t - 1] > 0 ? 0 : x(c, t) - x(c, t - 1));
    }
  }
  return y;
}

Signals zeroed(Signals x, const Marks& marks) {
  for (std::int64_t t = 0; t < x.samples; ++t) {
    for (int c = 0; marks[t] > 0 && c < x.channels; ++c) x(c, t) = 0;
  }
  return x;
}

}  // namespace oracle
}  // namespace spikefront::test
