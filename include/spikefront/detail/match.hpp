#pragma once

// The rounds of template matching, as both back ends take them. Scores are numbered by their
// *position* in a table, which has a row for each unit.

#include <cstdint>

#include "spikefront/detail/clock.hpp"
#include "spikefront/detail/list.hpp"
#include "spikefront/detail/mask.hpp"
#include "spikefront/detail/match_tables.hpp"

namespace spikefront::detail {

/// The positions `[first, stop)`.
struct Positions {
  int first;
  int stop;

  SPIKEFRONT_HD static Positions of_cell(int cell) {
    return {cell * cell_length, (cell + 1) * cell_length};
  }
  SPIKEFRONT_HD static Positions about(int position, int reach) {
    return {position - reach, position + reach + 1};
  }

  SPIKEFRONT_HD bool empty() const { return stop <= first; }
  SPIKEFRONT_HD bool contains(int position) const { return first <= position && position < stop; }
  SPIKEFRONT_HD Positions within(Positions bounds) const {
    return {first > bounds.first ? first : bounds.first, stop < bounds.stop ? stop : bounds.stop};
  }
};

/// The tiles `[first, stop)`.
struct Tiles {
  int first;
  int stop;

  SPIKEFRONT_HD Positions positions() const { return {first * tile_scores, stop * tile_scores}; }
};

/// Winners are subtracted from up to so many at once. With their two neighbours they fill a warp.
inline constexpr int most_subtracted_tiles = 30;

/// The bits of a tile's cells that hold some of the positions.
SPIKEFRONT_HD inline std::uint32_t cells_with(Positions positions, int tile) {
  const Positions own = positions.within(Tiles{tile, tile + 1}.positions());
  if (own.empty()) return 0;
  const int first = own.first / cell_length % tile_cells;
  const int last = (own.stop - 1) / cell_length % tile_cells;
  return ~0U << first & ~0U >> (tile_cells - 1 - last);
}

/// A score or a gain at its position. With a value of 0 there is none.
struct alignas(8) Candidate {
  float value;
  std::int32_t position;

  SPIKEFRONT_HD explicit operator bool() const { return value > 0; }
};

/// A value for each unit and each of `pitch` places.
template <class T>
struct UnitRows {
  T* data;
  int pitch;

  SPIKEFRONT_HD T* operator[](int unit) const { return data + std::int64_t{unit} * pitch; }
};

/// Scores, with what a round makes of them.
struct ScoreTable {
  BankView bank;
  Poses poses;
  int tiles;
  int tiles_into_step;  ///< At position 0.
  Positions known;      ///< Those that have a score.
  UnitRows<float> scores;
  UnitRows<Candidate> best;     ///< The highest gain of each cell, if it passes the threshold.
  UnitRows<Candidate> winners;  ///< The score of this round's winner, in the cells that have one.
  std::uint32_t* won;           ///< `[tiles, units]`, with a bit for each of those cells.

  SPIKEFRONT_HD int step_of(int position) const {
    return (position / tile_scores + tiles_into_step) / bank.step_tiles;
  }
  SPIKEFRONT_HD const Pose& pose_at(int unit, int position) const {
    return poses(step_of(position), unit);
  }

  /// One of so many equal parts of a step. A round takes those in one go, since a pair of units has
  /// one cross-correlation throughout a step.
  SPIKEFRONT_HD Tiles part_of_step(int step, int part, int parts) const {
    const int length = (bank.step_tiles + parts - 1) / parts;
    const int start = step * bank.step_tiles - tiles_into_step;
    const int first = start + part * length;
    const Positions own = Positions{first, first + length}
                              .within({start, start + bank.step_tiles})
                              .within({0, tiles});
    return {own.first, own.stop};
  }

  /// The gain that goes with a score.
  SPIKEFRONT_HD Candidate judged(const Pose& pose, Candidate highest) const {
    const float gain = pose.fit(highest.value).gain;
    return {highest && gain > bank.least_gain ? gain : 0, highest.position};
  }

  /// Of known positions in one cell. The first of equal scores is taken.
  SPIKEFRONT_HD Candidate best_among(int unit, Positions positions) const {
    Candidate highest{0, positions.first};
    for (int p = positions.first; p < positions.stop; ++p) {
      if (scores[unit][p] > highest.value) highest = {scores[unit][p], p};
    }
    return judged(pose_at(unit, positions.first), highest);
  }

  SPIKEFRONT_HD void summarise(int unit, int cell) const {
    const Positions positions = Positions::of_cell(cell).within(known);
    if (!positions.empty()) best[unit][cell] = best_among(unit, positions);
  }

  SPIKEFRONT_HD Candidate candidate_in(int unit, int cell) const {
    return Positions::of_cell(cell).within(known).empty() ? Candidate{} : best[unit][cell];
  }

