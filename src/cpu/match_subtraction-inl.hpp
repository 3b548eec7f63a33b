// Subtracts winners from the scores. A pair's cross-correlation is worked out once for all of its
// spikes in a step.

#if defined(SPIKEFRONT_CPU_MATCH_SUBTRACTION_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SPIKEFRONT_CPU_MATCH_SUBTRACTION_INL
#undef SPIKEFRONT_CPU_MATCH_SUBTRACTION_INL
#else
#define SPIKEFRONT_CPU_MATCH_SUBTRACTION_INL
#endif

#include <array>
#include <bit>
#include <optional>
#include <span>
#include <utility>
#include "cpu/match_scores-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spikefront::detail::HWY_NAMESPACE {

/// Of one template with another that lies `lag` samples later, at `max_template_width + lag`.
using Correlation = std::array<float, std::size_t{2} * max_template_width>;
using Products = std::array<float, rank_pairs>;

/// Over the channels that both templates have. There is nothing if they have none.
inline std::optional<Products> multiply_weights(std::span<const TemplateSlot> winner,
                                                std::span<const TemplateSlot> target) {
  // Two lanes divide the components evenly.
  constexpr hn::CappedTag<float, 2> d;
  constexpr int pair = lanes_of<decltype(d)>;
  hn::Vec<decltype(d)> sums[rank_pairs / pair];
  for (auto& sum : sums) sum = hn::Zero(d);
  bool shares = false;
  auto other = target.begin();
  for (const TemplateSlot& own : winner) {
    while (other != target.end() && other->channel < own.channel) ++other;
    if (other == target.end()) break;
    if (other->channel != own.channel) continue;
    shares = true;
    HWY_UNROLL(36)
    for (int i = 0; i < rank_pairs; i += pair) {
      sums[i / pair] =
          multiply_add(hn::Set(d, own.weights[i / template_rank]),
                       hn::LoadU(d, &other->weights[i % template_rank]), sums[i / pair]);
    }
  }
  if (!shares) return std::nullopt;
  Products products;
  HWY_UNROLL(36)
  for (int i = 0; i < rank_pairs; i += pair) hn::StoreU(sums[i / pair], d, &products[i]);
  return products;
}

inline void correlate(const BankView& bank, const Products& products, Correlation& correlation) {
  constexpr Full<float> d;
  constexpr int vectors = 4;
  float* const middle = &correlation[max_template_width];
  for (int lag = 0; lag < bank.width; lag += vectors * lanes<float>) {
    const float* const first = bank.overlaps + overlap_index(lag);
    Floats sums[vectors][2];
    for (auto& pair : sums) pair[0] = pair[1] = hn::Zero(d);
    for (int i = 0; i < rank_pairs; ++i) {
      const Floats later = hn::Set(d, products[i]);
      const Floats earlier = hn::Set(d, products[transposed_pair(i)]);
      HWY_UNROLL(4)
      for (std::int64_t v = 0; v < vectors; ++v) {
        const Floats values = hn::LoadU(d, first + std::int64_t{i} * block_lags + v * lanes<float>);
        sums[v][0] = multiply_add(later, values, sums[v][0]);
        sums[v][1] = multiply_add(earlier, values, sums[v][1]);
      }
    }
    // A lag of 0 is written twice, and counts as a later one.
    HWY_UNROLL(4)
    for (std::int64_t v = 0; v < vectors; ++v) {
      hn::StoreU(hn::Reverse(d, sums[v][1]), d, middle - lag - (v + 1) * lanes<float> + 1);
      hn::StoreU(sums[v][0], d, middle + lag + v * lanes<float>);
    }
  }
}

/// Takes the winners off one unit's scores, within some tiles of one step.
template <class Table>
class Subtraction {
 public:
  Subtraction(const Table& table, int unit, Tiles tiles)
      : table_(table),
        unit_(unit),
        tiles_(tiles),
        step_(table.step_of(tiles.first * tile_scores)) {}

  void subtract_winners() {
    const RowTable& touching = table_.bank.touching;
    for (const int source : std::span(touching[unit_], touching.size(unit_)))
      subtract_winners_of(source);
    const Pose pose = table_.poses(step_, unit_);
    for (int tile = tiles_.first; tile < tiles_.stop; ++tile) {
      for (std::uint32_t cells = changed_[tile - tiles_.first]; cells != 0; cells &= cells - 1)
        summarise(table_, unit_, pose, tile * tile_cells + std::countr_zero(cells));
    }
  }

 private:
  std::span<const TemplateSlot> template_in(int step, int unit) const {
    return {table_.poses.slots_of(step, unit),
            static_cast<std::size_t>(table_.poses(step, unit).slots)};
  }

  template <class Visit>
  void for_each_winner(int source, const Visit& visit) const {
    for (int tile = tiles_.first - 1; tile <= tiles_.stop; ++tile) {
      for (auto cells = table_.won_near(tiles_, tile, source); cells != 0; cells &= cells - 1)
        visit(table_.winners[source][tile * tile_cells + std::countr_zero(cells)]);
    }
  }

  void subtract_winners_of(int source) {
    int correlated_step = -1;
    std::optional<Products> products;
    for_each_winner(source, [&](Candidate winner) {
      const Positions reached = table_.reached_by(winner.position, tiles_);
      if (reached.empty()) return;
      const int step = table_.step_of(winner.position);
      if (std::exchange(correlated_step, step) != step) {
        products = multiply_weights(template_in(step, source), template_in(step_, unit_));
        if (products) correlate(table_.bank, *products, correlation_);
      }
      if (products)
        subtract(winner.position, table_.poses(step, source).fit(winner.value).amplitude, reached);
    });
  }

  void subtract(int winner, float amplitude, Positions reached) {
    for (int p = reached.first; p < reached.stop; ++p)
      table_.subtract(unit_, p, winner, amplitude, correlation_[max_template_width + p - winner]);
    const Positions own = reached.within(tiles_.positions());
    for (int tile = own.first / tile_scores; tile * tile_scores < own.stop; ++tile)
      changed_[tile - tiles_.first] |= cells_with(own, tile);
  }

  const Table& table_;
  int unit_;
  Tiles tiles_;
  int step_;
  Correlation correlation_;
  std::array<std::uint32_t, most_subtracted_tiles> changed_{};
};

}  // namespace spikefront::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
