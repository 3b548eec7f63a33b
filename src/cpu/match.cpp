// Scores each unit by mixing its channels into six signals, and filtering those with the basis.
// The rounds are those of the GPU, tile by tile.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/match.cpp"
#include <hwy/foreach_target.h>

#include <algorithm>
#include <array>
#include <bit>
#include "cpu/tiles-inl.hpp"
#include "spikefront/core/buffer.hpp"
#include "spikefront/detail/match.hpp"

HWY_BEFORE_NAMESPACE();
namespace spikefront::detail::HWY_NAMESPACE {
namespace {

using Job = MatchingJob<Host>;
using Floats = hn::Vec<Full<float>>;

/// The vectors of sums that are worked on together. They divide a tile.
constexpr int sums_in_flight = 8;
constexpr int score_group = sums_in_flight * lanes<float>;
/// Of the rows of a block's traces and mixed signals.
constexpr std::int64_t block_pitch = tile_pitch<float>(tile_scores + max_template_width + 32);

void mix_channels(const float* traces, const TemplateSlot* slots, int count, int samples,
                  float* mixed) {
  constexpr Full<float> d;
  for (int t = 0; t < samples; t += 2 * lanes<float>) {
    Floats sums[template_rank][2];
    for (auto& pair : sums) pair[0] = pair[1] = hn::Zero(d);
    for (const TemplateSlot* slot = slots; slot != slots + count; ++slot) {
      const float* const values = traces + slot->channel * block_pitch + t;
      const Floats first = hn::Load(d, values);
      const Floats second = hn::Load(d, values + lanes<float>);
      HWY_UNROLL(6)
      for (int k = 0; k < template_rank; ++k) {
        sums[k][0] = multiply_add(hn::Set(d, slot->weights[k]), first, sums[k][0]);
        sums[k][1] = multiply_add(hn::Set(d, slot->weights[k]), second, sums[k][1]);
      }
    }
    HWY_UNROLL(6)
    for (int k = 0; k < template_rank; ++k) {
      hn::Store(sums[k][0], d, mixed + k * block_pitch + t);
      hn::Store(sums[k][1], d, mixed + k * block_pitch + t + lanes<float>);
    }
  }
}

void filter_mixed(const BankView& bank, const float* mixed, int samples, float* scores) {
  constexpr Full<float> d;
  for (int t = 0; t < samples; t += score_group) {
    Floats sums[sums_in_flight];
    for (Floats& sum : sums) sum = hn::Zero(d);
    for (int j = 0; j < bank.width; ++j) {
      for (int k = 0; k < template_rank; ++k) {
        const Floats tap = hn::Set(d, bank.taps[j].values[k]);
        const float* const values = mixed + k * block_pitch + t + j;
        HWY_UNROLL(8)
        for (std::int64_t i = 0; i < sums_in_flight; ++i)
          sums[i] = multiply_add(tap, hn::LoadU(d, values + i * lanes<float>), sums[i]);
      }
    }
    HWY_UNROLL(8)
    for (std::int64_t i = 0; i < sums_in_flight; ++i)
      hn::Store(sums[i], d, scores + t + i * lanes<float>);
  }
}

/// `room` has a row for each channel and each component.
void score_block(const Job& job, Positions block, float* room) {
  const ScoreTable& table = job.table;
  const BankView& bank = table.bank;
  const Positions known = block.within(table.known);
  if (known.empty()) return;
  const int first = known.first / score_group * score_group;
  const auto scores = static_cast<int>(round_up(known.stop - first, score_group));
  const auto samples = static_cast<int>(round_up(scores + bank.width - 1, 32));
  const std::int64_t start = job.origin + first - bank.before;
  const View<float> traces = tile_at(room, Layout::channel_major, job.traces.channels,
                                     {start, start + samples}, block_pitch);
  const SampleRange recorded = traces.range().within(job.recorded());
  if (recorded != traces.range()) fill(traces, 0.0F);
  if (!recorded.empty()) copy_tile(job.traces.slice(recorded), traces.slice(recorded));
  for (int channel = 0; channel < traces.channels; ++channel) {
    float* const row = &traces(channel, start);
    std::transform(row, row + samples, row, [](float value) { return Job::tamed(value); });
  }

  float* const mixed = room + traces.channels * block_pitch;
  const int step = table.step_of(first);
  for (int rank = 0; rank < bank.units; ++rank) {
    const int unit = bank.by_depth[rank];
    mix_channels(room, table.poses.slots_of(step, unit), table.poses(step, unit).slots, samples,
                 mixed);
    filter_mixed(bank, mixed, scores, table.scores[unit] + first);
    for (int cell = first / cell_length; cell * cell_length < known.stop; ++cell)
      table.summarise(unit, cell);
  }
}

/// Calls `keep(winner)` for each.
template <class Keep>
void choose_winners(const ScoreTable& table, int unit, int tile, const Keep& keep) {
  const RowTable& competing = table.bank.competing;
  const Positions known = Positions::of_tile(tile).within(table.known);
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

using Products = std::array<std::array<float, template_rank>, template_rank>;

/// Over the channels that both templates have. Returns whether there are any.
bool multiply_weights(std::span<const TemplateSlot> winner, std::span<const TemplateSlot> target,
                      Products& products) {
  products = {};
  bool shares = false;
  auto other = target.begin();
  for (const TemplateSlot& own : winner) {
    while (other != target.end() && other->channel < own.channel) ++other;
    if (other == target.end()) break;
    if (other->channel != own.channel) continue;
    shares = true;
    for (int k = 0; k < template_rank; ++k) {
      for (int l = 0; l < template_rank; ++l)
        products[k][l] = fused(own.weights[k], other->weights[l], products[k][l]);
    }
  }
  return shares;
}

template <class Table>
void subtract_winner(const Table& table, int unit, Positions reached, int winner, float amplitude,
                     const Products& products) {
  constexpr Full<float> d;
  constexpr int vectors = 4;
  HWY_ALIGN float overlaps[2][max_template_width];
  const int longest = std::max(reached.stop - 1 - winner, winner - reached.first);
  for (int lag = 0; lag <= longest; lag += vectors * lanes<float>) {
    const float* const first = table.bank.overlaps + overlap_index(lag);
    Floats sums[vectors][2];
    for (auto& pair : sums) pair[0] = pair[1] = hn::Zero(d);
    for (int i = 0; i < rank_pairs; ++i) {
      const Floats later = hn::Set(d, products[i / template_rank][i % template_rank]);
      const Floats earlier = hn::Set(d, products[i % template_rank][i / template_rank]);
      HWY_UNROLL(4)
      for (std::int64_t v = 0; v < vectors; ++v) {
        const Floats values = hn::LoadU(d, first + std::int64_t{i} * block_lags + v * lanes<float>);
        sums[v][0] = multiply_add(later, values, sums[v][0]);
        sums[v][1] = multiply_add(earlier, values, sums[v][1]);
      }
    }
    HWY_UNROLL(8)
    for (std::int64_t v = 0; v < std::int64_t{2} * vectors; ++v)
      hn::Store(sums[v / 2][v % 2], d, &overlaps[v % 2][lag + v / 2 * lanes<float>]);
  }
  for (int p = reached.first; p < std::min(winner, reached.stop); ++p)
    table.subtract(unit, p, winner, amplitude, overlaps[1][winner - p]);
  for (int p = std::max(winner, reached.first); p < reached.stop; ++p)
    table.subtract(unit, p, winner, amplitude, overlaps[0][p - winner]);
}

template <class Table>
void subtract_winners(const Table& table, int unit, int tile) {
  const auto template_at = [&](int of, int position) {
    return std::span<const TemplateSlot>(table.poses.slots_of(table.step_of(position), of),
                                         table.pose_at(of, position).slots);
  };
  const RowTable& touching = table.bank.touching;
  std::uint32_t changed = 0;
  Products products;
  for (const int source : std::span(touching[unit], touching.size(unit))) {
    for (std::uint64_t cells = table.won_near(tile, source); cells != 0; cells &= cells - 1) {
      const Candidate winner =
          table.winners[source][table.first_cell_near(tile) + std::countr_zero(cells)];
      const Positions reached = table.reached_by(winner.position, tile);
      if (reached.empty() || !multiply_weights(template_at(source, winner.position),
                                               template_at(unit, tile * tile_scores), products))
        continue;
      subtract_winner(table, unit, reached, winner.position,
                      table.pose_at(source, winner.position).fit(winner.value).amplitude, products);
      for (int cell = reached.first / cell_length; cell * cell_length < reached.stop; ++cell)
        changed |= 1U << (cell % tile_cells);
    }
  }
  for (; changed != 0; changed &= changed - 1)
    table.summarise(unit, tile * tile_cells + std::countr_zero(changed));
}

void make_rounds(Context<Host>& context, const Job& job) {
  const OfflineTable table{job.table};
  const BankView& bank = table.bank;
  const Team by_tile(context, table.tiles, std::int64_t{bank.units} * 2000);
  // A unit's tiles go together, since `keep` looks into the next.
  const Team by_unit(context, bank.units, std::int64_t{table.tiles} * 500);
  for (int round = 0; round < bank.rounds; ++round) {
    if (round > 0) {
      by_tile.for_each([&](std::int64_t tile, int) {
        for (const int unit : std::span(bank.by_depth, bank.units))
          subtract_winners(table, unit, static_cast<int>(tile));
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
      for (int unit = 0; unit < bank.units; ++unit) subtract_winners(latest, unit, 0);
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
  const std::int64_t room = (job.traces.channels + template_rank) * block_pitch;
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
constexpr Policy block_policy{.usual = {.tile = tile_scores}, .tiles = {128, 256}};
constinit const TuningTable TuningOf<Host>::match{"match", block_policy, block_policy};

void run(Context<Host>& context, const MatchingJob<Host>& job) { SPIKEFRONT_EXECUTE(context, job); }
void run(Context<Host>& context, const PoseJob<Host>& job) { SPIKEFRONT_EXECUTE(context, job); }
void run(Context<Host>& context, const ResidualJob<Host>& job) { SPIKEFRONT_EXECUTE(context, job); }

}  // namespace spikefront::detail
#endif
