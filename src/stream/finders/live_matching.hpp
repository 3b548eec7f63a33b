#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "spikefront/match.hpp"
#include "stream/finders/finder.hpp"

namespace spikefront::detail {

/// Template matching by ticks of 0.5 ms, with what that carries from push to push.
template <class Space>
class LiveMatching {
 public:
  /// The matcher must outlive it.
  LiveMatching(Context<Space>& context, const TemplateMatcher<Space>& matcher, double sample_rate,
               double max_displacement)
      : bank_(matcher.view()),
        tick_(std::max(static_cast<int>(std::lround(sample_rate / 2000)), 1)),
        ring_(static_cast<int>(circular_size(2 * tick_ + bank_.width))),
        max_displacement_(max_displacement),
        displacement_(context, matcher.channels()),
        heads_(context, bank_.units),
        slots_(context, std::int64_t{bank_.units} * bank_.most_slots),
        settled_(context, std::int64_t{bank_.units} * ring_),
        quiet_until_(context, bank_.units) {
    set_displacement(context, std::vector<double>(matcher.channels()));
  }

  /// The samples before a push's own that it reads again.
  std::int64_t history() const { return bank_.width - 1 + 2 * tick_; }
  std::int64_t latency() const { return bank_.after() - 1 + 2 * tick_ - 1; }
  /// The most spikes that so many samples, or the end of the stream after those, can settle.
  std::int64_t most_spikes(std::int64_t samples) const {
    return bank_.units * (ceil_div(history() + samples, cell_length) + 1);
  }

  void set_displacement(Context<Space>& context, Span<const double, Host> displacement) {
    check_size("displacement", displacement, displacement_.size(), "channel");
    for (const double value : displacement) {
      require(std::abs(value) <= max_displacement_,
              "a displacement is {} um, but max_displacement is {}", value, max_displacement_);
    }
    copy(context, displacement, displacement_.span());
    run(context, PoseJob<Space>{bank_, poses(), 0, 1, displacement_.data()});
    context.wait();
  }

  void restart(Context<Space>& context) {
    zero(context, settled_.span());
    zero(context, quiet_until_.span());
  }

  /// `input` has the `history()` and then the new samples, which are `delay` behind those pushed.
  /// Neither waits nor allocates.
  void find(Context<Space>& context, const FinderInput<float, Space>& input, int delay,
            bool is_last, ListRef<TemplateFit, Space> spikes) {
    if (bank_.units == 0) return;
    const std::int64_t origin = input.traces.first_sample + bank_.before;
    const auto known =
        static_cast<int>(input.traces.samples - (is_last ? bank_.before : bank_.width - 1));
    ScoreTable table{bank_, poses(), static_cast<int>(ceil_div(known, tile_scores)), 0, {0, known}};
    table.bank.step_tiles = table.tiles;
    const Positions due{2 * tick_ + 1, known + (is_last ? 2 * tick_ : 1)};
    run(context, MatchingJob<Space>{input.traces,
                                    input.blanked,
                                    input.clock,
                                    origin,
                                    table,
                                    table.known,
                                    spikes,
                                    {tick_,
                                     delay + bank_.after() - 1,
                                     {settled_.data(), ring_},
                                     quiet_until_.data(),
                                     due}});
  }

 private:
  Poses poses() { return {heads_.data(), slots_.data(), bank_.units, bank_.most_slots}; }

  BankView bank_;
  int tick_;
  int ring_;
  double max_displacement_;
  Buffer<double, Space> displacement_;
  Buffer<Pose, Space> heads_;
  Buffer<TemplateSlot, Space> slots_;
  Buffer<float, Space> settled_;
  Buffer<std::int64_t, Space> quiet_until_;
};

}  // namespace spikefront::detail
