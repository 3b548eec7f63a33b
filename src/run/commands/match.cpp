#include "spikefront/run/match.hpp"

#include "run/base/files.hpp"
#include "run/commands/findings.hpp"
#include "run/engine/pass.hpp"
#include "run/engine/unit_fits.hpp"
#include "run/plan/drift.hpp"
#include "run/result/motion_files.hpp"
#include "run/result/sorting_files.hpp"
#include "run/source/sampling.hpp"
#include "spikefront/features.hpp"
#include "spikefront/io/units.hpp"
#include "support/instances.hpp"

namespace spikefront::run {
namespace {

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

/// Whitening and templates hold only for traces that were made in the same way.
void require_same_processing(const std::filesystem::path& units, const nlohmann::json& earlier,
                             const RunRecord& record) {
  const nlohmann::json own = record;
  const auto require_same = [&](const char* key, detail::Option option) {
    const nlohmann::json::json_pointer place(key);
    const nlohmann::json theirs = earlier.value(place, nlohmann::json());
    if (theirs == own.value(place, nlohmann::json())) return;
    fail(units,
         "has units that were learnt with {} {}, but this run has {}: give {} as it was then",
         place.back(), theirs.dump(), own.value(place, nlohmann::json()).dump(), option);
  };
  require_same("/amplitude_unit", "gain"_option);
  // What another program has done to the traces cannot be compared.
  if (own["input"]["preprocessed"] != earlier.value("/input/preprocessed"_json_pointer, false))
    return;
  require_same("/settings/band_hz", "band"_option);
  require_same("/settings/reference", "reference"_option);
  require_same("/settings/per_shank", "per_shank"_option);
  require_same("/settings/local_um", "local_um"_option);
}

void record_matching(Session& session, const MatchPlan& plan) {
  const MatchingOptions& options = plan.options;
  session.record_processing(plan.preprocess, options.processing);
  session.record_edits({plan.preprocess}, {as_planned(plan).preprocess});
  RunRecord& input = session.record()["input"];
  if (options.units.empty()) {
    input.update(
        {{"sorting", options.sorting.string()}, {"units_learnt_on", digest_of_samples(plan)}});
    return;
  }
  const StoredJson earlier = read_record(options.units);
  require_same_processing(options.units, earlier.value(), session.record());
  input.update({{"units", options.units.string()},
                {"units_learnt_on", earlier["input"].text_of("units_learnt_on")}});
}

}  // namespace

template <class Space>
Summary match(Context<Space>& context, const MatchPlan& plan,
              const detail::Given<std::function<void(const UnitBatch<Space>&)>>& sink,
              const Observer& observer) {
  Session session("match", plan, observer);
  record_matching(session, plan);
  const Motion motion = motion_of(session, context, plan);
  const UnitBank bank = session.on(
      context, [&](Context<Space>&) { return units_of(session, context, plan, motion); });
  const MatcherOptions options = matcher_options(plan, bank, motion, session.warner());
  std::int64_t count = 0;
  session.on(context, [&](Context<Space>&) {
    match_spikes(session, context, bank, options, [&](const UnitBatch<Space>& batch) {
      session.mark_delivered();
      count += batch.spikes.capacity;
      sink(batch);
    });
  });
  return session.summary(count);
}

Summary match(const MatchPlan& plan, const Output& output, const Observer& observer) {
  Session session("match", plan, observer);
  record_matching(session, plan);
  RunRecord& record = session.record();
  std::vector<std::filesystem::path> inputs = plan.sorting.files;
  inputs.push_back(plan.options.processing.exclude);
  if (!plan.options.units.empty()) inputs.push_back(plan.options.units / "units.json");
  const OptionalFiles estimated = plan.motion ? OptionalFiles{} : OptionalFiles{"motion/"};
  OptionalFiles files = optional_files(session, plan.preprocess);
  files.insert(files.end(), estimated.begin(), estimated.end());
  ResultFolder folder = session.claim_folder(output, inputs, files, estimated);
  session.choose_device();

  const Motion motion =
      session.step("drift_s", [&](auto& context) { return motion_of(session, context, plan); });
  if (!plan.motion) write_motion(folder, motion, plan.recording(), plan.input.clock, false, record);
  const UnitBank bank = session.step(
      "learn_s", [&](auto& context) { return units_of(session, context, plan, motion); });
  const MatcherOptions options = matcher_options(plan, bank, motion, session.warner());
  record["settings"]["motion_digest"] = digest_of(options.match.motion);
  record["settings"]["units_digest"] = io::digest_of(bank);
  write_text(folder / "params.py", phy_parameters(plan.recording(), session.warner()));
  session.keep_warnings();

  std::optional<SortingFiles> sorted;
  const Quality quality = session.step("match_s", [&]<class Space>(Context<Space>& context) {
    SortingFiles& written = sorted.emplace(folder, bank, plan.range, plan.recording().sample_rate,
                                           plan.options.threshold);
    PhyFeatures<Space> features(context, bank, written.feature_channels());
    return match_spikes(session, context, bank, options, [&](const UnitBatch<Space>& batch) {
      const std::vector<UnitSpike> spikes = download(context, batch.spikes);
      written.append(spikes, features.of(context, batch, spikes));
    });
  });
  const std::int64_t count = sorted.value().close(record, session.warner());
  write_blanked(folder, quality);
  if (folder.wants(notes_name)) {
    const std::vector<float> no_noise(plan.recording().columns.size(), detail::not_a_number<float>);
    write_notes(folder, notes_on(session, folder, plan.preprocess, no_noise, quality, {}));
  }
  return session.finish(folder, count);
}

#define SPIKEFRONT_INSTANTIATE(Space)                       \
  template Summary match(Context<Space>&, const MatchPlan&, \
                         const std::function<void(const UnitBatch<Space>&)>&, const Observer&);
SPIKEFRONT_FOR_EACH_SPACE(SPIKEFRONT_INSTANTIATE)
#undef SPIKEFRONT_INSTANTIATE

}  // namespace spikefront::run
