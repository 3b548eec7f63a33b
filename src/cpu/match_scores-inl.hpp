// Scores each unit by mixing its channels into six signals, and filtering those with the basis.

#if defined(SPIKEFRONT_CPU_MATCH_SCORES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SPIKEFRONT_CPU_MATCH_SCORES_INL
#undef SPIKEFRONT_CPU_MATCH_SCORES_INL
#else
#define SPIKEFRONT_CPU_MATCH_SCORES_INL
#endif

#include <algorithm>
#include "cpu/tiles-inl.hpp"
#include "spikefront/detail/match.hpp"

HWY_BEFORE_NAMESPACE();
namespace spikefront::detail::HWY_NAMESPACE {

using Floats = hn::Vec<Full<float>>;

/// A block's samples are dealt out to so many rows. One load of a row then serves a sum of each
/// phase, so the filter is bound by its arithmetic and not by loads that straddle cache lines.
inline constexpr int phases = 4;
/// The samples of a vector of each phase.
inline constexpr int dealt_samples = phases * lanes<float>;
/// The fewest scores that are worked out together. They divide a tile.
inline constexpr int score_group = 2 * dealt_samples;
inline constexpr int most_block_samples = tile_scores + max_template_width + dealt_samples;
inline constexpr std::int64_t block_pitch = tile_pitch<float>(most_block_samples);
inline constexpr std::int64_t phase_pitch = tile_pitch<float>(most_block_samples / phases);
/// `[template_rank, phases, phase_pitch]`
inline constexpr std::int64_t mixed_size = phase_pitch * phases * template_rank;

/// In place, so that each vector holds one phase.
inline void tame_and_deal(float* row, int samples) {
  constexpr Full<float> d;
  std::transform(row, row + samples, row,
                 [](float value) { return MatchingJob<Host>::tamed(value); });
  for (float* values = row; values != row + samples; values += dealt_samples) {
    Floats dealt[phases];
    hn::LoadInterleaved4(d, values, dealt[0], dealt[1], dealt[2], dealt[3]);
    for (std::int64_t phase = 0; phase < phases; ++phase)
      hn::Store(dealt[phase], d, values + phase * lanes<float>);
  }
}

inline void mix_channels(const float* traces, const TemplateSlot* slots, int count, int samples,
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
    float* const out = mixed + t / lanes<float> % phases * phase_pitch +
                       std::int64_t{t / dealt_samples} * lanes<float>;
    HWY_UNROLL(6)
    for (int k = 0; k < template_rank; ++k) {
      hn::Store(sums[k][0], d, out + phase_pitch * phases * k);
      hn::Store(sums[k][1], d, out + phase_pitch * (phases * k + 1));
    }
  }
}

/// For each sample that a vector of scores reads, each component and each phase, the tap that it
/// takes. Zeros stand for those that a phase has not reached, or has passed.
struct PhasedTaps {
  explicit PhasedTaps(const BankView& bank) : samples(bank.width + phases - 1) {
    for (int j = 0; j < samples; ++j) {
      for (int phase = 0; phase < phases; ++phase) {
        const bool exists = j >= phase && j - phase < bank.width;
        for (int k = 0; k < template_rank; ++k)
          values[j][k][phase] = exists ? bank.taps[j - phase].values[k] : 0;
      }
    }
  }

  int samples;
  float values[max_template_width + phases - 1][template_rank][phases];
};

