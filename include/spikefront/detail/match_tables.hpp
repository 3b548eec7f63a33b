#pragma once

// A bank as the back ends read it, and its templates at the displacement of each step.

#include <cstdint>
#include <vector>

#include "spikefront/core/units.hpp"
#include "spikefront/detail/correction.hpp"

namespace spikefront::detail {

/// Scores are summarised by cells, and worked on by tiles. A unit wins at most once in a cell,
/// and a step of the displacement is a whole number of tiles.
inline constexpr int cell_length = 16;
inline constexpr int tile_cells = 32;
inline constexpr int tile_scores = tile_cells * cell_length;

inline constexpr int rank_pairs = template_rank * template_rank;

/// The pair of components `(l, k)`, for `(k, l)`.
SPIKEFRONT_HD constexpr int transposed_pair(int pair) {
  return pair % template_rank * template_rank + pair / template_rank;
}

/// The overlaps of the basis are stored in blocks of so many lags, so that a loop over the pairs of
/// components takes a constant step.
inline constexpr int block_lags = 64;

/// Of the first pair of components.
SPIKEFRONT_HD constexpr int overlap_index(int lag) {
  return lag / block_lags * rank_pairs * block_lags + lag % block_lags;
}

/// λ, which draws an amplitude towards 1.
inline constexpr float amplitude_prior = 100;

/// One channel of a template.
struct alignas(16) TemplateSlot {
  float weights[template_rank];
  std::int32_t channel;
};

/// The basis at one sample.
struct alignas(16) BasisTaps {
  float values[template_rank];
};

struct UnitCourse {
  DriftCourse drift;
  std::int32_t channel;
  std::int32_t first_bin;
  std::int32_t bins;
  std::int32_t first_template;
};

/// What does not depend on where the tables lie.
struct MatchRule {
  int units;
  int before;
  int width;
  int most_slots;  ///< Of a template between two bins.
  int window;      ///< In which spikes compete.
  int refractory;
  int rounds;
  int step_tiles;
  float least_gain;

  SPIKEFRONT_HD int after() const { return width - before; }
  /// The cells that lie within a template's width of one.
  SPIKEFRONT_HD int reach_cells() const { return (width - 1 + cell_length - 1) / cell_length; }
  /// The scores to either side that decide on a spike.
  int score_reach() const { return rounds * window + (rounds - 1) * (width - 1); }
};

struct MatchTables {
  MatchRule rule{};
  int channels = 0;
  std::vector<UnitCourse> courses{};
  std::vector<double> motion{};
  std::vector<std::int64_t> template_starts{};  ///< Among the slots, and then their end.
  std::vector<TemplateSlot> slots{};
  std::vector<BasisTaps> taps{};
  /// `[blocks, k, l, block_lags]`: component `k`, shifted by a lag of 0 or more, times component
  /// `l`.
  std::vector<float> overlaps{};
  std::vector<std::int32_t> by_depth{};  ///< The units, so that those in a row share channels.
  ChannelRows touching{};   ///< For each unit, those that may share a channel with it, and itself.
  ChannelRows competing{};  ///< The others that it competes with.
};

/// A unit's template during one step.
struct Pose {
  std::int32_t slots;
  float inverse;  ///< 1 / (n + λ)

  SPIKEFRONT_HD TemplateFit fit(float score) const {
    const float amplitude = (score + amplitude_prior) * inverse;
    return {amplitude, fused(score + amplitude_prior, amplitude, -amplitude_prior)};
  }
};

/// `MatchTables` in a context's memory space.
struct BankView : MatchRule {
  const UnitCourse* courses;
  const double* motion;
  const std::int64_t* template_starts;
  const TemplateSlot* slots;
  const BasisTaps* taps;
  const float* overlaps;
  const std::int32_t* by_depth;
  RowTable touching;
  RowTable competing;

  SPIKEFRONT_HD std::int64_t step_of(std::int64_t sample) const {
    return floor_div(sample, std::int64_t{step_tiles} * tile_scores);
  }

  SPIKEFRONT_HD double displacement_in(std::int64_t step, int unit) const {
    const std::int64_t length = std::int64_t{step_tiles} * tile_scores;
    const std::int64_t middle = step * length + length / 2;
    return courses[unit].drift.displacement_at(motion, static_cast<double>(middle));
  }

  /// Calls `visit(slot)` for each channel of the template at a displacement, in ascending order.
  template <class Visit>
  SPIKEFRONT_HD void for_each_slot(int unit, double displacement, Visit visit) const {
    const UnitCourse& course = courses[unit];
    const double last = course.bins - 1;
    const double wanted = displacement / displacement_bin - course.first_bin;
    const double place = wanted < 0 ? 0 : wanted < last ? wanted : last;
    const auto below = static_cast<int>(place);
    const auto share = static_cast<float>(place - below);
    const std::int64_t* const starts = template_starts + course.first_template + below;
    const TemplateSlot* lower = slots + starts[0];
    const TemplateSlot* upper = slots + starts[1];
    const TemplateSlot* const lower_end = upper;
    const TemplateSlot* const upper_end = share > 0 ? slots + starts[2] : upper;
    const TemplateSlot none{{}, INT32_MAX};
    while (lower != lower_end || upper != upper_end) {
      TemplateSlot from = lower != lower_end ? *lower : none;
      TemplateSlot to = upper != upper_end ? *upper : none;
      TemplateSlot between{{}, from.channel < to.channel ? from.channel : to.channel};
      from.channel == between.channel ? void(++lower) : void(from = none);
      to.channel == between.channel ? void(++upper) : void(to = none);
      SPIKEFRONT_UNROLL
      for (int k = 0; k < template_rank; ++k)
        between.weights[k] = fused(share, to.weights[k] - from.weights[k], from.weights[k]);
      visit(between);
    }
  }
};

/// The templates of all units during some steps.
struct Poses {
  Pose* heads;
  TemplateSlot* slots;
  int units;
  int most_slots;

  SPIKEFRONT_HD Pose& operator()(int step, int unit) const {
    return heads[std::int64_t{step} * units + unit];
  }
  SPIKEFRONT_HD TemplateSlot* slots_of(int step, int unit) const {
    return slots + (std::int64_t{step} * units + unit) * most_slots;
  }
};

template <class Space>
struct PoseJob {
  BankView bank;
  Poses poses;
  std::int64_t first_step;
  int steps;
  const double* held;  ///< Null, or a displacement for each channel in place of the motion.

  std::int64_t size() const { return std::int64_t{steps} * bank.units; }

  SPIKEFRONT_HD void operator()(std::int64_t index) const {
    const auto step = static_cast<int>(index / bank.units);
    const auto unit = static_cast<int>(index % bank.units);
    const double displacement = held != nullptr ? held[bank.courses[unit].channel]
                                                : bank.displacement_in(first_step + step, unit);
    TemplateSlot* const slots = poses.slots_of(step, unit);
    int count = 0;
    float norm = 0;
    bank.for_each_slot(unit, displacement, [&](const TemplateSlot& slot) {
      slots[count++] = slot;
      for (const float weight : slot.weights) norm = fused(weight, weight, norm);
    });
    poses(step, unit) = {count, 1 / (norm + amplitude_prior)};
  }
};

void run(Context<Host>& context, const PoseJob<Host>& job);
void run(Context<Device>& context, const PoseJob<Device>& job);

}  // namespace spikefront::detail