  /// Whether `other`, which may be the candidate's own unit, has a stronger one in the window.
  SPIKEFRONT_HD bool beats(int other, int unit, Candidate own) const {
    const Positions window = Positions::about(own.position, bank.window).within(known);
    for (int cell = window.first / cell_length; cell * cell_length < window.stop; ++cell) {
      Candidate theirs = best[other][cell];
      if (theirs.value < own.value) continue;
      if (!window.contains(theirs.position))
        theirs = best_among(other, Positions::of_cell(cell).within(window));
      if (theirs.value != own.value         ? theirs.value > own.value
          : theirs.position != own.position ? theirs.position < own.position
                                            : other < unit)
        return true;
    }
    return false;
  }

  SPIKEFRONT_HD Candidate declare_winner(int unit, int position) const {
    return winners[unit][position / cell_length] = {scores[unit][position], position};
  }

  SPIKEFRONT_HD std::uint32_t& won_in(int tile, int unit) const {
    return won[std::int64_t{tile} * bank.units + unit];
  }

  /// The cells of a tile whose winners may reach into some tiles, which it is among or next to.
  SPIKEFRONT_HD std::uint32_t won_near(Tiles near, int tile, int unit) const {
    if (tile < 0 || tile >= tiles || tile > near.stop) return 0;
    const std::uint32_t cells = won_in(tile, unit);
    if (tile < near.first) return cells & ~(~0U >> bank.reach_cells());
    return tile < near.stop ? cells : cells & ~(~0U << bank.reach_cells());
  }

  SPIKEFRONT_HD static void take_off(float amplitude, float overlap, float& score) {
    score = fused(-amplitude, overlap, score);
  }
};

/// Offline, a winner is subtracted from the table alone.
struct OfflineTable : ScoreTable {
  SPIKEFRONT_HD Positions reached_by(int position, Tiles among) const {
    return Positions::about(position, bank.width - 1).within(among.positions().within(known));
  }
  SPIKEFRONT_HD void subtract(int unit, int position, int /*winner*/, float amplitude,
                              float overlap) const {
    take_off(amplitude, overlap, scores[unit][position]);
  }
};

/// Live, each *tick* makes its rounds on a copy of the latest scores. The winners in the earlier
/// half of that are settled, and only they are subtracted for good, also from scores yet to come.
struct LiveTable : ScoreTable {
  UnitRows<float> settled;  ///< A ring, by sample, of what is to be added to the raw scores.
  int tick;
  std::int64_t start;  ///< The stream's sample at position 0.
  bool is_last_round;

  SPIKEFRONT_HD float& settled_at(int unit, int position) const {
    return settled[unit][(start + position) & (settled.pitch - 1)];
  }

  SPIKEFRONT_HD Positions reached_by(int position, Tiles /*among*/) const {
    const Positions all = Positions::about(position, bank.width - 1);
    if (position < tick) return all.within({is_last_round ? tick : 0, INT32_MAX});
    return is_last_round ? Positions{} : all.within(known);
  }
  SPIKEFRONT_HD void subtract(int unit, int position, int winner, float amplitude,
                              float overlap) const {
    if (known.contains(position)) take_off(amplitude, overlap, scores[unit][position]);
    if (winner < tick && position >= tick) take_off(amplitude, overlap, settled_at(unit, position));
  }
};

/// What a live stream carries from push to push, and where this push stands.
struct LivePush {
  int tick = 0;  ///< 0 offline.
  int lag = 0;   ///< Of the scores behind the input, on whose grid the ticks lie.
  UnitRows<float> settled{};
  std::int64_t* quiet_until = nullptr;  ///< For each unit, the end of its refractory period.
  Positions due{};                      ///< A tick is made if its scores end at one of these.
};

/// The sizes of the arrays that a back end gives a `ScoreTable`.
struct TableSizes {
  std::int64_t words;
  std::int64_t cells = words * tile_cells;
  std::int64_t scores = words * tile_scores;
};

/// There is at least one unit, and one known score. A back end has its copy `use` scratch memory,
/// and offline runs its `posing`.
template <class Space>
struct MatchingJob {
  Traces<const float, Space> traces;
  BlankMask<Space> blanked;
  SampleClock clock;
  std::int64_t origin;  ///< The sample at position 0.
  ScoreTable table;
  Positions report;
  ListRef<TemplateFit, Space> spikes;
  LivePush live{};
  UnitRows<Candidate> reported{};  ///< The score of each cell's spike. It starts as zeros.

  SPIKEFRONT_HD bool is_live() const { return live.tick > 0; }
  int steps() const { return is_live() ? 0 : table.step_of(table.known.stop - 1) + 1; }
  /// With a tile more for the ticks.
  TableSizes sizes() const { return {std::int64_t{table.bank.units} * (table.tiles + 1)}; }

  void use(float* scores, Candidate* best, Candidate* winners, std::uint32_t* won,
           Candidate* spikes_by_cell) {
    const int cells = table.tiles * tile_cells;
    table.scores = {scores, cells * cell_length};
    table.best = {best, cells};
    table.winners = {winners, cells};
    table.won = won;
    reported = {spikes_by_cell, cells};
  }

  PoseJob<Space> posing(Pose* heads, TemplateSlot* slots) {
    table.poses = {heads, slots, table.bank.units, table.bank.most_slots};
    return {table.bank, table.poses, table.bank.step_of(origin), steps(), nullptr};
  }

