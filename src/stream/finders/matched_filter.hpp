#pragma once

#include <memory>
#include <vector>

#include "spikefront/blanking.hpp"
#include "stream/finders/threshold.hpp"
#include "stream/stages/fir_stage.hpp"
#include "stream/stages/matrix_stage.hpp"
#include "stream/window.hpp"

namespace spikefront::detail {

/// The stages from the preprocessed traces to their score.
template <class T, class Space>
Stages<T, Space> scoring_stages(Context<Space>& context, const Matching& matching) {
  const ChannelWeights& mixing = matching.mixing;
  require(mixing.empty() || mixing.inputs() == mixing.outputs(),
          "matching: mixing has {} rows and {} columns, but must be square", mixing.outputs(),
          mixing.inputs());
  Stages<T, Space> stages;
  stages.push_back(std::make_unique<FirStage<T, Space>>(context, matching.shape));
  if (!mixing.empty()) stages.push_back(std::make_unique<MatrixStage<T, Space>>(context, mixing));
  return stages;
}

/// A threshold on the score of a `Matching`. Each call scores what it needs, and keeps nothing.
template <class T, class Space>
class MatchedFilterFinder final : public ThresholdFinder<T, Space> {
  using Threshold = ThresholdFinder<T, Space>;

 public:
  MatchedFilterFinder(Context<Space>& context, int channels, const DetectorOptions& options)
      : Threshold(context, channels, options, options.matching->scales),
        stages_(scoring_stages<T>(context, *options.matching)),
        after_(options.margins().after) {
    require(options.polarity != Polarity::both,
            "polarity is both, but matching takes a shape of one sign");
    for (const auto& stage : stages_) {
      outputs_.emplace_back(context, stage->channels(channels), 0, WindowOptions{.aligned = true});
    }
  }

  Reach reach() const override {
    const Reach taps = stages_.front()->reach();
    return {Threshold::reach().before + taps.before, Threshold::reach().after + taps.after};
  }

  std::int64_t reserve(Context<Space>& context, std::int64_t samples) override {
    for (auto& output : outputs_)
      output.reserve(context, samples + 2 * Threshold::reach().after + after_);
    return Threshold::reserve(context, samples);
  }

  void find(Context<Space>& context, const FinderInput<T, Space>& input, SampleRange report,
            ListRef<T, Space> spikes) override {
    const bool is_live = input.clock.position != nullptr;
    SampleRange scored{report.start - Threshold::reach().before,
                       report.stop + Threshold::reach().after};
    if (is_live) {
      run(context, PrimeJob<T, Space>{input.traces, input.clock});
      // The running noise takes the score as soon as that is final.
      const std::int64_t final = stages_.front()->reach().final_until(input.traces.range().stop);
      scored.stop = std::max(scored.stop, final);
    }
    scored = scored.within(input.traces.range());

    Traces<T, Space> score = input.traces;
    for (std::size_t i = 0; i < stages_.size(); ++i) {
      outputs_[i].restart(scored.start);
      stages_[i]->apply(context, score, outputs_[i].extend(context, scored.size()), input.clock);
      score = outputs_[i].traces();
    }
    blank(context, score, input.blanked);
    if (is_live) run(context, PrimeJob<T, Space>{score, input.clock});
    Threshold::find(context, {score, input.blanked, input.clock}, report, spikes);
    run(context, AmplitudesJob<T, Space>{input.traces, spikes});
  }

 private:
  Stages<T, Space> stages_;
  int after_;
  std::vector<Window<T, Space>> outputs_;  ///< Of each stage.
};

}  // namespace spikefront::detail
