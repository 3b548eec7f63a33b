#pragma once

#include <algorithm>

#include "spikefront/match.hpp"
#include "stream/finders/finder.hpp"

namespace spikefront::detail {

/// Template matching offline. Each call scores what it needs, and keeps nothing.
template <class Space>
class TemplateFinder final : public Finder<float, Space, TemplateFit> {
 public:
  /// The matcher must outlive it.
  explicit TemplateFinder(const TemplateMatcher<Space>& matcher) : matcher_(matcher) {}

  /// Each call scores its margins again, so short chunks are gathered into blocks.
  Reach reach() const override {
    constexpr int block = 4 * tile_scores;
    return {matcher_.margins().before, matcher_.margins().after - 1, block};
  }

  /// The most samples to ask for at once, which bounds the memory for their scores.
  std::int64_t longest_report() const {
    constexpr std::int64_t most_scores = std::same_as<Space, Host> ? 1 << 24 : 1 << 26;
    return std::max(reach().block, most_scores / std::max(matcher_.units(), matcher_.channels()));
  }

  std::int64_t reserve(Context<Space>& /*context*/, std::int64_t samples) override {
    return std::min(samples, longest_report()) / 512 * matcher_.units() + 4096;
  }

  void find(Context<Space>& context, const FinderInput<float, Space>& input, SampleRange report,
            ListRef<TemplateFit, Space> spikes) override {
    matcher_.find(context, input.traces, spikes, report, input.blanked);
  }

  std::int64_t samples_to_retry(Context<Space>& /*context*/, std::int64_t /*samples*/) override {
    return 0;
  }

 private:
  const TemplateMatcher<Space>& matcher_;
};

}  // namespace spikefront::detail
