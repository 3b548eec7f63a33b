#pragma once

// Artefacts are told by the traces on both sides of the reference, so one stage encloses that and
// flags them. A second holds the traces back until their margins are known, and marks those.

#include <cstdint>
#include <memory>
#include <utility>

#include "spikefront/detail/artefacts.hpp"
#include "stream/stage.hpp"
#include "stream/window.hpp"

namespace spikefront::detail {

template <class T, class Space>
class FlagArtefactsStage final : public Stage<T, Space> {
 public:
  /// `reference` is null if there is none.
  FlagArtefactsStage(Context<Space>& context, const Artefacts& artefacts, bool causal,
                     std::unique_ptr<Stage<T, Space>> reference)
      : rule_(context, artefacts, causal), reference_(std::move(reference)) {}

  const ArtefactRule<T, Space>& rule() const { return rule_; }
  Circular<std::int16_t> flags() { return {flags_.data(), flags_.size()}; }

  Reach reach() const override { return {rule_.span()}; }

  void reserve(Context<Space>& context, std::int64_t samples) override {
    flags_ = {context, circular_size(samples + rule_.margins().before + rule_.margins().after)};
  }

  void restart(Context<Space>& context) override { zero(context, flags_.span()); }

  void apply(Context<Space>& context, Traces<const T, Space> input, Traces<T, Space> output,
             SampleClock clock) override {
    if (reference_) {
      reference_->apply(context, input.slice(output.range()), output, clock);
    } else {
      copy(context, input.slice(output.range()), output);
    }
    rule_.flag(context, input, output, flags(), clock);
  }

 private:
  ArtefactRule<T, Space> rule_;
  std::unique_ptr<Stage<T, Space>> reference_;
  Buffer<std::int16_t, Space> flags_;
};

template <class T, class Space>
class MarkArtefactsStage final : public Stage<T, Space> {
 public:
  MarkArtefactsStage(FlagArtefactsStage<T, Space>& search, Window<std::int16_t, Space>& mask)
      : search_(search), margins_(search.rule().margins()), mask_(mask) {}

  bool in_place() const override { return margins_.before == 0; }
  Reach reach() const override { return {0, margins_.before}; }
  std::int64_t run_in() const override { return margins_.after; }

  void apply(Context<Space>& context, Traces<const T, Space> input, Traces<T, Space> output,
             SampleClock clock) override {
    if (!in_place()) copy(context, input.slice(output.range()), output);
    search_.rule().mark(context, search_.flags(), {INT64_MIN, input.range().stop},
                        mask_.traces().slice(output.range()), clock);
  }

 private:
  FlagArtefactsStage<T, Space>& search_;
  Margins margins_;
  Window<std::int16_t, Space>& mask_;
};

}  // namespace spikefront::detail
