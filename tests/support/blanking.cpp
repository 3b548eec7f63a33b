#include "support/blanking.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace spikefront::test {
namespace {

/// On the first channels, each from the value that it has there.
void draw_lines(Random& random, Signals& x) {
  const auto length =
      static_cast<std::int64_t>(random.choices({31, 32, 33, 59, 60, 95, 150}, 1)[0]);
  const std::int64_t start = random.integer(0, x.samples);
  const int reached = random.chance(0.5) ? x.channels : x.channels / 2 + random.index(2);
  for (int c = 0; c < reached; ++c) {
    const double slope = random.choices({0, 0, 1, -2.5}, 1)[0];
    for (std::int64_t t = start; t < std::min(start + length, x.samples); ++t) {
      x(c, t) = x(c, start) + std::round(slope * static_cast<double>(t - start));
    }
  }
}

}  // namespace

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
    if (fault % 2 == 1) draw_lines(random, x);
  }
  return x;
}

namespace oracle {

namespace {

/// The columns that decide, frame by frame.
struct Watched {
  const Signals& x;
  const Blanking& blanking;
  std::vector<int> columns;

  static double given(const std::vector<double>& values, int c) {
    return values.empty() ? 0 : values[c];
  }
  double stored(int c, std::int64_t t) const { return x(c, t) + given(blanking.offsets, c); }

  template <class Test>
  std::int64_t count(Test test) const {
    return std::ranges::count_if(columns, test);
  }

  bool is_straight(int c, std::int64_t last, int samples) const {
    if (last + 1 < samples) return false;
    for (std::int64_t t = last - samples + 2; t < last; ++t) {
      if (std::abs(x(c, t - 1) - 2 * x(c, t) + x(c, t + 1)) > 1.5 * given(blanking.steps, c))
        return false;
    }
    return true;
  }

  bool is_clipped(std::int64_t t) const {
    return blanking.rail > 0 && 5 * count([&](int c) {
                                  return 100 * std::abs(stored(c, t)) >= 96 * blanking.rail;
                                }) > std::ssize(columns);
  }

  bool has_jumped(std::int64_t t) const {
    const auto jumps = [&](int c) {
      double sum = 0;
      for (std::int64_t s = t - 16; s < t; ++s) sum += std::abs(x(c, s) - x(c, s - 1));
      return std::abs(x(c, t) - x(c, t - 1)) > 5 * (sum / 16 + given(blanking.steps, c));
    };
    return t >= 17 && columns.size() >= 4 && count(jumps) > 0;
  }

  bool has_still_shank(std::int64_t t, int samples) const {
    const auto shank_of = [&](int c) { return blanking.shanks.empty() ? 0 : blanking.shanks[c]; };
    std::map<int, std::pair<int, int>> votes;
    for (const int c : columns) {
      if (shank_of(c) < 0) continue;
      const bool is_small = count([&](int other) { return shank_of(other) == shank_of(c); }) < 3;
      auto& [still, all] = votes[is_small ? -1 : shank_of(c)];
      ++all;
      still += int{stored(c, t) != 0 &&
                   std::abs(x(c, t) - given(blanking.centres, c)) >= given(blanking.spreads, c) &&
                   is_straight(c, t, samples)};
    }
    return std::ranges::any_of(votes, [&](const auto& vote) {
      const auto [still, all] = vote.second;
      return 2 * still > all && still >= std::min<std::int64_t>(3, std::ssize(columns));
    });
  }
};

}  // namespace

Marks blank_marks(const Signals& x, const Blanking& blanking, bool causal) {
  Watched watched{x, blanking, blanking.columns};
  for (int c = 0; blanking.columns.empty() && c < x.channels; ++c) watched.columns.push_back(c);
  const std::int64_t count = std::ssize(watched.columns);
  Marks marks(x.samples);
  const auto mark = [&](std::int64_t start, std::int64_t stop, std::int16_t cause) {
    for (auto t = std::max<std::int64_t>(start, 0); t < std::min(stop, x.samples); ++t) {
      marks[t] = static_cast<std::int16_t>(marks[t] | cause);
    }
  };
  const int margin = blanking.margin.value_or(90);
  const int still = blanking.still.value_or(60);
  for (std::int64_t t = 0; still > 0 && t < x.samples; t += still / 2) {
    if (watched.is_clipped(t) || !watched.has_still_shank(t, still)) continue;
    mark(causal ? t : t + 1 - still - still / 2 - margin, t + still / 2 + margin + 1,
         Blanked::saturated);
  }
  const Marks near_still_shanks = marks;

  std::int64_t zero_frames = 0;
  std::int64_t straight_frames = 0;
  bool has_jumped = false;
  for (std::int64_t t = 0; t < x.samples; ++t) {
    if (watched.is_clipped(t)) mark(causal ? t : t - margin, t + margin + 1, Blanked::saturated);
    const bool may_be_gap = blanking.gaps && !watched.is_clipped(t);
    zero_frames =
        may_be_gap && watched.count([&](int c) { return watched.stored(c, t) == 0; }) == count
            ? zero_frames + 1
            : 0;
    has_jumped = zero_frames == 1 ? watched.has_jumped(t) : has_jumped && zero_frames > 0;
    if (has_jumped || (causal && zero_frames * count >= 32)) mark(t, t + 1, Blanked::gap);
    if (!causal && zero_frames >= 32) mark(t - 31, t + 1, Blanked::gap);
    straight_frames =
        may_be_gap && watched.count([&](int c) { return watched.is_straight(c, t, 3); }) == count
            ? straight_frames + 1
            : 0;
    for (std::int64_t s = causal ? t : t - 31; straight_frames >= 30 && s <= t; ++s) {
      if (near_still_shanks[s] == 0) mark(s, s + 1, Blanked::gap);
    }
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
    for (int c = 0; (marks[t] & ~join_mark) != 0 && c < x.channels; ++c) x(c, t) = 0;
  }
  return x;
}

}  // namespace oracle
}  // namespace spikefront::test