template <int Vectors>
void filter_mixed(const PhasedTaps& taps, const float* mixed, float* scores) {
  constexpr Full<float> d;
  Floats sums[Vectors][phases];
  for (auto& of_vector : sums) {
    for (Floats& sum : of_vector) sum = hn::Zero(d);
  }
  for (int j = 0; j < taps.samples; ++j) {
    const float* row = mixed + j % phases * phase_pitch + j / phases;
    HWY_UNROLL(6)
    for (int k = 0; k < template_rank; ++k, row += phases * phase_pitch) {
      Floats values[Vectors];
      HWY_UNROLL(4)
      for (std::int64_t v = 0; v < Vectors; ++v) values[v] = hn::LoadU(d, row + v * lanes<float>);
      HWY_UNROLL(4)
      for (int phase = 0; phase < phases; ++phase) {
        const Floats tap = hn::Set(d, taps.values[j][k][phase]);
        HWY_UNROLL(4)
        for (int v = 0; v < Vectors; ++v)
          sums[v][phase] = multiply_add(tap, values[v], sums[v][phase]);
      }
    }
  }
  HWY_UNROLL(4)
  for (std::int64_t v = 0; v < Vectors; ++v)
    hn::StoreInterleaved4(sums[v][0], sums[v][1], sums[v][2], sums[v][3], d,
                          scores + v * dealt_samples);
}

inline void filter_mixed(const PhasedTaps& taps, const float* mixed, int count, float* scores) {
  // Only AVX-512 has the registers for more sums.
  constexpr int most_vectors = lanes<float> == 16 ? 4 : 2;
  int t = 0;
  for (; t + most_vectors * dealt_samples <= count; t += most_vectors * dealt_samples)
    filter_mixed<most_vectors>(taps, mixed + t / phases, scores + t);
  if (t < count) filter_mixed<2>(taps, mixed + t / phases, scores + t);
}

/// As `ScoreTable::summarise`. Few cells have a candidate, and the highest score tells which.
HWY_INLINE void summarise(const ScoreTable& table, int unit, const Pose& pose, int cell) {
  constexpr Full<float> d;
  const Positions all = Positions::of_cell(cell);
  if (table.known.contains(all.first) && table.known.contains(all.stop - 1)) {
    Floats highest = hn::Load(d, table.scores[unit] + all.first);
    for (int p = all.first + lanes<float>; p < all.stop; p += lanes<float>)
      highest = hn::Max(highest, hn::Load(d, table.scores[unit] + p));
    const Candidate best = table.judged(pose, {hn::GetLane(hn::MaxOfLanes(d, highest)), all.first});
    table.best[unit][cell] = best;
    if (!best) return;
  }
  table.summarise(unit, cell);
}

/// `room` has a row for each channel, and then the mixed signals.
inline void score_block(const MatchingJob<Host>& job, Positions block, float* room) {
  const ScoreTable& table = job.table;
  const BankView& bank = table.bank;
  const Positions known = block.within(table.known);
  if (known.empty()) return;
  const int first = known.first / score_group * score_group;
  const auto scores = static_cast<int>(round_up(known.stop - first, score_group));
  const auto samples = static_cast<int>(round_up(scores + bank.width - 1, dealt_samples));
  const std::int64_t start = job.origin + first - bank.before;
  const View<float> traces = tile_at(room, Layout::channel_major, job.traces.channels,
                                     {start, start + samples}, block_pitch);
  const SampleRange recorded = traces.range().within(job.recorded());
  if (recorded != traces.range()) fill(traces, 0.0F);
  if (!recorded.empty()) copy_tile(job.traces.slice(recorded), traces.slice(recorded));
  for (int channel = 0; channel < traces.channels; ++channel)
    tame_and_deal(&traces(channel, start), samples);

  float* const mixed = room + traces.channels * block_pitch;
  const PhasedTaps taps(bank);
  const int step = table.step_of(first);
  for (int rank = 0; rank < bank.units; ++rank) {
    const int unit = bank.by_depth[rank];
    const Pose pose = table.poses(step, unit);
    mix_channels(room, table.poses.slots_of(step, unit), pose.slots, samples, mixed);
    filter_mixed(taps, mixed, scores, table.scores[unit] + first);
    for (int cell = first / cell_length; cell * cell_length < known.stop; ++cell)
      summarise(table, unit, pose, cell);
  }
}

}  // namespace spikefront::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