  /// Whatever is no ordinary number counts as 0, and so no sum overflows.
  SPIKEFRONT_HD static float tamed(float value) { return magnitude(value) <= 1e9F ? value : 0; }
  /// Beyond these samples the traces count as 0.
  SPIKEFRONT_HD SampleRange recorded() const {
    const SampleRange all = traces.range();
    return is_live() ? SampleRange{clock.stream_start(), all.stop}.within(all) : all;
  }

  /// Offline: whether a winner is to be listed.
  SPIKEFRONT_HD bool keep(int unit, Candidate winner) const {
    const Positions near =
        Positions::about(winner.position, table.bank.refractory).within(table.known);
    for (int cell = near.first / cell_length; cell * cell_length < near.stop; ++cell) {
      const Candidate earlier = reported[unit][cell];
      if (earlier && near.contains(earlier.position)) return false;
    }
    return enter(unit, winner);
  }

  /// The same for a winner of a tick.
  SPIKEFRONT_HD bool keep(const LiveTable& latest, int unit, Candidate winner) const {
    const std::int64_t sample = latest.start + winner.position;
    if (winner.position >= live.tick || sample < live.quiet_until[unit]) return false;
    if (!enter(unit, {winner.value, static_cast<int>(sample - clock(origin))})) return false;
    live.quiet_until[unit] = sample + table.bank.refractory + 1;
    return true;
  }

  SPIKEFRONT_HD TemplateFit fit_in(int unit, int cell) const {
    const Candidate spike = reported[unit][cell];
    return table.pose_at(unit, spike.position).fit(spike.value);
  }

  /// The position at which the scores of the push's first tick end.
  SPIKEFRONT_HD int first_tick() const {
    const std::int64_t earliest = clock(origin) + live.due.first + live.lag;
    return live.due.first +
           static_cast<int>(-floor_div(-earliest, live.tick) * live.tick - earliest);
  }

  /// Its arrays follow those of the table.
  SPIKEFRONT_HD LiveTable tick_ending_at(int position) const {
    const int offset = position - 2 * live.tick;
    const std::int64_t filler = SampleRange{0, position}.clamp(recorded().start - origin);
    const Positions known = table.known.within({static_cast<int>(filler), position});
    const int units = table.bank.units;
    LiveTable latest{table, live.settled, live.tick, clock(origin) + offset, false};
    latest.tiles = 1;
    latest.scores = {table.scores[units], tile_scores};
    latest.best = {table.best[units], tile_cells};
    latest.known = Positions{known.first - offset, known.stop - offset}.within({0, INT32_MAX});
    return latest;
  }

  /// Fills one of the first `2 * tick` positions of a tick's table.
  SPIKEFRONT_HD void open(const LiveTable& latest, int unit, int position) const {
    float& settled = latest.settled_at(unit, position);
    if (latest.known.contains(position)) {
      latest.scores[unit][position] =
          table.scores[unit][latest.start - clock(origin) + position] + settled;
    }
    if (position < live.tick) settled = 0;
  }

 private:
  SPIKEFRONT_HD bool enter(int unit, Candidate winner) const {
    if (is_blanked(blanked, origin + winner.position)) return false;
    reported[unit][winner.position / cell_length] = winner;
    return report.contains(winner.position);
  }
};

/// Takes the spikes of a list that is ordered by time off the traces, one sample at a time.
template <class Space>
struct ResidualJob {
  BankView bank;
  Traces<float, Space> traces;
  ListRef<TemplateFit, Space> spikes;

  std::int64_t size() const { return traces.samples; }

  SPIKEFRONT_HD void operator()(std::int64_t index) const {
    const std::int64_t sample = traces.first_sample + index;
    const SampleRange reaching{sample - bank.after() + 1, sample + bank.before + 1};
    const std::int64_t count = spikes.size();
    std::int64_t next = 0;
    for (std::int64_t stop = count; next < stop;) {
      const std::int64_t middle = (next + stop) / 2;
      spikes.samples[middle] < reaching.start ? next = middle + 1 : stop = middle;
    }
    for (; next < count && reaching.contains(spikes.samples[next]); ++next) {
      const Entry<TemplateFit> spike = spikes[next];
      if (spike.channel < 0 || spike.channel >= bank.units) continue;
      const BasisTaps taps = bank.taps[sample - spike.sample + bank.before];
      const double displacement = bank.displacement_in(bank.step_of(spike.sample), spike.channel);
      bank.for_each_slot(spike.channel, displacement, [&](const TemplateSlot& slot) {
        float value = 0;
        for (int k = 0; k < template_rank; ++k)
          value = fused(slot.weights[k], taps.values[k], value);
        float& residual = traces(slot.channel, sample);
        residual = fused(-spike.value.amplitude, value, residual);
      });
    }
  }
};

void run(Context<Host>& context, const MatchingJob<Host>& job);
void run(Context<Device>& context, const MatchingJob<Device>& job);
void run(Context<Host>& context, const ResidualJob<Host>& job);
void run(Context<Device>& context, const ResidualJob<Device>& job);

}  // namespace spikefront::detail
