// Template matching in the rounds and the ticks that a GPU makes too.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/match.cpp"
#include <hwy/foreach_target.h>

#include <algorithm>
#include <span>
#include "cpu/match_subtraction-inl.hpp"
#include "spikefront/core/buffer.hpp"
#include "spikefront/detail/match.hpp"

HWY_BEFORE_NAMESPACE();
namespace spikefront::detail::HWY_NAMESPACE {
namespace {

using Job = MatchingJob<Host>;

/// Calls `keep(winner)` for each.
template <class Keep>
void choose_winners(const ScoreTable& table, int unit, int tile, const Keep& keep) {
  const RowTable& competing = table.bank.competing;
  const Positions known = Tiles{tile, tile + 1}.positions().within(table.known);
  std::uint32_t won = 0;
  for (int cell = known.first / cell_length; cell * cell_length < known.stop; ++cell) {
    const Candidate own = table.candidate_in(unit, cell);
    const auto beats = [&](int other) { return table.beats(other, unit, own); };
    if (!own || beats(unit) ||
        std::any_of(competing[unit], competing[unit] + competing.size(unit), beats))
      continue;
    won |= 1U << (cell % tile_cells);
    keep(table.declare_winner(unit, own.position));
  }
  table.won_in(tile, unit) = won;
}

void make_rounds(Context<Host>& context, const Job& job) {
  const OfflineTable table{job.table};
  const BankView& bank = table.bank;
  const auto parts = static_cast<int>(ceil_div(bank.step_tiles, most_subtracted_tiles));
  const Team by_part(context, std::int64_t{job.steps()} * parts * bank.units, 20000);
  // A unit's tiles go together, since `keep` looks into the next.
  const Team by_unit(context, bank.units, std::int64_t{table.tiles} * 500);
  for (int round = 0; round < bank.rounds; ++round) {
    if (round > 0) {
      by_part.for_each([&](std::int64_t index, int) {
        const auto part = static_cast<int>(index / bank.units);
        const Tiles tiles = table.part_of_step(part / parts, part % parts, parts);
        if (tiles.first < tiles.stop)
          Subtraction(table, bank.by_depth[index % bank.units], tiles).subtract_winners();
      });
    }
    by_unit.for_each([&](std::int64_t rank, int) {
      const int unit = bank.by_depth[rank];
      for (int tile = 0; tile < table.tiles; ++tile)
        choose_winners(table, unit, tile, [&](Candidate winner) { job.keep(unit, winner); });
    });
  }
}

void make_ticks(const Job& job) {
  const KeepDenormals exact;
  const BankView& bank = job.table.bank;
  for (int end = job.first_tick(); end < job.live.due.stop; end += job.live.tick) {
    LiveTable latest = job.tick_ending_at(end);
    for (int unit = 0; unit < bank.units; ++unit) {
      for (int p = 0; p < 2 * latest.tick; ++p) job.open(latest, unit, p);
      for (int cell = 0; cell * cell_length < 2 * latest.tick; ++cell) latest.summarise(unit, cell);
    }
    for (int round = 1; round <= bank.rounds; ++round) {
      latest.is_last_round = round == bank.rounds;
      bool has_winners = false;
      for (int unit = 0; unit < bank.units; ++unit) {
        choose_winners(latest, unit, 0, [&](Candidate winner) {
          job.keep(latest, unit, winner);
          has_winners = true;
        });
      }
      if (!has_winners) break;
      for (int unit = 0; unit < bank.units; ++unit)
        Subtraction(latest, unit, {0, 1}).subtract_winners();
    }
  }
}

/// `room` holds a spike for each unit.
void list_spikes(const Job& job, std::uint32_t* room) {
  const KeepDenormals exact;
  constexpr std::uint32_t units_per_position = max_channels;
  std::int64_t found = 0;
  for (int cell = job.report.first / cell_length; cell * cell_length < job.report.stop; ++cell) {
    std::uint32_t* last = room;
    for (int unit = 0; unit < job.table.bank.units; ++unit) {
      const Candidate spike = job.reported[unit][cell];
      if (spike && job.report.contains(spike.position))
        *last++ = spike.position % cell_length * units_per_position + unit;
    }
    std::sort(room, last);
    for (const std::uint32_t key : std::span(room, last)) {
      const auto unit = static_cast<int>(key % units_per_position);
      if (found < job.spikes.capacity) {
        job.spikes.set(
            found, {job.origin + job.reported[unit][cell].position, unit, job.fit_in(unit, cell)});
      }
      ++found;
    }
  }
  *job.spikes.counts = counts_for(found, job.spikes.capacity);
}

void execute(Context<Host>& context, const Job& given) {
  Job job = given;
  const BankView& bank = job.table.bank;
  const auto length =
      static_cast<int>(choose_tile(context, TuningOf<Host>::match, job.traces, tile_scores));
  const Team team(context, ceil_div(job.table.known.stop, length),
                  std::int64_t{bank.units} * length * 20);
  const TableSizes sizes = job.sizes();
  const std::int64_t poses = std::int64_t{job.steps()} * bank.units;
  const std::int64_t room = job.traces.channels * block_pitch + mixed_size;
  const auto [rooms, heads, slots, scores, best, winners, won, reported, keys] =
      scratch_arrays<float, Pose, TemplateSlot, float, Candidate, Candidate, std::uint32_t,
                     Candidate, std::uint32_t>(context, room * team.size(), poses,
                                               poses * bank.most_slots, sizes.scores, sizes.cells,
                                               sizes.cells, sizes.words, sizes.cells, bank.units);
  job.use(scores, best, winners, won, reported);
  zero(context, Span<Candidate, Host>(reported, sizes.cells));

  if (!job.is_live()) run(context, job.posing(heads, slots));
  team.for_each([&](std::int64_t block, int worker) {
    const int first = static_cast<int>(block) * length;
    score_block(job, {first, first + length}, rooms + worker * room);
  });
  job.is_live() ? make_ticks(job) : make_rounds(context, job);
  list_spikes(job, keys);
}

template <class Each>
void run_each_index(Context<Host>& context, const Each& job) {
  Team(context, job.size(), 2000).for_each([&](std::int64_t index, int) { job(index); });
}

void execute(Context<Host>& context, const PoseJob<Host>& job) { run_each_index(context, job); }
void execute(Context<Host>& context, const ResidualJob<Host>& job) { run_each_index(context, job); }

}  // namespace
}  // namespace spikefront::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spikefront::detail {

// A tile here is the samples that a thread scores at once, which divide those of the table's.
constexpr Policy block_policy{.usual = {.tile = tile_scores}, .tiles = {256}};
constinit const TuningTable TuningOf<Host>::match{"match", block_policy, block_policy};

void run(Context<Host>& context, const MatchingJob<Host>& job) { SPIKEFRONT_EXECUTE(context, job); }
void run(Context<Host>& context, const PoseJob<Host>& job) { SPIKEFRONT_EXECUTE(context, job); }
void run(Context<Host>& context, const ResidualJob<Host>& job) { SPIKEFRONT_EXECUTE(context, job); }

}  // namespace spikefront::detail
#endif
