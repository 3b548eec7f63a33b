#include "spikefront/blanking.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "support/columns.hpp"
#include "support/instances.hpp"
#include "support/intervals.hpp"

namespace spikefront {
namespace detail {
namespace {

constexpr int usual_margin = 90;
constexpr int widest_margin = 1 << 16;
constexpr double saturated_share = 0.96;

/// Further than any stored value, so that nothing lies beyond.
template <class In>
constexpr In top = std::is_integral_v<In> ? std::numeric_limits<In>::max() : infinity<In>;
template <class In>
constexpr In bottom = std::is_integral_v<In> ? std::numeric_limits<In>::min() : -infinity<In>;

/// The value next to `limit` that does not reach it, coming from the side of `inwards`.
template <class In>
In just_inside(double limit, In inwards) {
  if constexpr (std::is_integral_v<In>) {
    return narrowed<In>(inwards < 0 ? std::ceil(limit) - 1 : std::floor(limit) + 1);
  } else {
    const auto nearest = static_cast<In>(limit);
    const bool reaches = inwards < 0 ? nearest >= limit : nearest <= limit;
    return reaches ? std::nextafter(nearest, inwards) : nearest;
  }
}

void check(const Blanking& blanking, int columns) {
  require(std::isfinite(blanking.rail) && blanking.rail >= 0,
          "blanking: rail is {}, but must be a number, 0 or more", blanking.rail);
  const int margin = blanking.margin.value_or(0);
  require(margin >= 0 && margin <= widest_margin, "blanking: margin is {}, but must be 0 to {}",
          margin, widest_margin);
  for (const SampleRange range : blanking.excluded) check_range("an excluded interval", range);
  for (const std::int64_t join : blanking.joins) {
    require(join < INT64_MAX, "blanking: joins holds {}, which is no sample", join);
  }
  check_size_if_given("blanking: offsets", Span<const double, Host>(blanking.offsets), columns,
                      "column");
  for (const double offset : blanking.offsets) {
    require(std::isfinite(offset), "blanking: offsets holds {}", offset);
  }
}

}  // namespace

template <class In, class Space>
BlankRule<In, Space>::BlankRule(Context<Space>& context, int columns, const Blanking& blanking,
                                bool causal)
    : columns_(columns) {
  std::vector<std::int32_t> deciding = columns_or_all(columns, blanking.columns);
  check(blanking, columns);
  std::ranges::sort(deciding);
  deciding.erase(std::ranges::unique(deciding).begin(), deciding.end());
  const auto count = static_cast<int>(deciding.size());
  const auto offset = [&](int c) { return blanking.offsets.empty() ? 0 : blanking.offsets[c]; };

  most_saturated_ = count / 5;
  const int margin = blanking.rail > 0 ? blanking.margin.value_or(usual_margin) : 0;
  // What cannot wait for 32 frames takes as many values for proof.
  reach_ = causal ? BlankReach{0, margin, static_cast<int>(ceil_div(shortest_gap, count)), 0}
                  : BlankReach{margin, margin, shortest_gap, blanking.gaps ? shortest_gap - 1 : 0};
  if (blanking.rail > 0) {
    std::vector<In> lowest(columns, bottom<In>);
    std::vector<In> highest(columns, top<In>);
    for (const std::int32_t column : deciding) {
      lowest[column] = just_inside(-saturated_share * blanking.rail - offset(column), top<In>);
      highest[column] = just_inside(saturated_share * blanking.rail - offset(column), bottom<In>);
    }
    lowest_ = upload(context, lowest);
    highest_ = upload(context, highest);
  }
  if (blanking.gaps) {
    std::vector<In> zeros;
    zeros.reserve(count);
    for (const std::int32_t column : deciding) zeros.push_back(narrowed<In>(-offset(column)));
    gap_columns_ = upload(context, deciding);
    zeros_ = upload(context, zeros);
  }
  excluded_ = upload(context, merged(blanking.excluded));
  std::vector<SampleRange> joins;
  joins.reserve(blanking.joins.size());
  for (const std::int64_t join : blanking.joins) joins.push_back({join, join + 1});
  joins_ = upload(context, merged(joins));
}

template <class In, class Space>
void BlankRule<In, Space>::flag(Context<Space>& context, Traces<const In, Space> stored,
                                std::int16_t* flags) const {
  if (stored.samples == 0) return;
  run(context, FlagFramesJob<In, Space>{stored, flags, data_if_given(lowest_.span()),
                                        data_if_given(highest_.span()), most_saturated_,
                                        gap_columns_, zeros_.data()});
}

template <class In, class Space>
void BlankRule<In, Space>::mark(Context<Space>& context, BlankMask<Space> flags,
                                Traces<std::int16_t, Space> mask,
                                const std::int64_t* origin) const {
  if (mask.samples != 0)
    run(context, MarkJob<Space>{flags, mask, reach_, excluded_, joins_, origin});
}

}  // namespace detail

template <class Space>
std::vector<Blanked> blanked_stretches(Context<Space>& context,
                                       detail::Given<BlankMask<Space>> mask) {
  detail::check_mask(mask);
  if (mask.samples == 0) return {};
  const auto causes = download(context, Span<const std::int16_t, Space>(mask.data, mask.samples));
  if (!detail::has_marks(time_major<Host>(causes.data(), 1, mask.samples), {})) return {};
  std::vector<Blanked> intervals;
  for (std::int64_t i = 0; i < mask.samples; ++i) {
    if (causes[i] == 0 || causes[i] == join_mark) continue;
    const std::int64_t sample = mask.first_sample + i;
    if (i == 0 || causes[i] != causes[i - 1]) intervals.push_back({{sample, sample}, causes[i]});
    ++intervals.back().range.stop;
  }
  return intervals;
}

#define SPIKEFRONT_INSTANTIATE(In, Space) template class detail::BlankRule<In, Space>;
SPIKEFRONT_FOR_EACH_STREAM(SPIKEFRONT_INSTANTIATE)
#undef SPIKEFRONT_INSTANTIATE

#define SPIKEFRONT_INSTANTIATE(Space) \
  template std::vector<Blanked> blanked_stretches(Context<Space>&, BlankMask<Space>);
SPIKEFRONT_FOR_EACH_SPACE(SPIKEFRONT_INSTANTIATE)
#undef SPIKEFRONT_INSTANTIATE

}  // namespace spikefront
