#include "run/engine/matching.hpp"

#include "run/base/files.hpp"
#include "run/engine/pass.hpp"
#include "run/engine/unit_fits.hpp"
#include "run/plan/drift.hpp"
#include "run/result/sorting_files.hpp"
#include "spikefront/features.hpp"
#include "spikefront/io/units.hpp"
#include "support/instances.hpp"

namespace spikefront::run {
namespace {

/// The first components of each spike, as phy shows them.
template <class Space>
class PhyFeatures {
 public:
  PhyFeatures(Context<Space>& context, const UnitBank& bank, const FeatureChannels& channels)
      : channels_(channels),
        table_(context, channels.nearest),
        basis_{
            upload(context, std::span(bank.basis).first(std::size_t{phy_components} * bank.width)),
            bank.before, bank.width} {}

  /// Waits.
  std::vector<float> of(Context<Space>& context, const UnitBatch<Space>& batch,
                        const std::vector<UnitSpike>& spikes) {
    const std::int64_t count = std::ssize(spikes);
    const std::int64_t each = std::int64_t{phy_components} * table_.slots();
    if (count > strongest_.size()) {
      strongest_ = {context, 2 * count};
      features_ = {context, 2 * count * each};
    }
    std::vector<std::int32_t> strongest(count);
    std::ranges::transform(spikes, strongest.begin(), [&](const UnitSpike& spike) {
      return channels_.strongest[spike.channel];
    });
    copy(context, strongest, strongest_.span().subspan(0, count));
    ListRef<TemplateFit, Space> on_channels = batch.spikes;
    on_channels.channels = strongest_.data();
    const Span<float, Space> features = features_.span().subspan(0, count * each);
    extract_features(context, batch.traces, on_channels, table_, basis_, features,
                     {basis_.before, basis_.width});
    return download(context, features);
  }

 private:
  const FeatureChannels& channels_;
  ChannelTable<Space> table_;
  Basis<Buffer<float, Space>> basis_;
  Buffer<std::int32_t, Space> strongest_;
  Buffer<float, Space> features_;
};

}  // namespace

template <class Space>
Quality match_spikes(Session& session, Context<Space>& context, const UnitBank& bank,
                     const MatcherOptions& options,
                     const detail::Given<std::function<void(const UnitBatch<Space>&)>>& sink) {
  const io::Recording& recording = session.plan().recording();
  const auto take = [&](const Matches<Space>& found, const Quality&) {
    if (found.spikes.capacity > 0) sink({found, bank});
  };
  return with_frame_type(recording, [&]<class In>(In) {
    Matcher<In, Space> matcher(context, recording.column_count(), session.chunk_frames(), bank,
                               options);
    return pass_through(session, context, matcher, options.preprocess.value(), take);
  });
}

MatchedUnits write_matches(Session& session, const MatchPlan& plan, const UnitBank& bank,
                           const Motion& motion, const ResultFolder& folder) {
  const MatcherOptions options = matcher_options(plan, bank, motion, session.warner());
  RunRecord& record = session.record();
  record["settings"]["motion_digest"] = digest_of(options.match.motion);
  record["settings"]["units_digest"] = io::digest_of(bank);
  write_text(folder / "params.py", phy_parameters(plan.recording(), session.warner()));
  session.keep_warnings();

  session.announce("Matching");
  std::optional<SortingFiles> sorted;
  Quality quality = session.step("match_s", [&]<class Space>(Context<Space>& context) {
    SortingFiles& written = sorted.emplace(folder, bank, plan.range, plan.recording().sample_rate,
                                           plan.options.threshold);
    PhyFeatures<Space> features(context, bank, written.feature_channels());
    return match_spikes(session, context, bank, options, [&](const UnitBatch<Space>& batch) {
      const std::vector<UnitSpike> spikes = download(context, batch.spikes);
      written.append(spikes, features.of(context, batch, spikes));
    });
  });
  return {std::move(quality), sorted.value().close(record, session.observer())};
}

#define SPIKEFRONT_INSTANTIATE(Space)                                                              \
  template Quality match_spikes(Session&, Context<Space>&, const UnitBank&, const MatcherOptions&, \
                                const std::function<void(const UnitBatch<Space>&)>&);
SPIKEFRONT_FOR_EACH_SPACE(SPIKEFRONT_INSTANTIATE)
#undef SPIKEFRONT_INSTANTIATE

}  // namespace spikefront::run
