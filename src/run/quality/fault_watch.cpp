#include "run/quality/fault_watch.hpp"

#include <algorithm>
#include <utility>

#include "run/plan/steps.hpp"
#include "support/instances.hpp"
#include "support/intervals.hpp"

namespace spikefront::run {
namespace {

/// Those that reach into `range` and are not wholly blanked there, cut to it.
std::vector<SampleRange> left_of(const std::vector<SampleRange>& found, SampleRange range,
                                 const std::vector<SampleRange>& blanked) {
  std::vector<SampleRange> left;
  for (const SampleRange interval : found) {
    const SampleRange part = interval.within(range);
    const auto cover = std::ranges::lower_bound(blanked, part.stop, {}, &SampleRange::stop);
    if (!part.empty() && (cover == blanked.end() || cover->start > part.start))
      left.push_back(part);
  }
  return left;
}

}  // namespace

template <class In, class Space>
FaultWatch<In, Space>::FaultWatch(Context<Space>& context, const Plan& plan,
                                  const ProcessingOptions& options,
                                  const PreprocessOptions& processing, std::int64_t first_sample)
    : context_(context),
      plan_(plan),
      source_(frames_of<In>(plan, processing.columns)),
      processing_(processing),
      quality_(quality_of(plan, processing)),
      reader_({.threads = 1, .tuning = {.use_cache = false}}),
      still_until_(first_sample) {
  Blanking faults = faults_to_look_for(plan, options);
  faults.gaps = false;
  quality_.knows_saturation = faults.rail > 0 || plan.recording().has_applied(io::Step::blank);
  const bool blanks_saturation = processing.blanking && processing.blanking->rail > 0;
  if (faults.rail > 0 && !blanks_saturation) {
    saturation_.emplace(context, source_.columns, faults, false);
  }
}

template <class In, class Space>
Frames<In> FaultWatch<In, Space>::frames() {
  const auto read = [this](SampleRange frames, In* out) {
    source_.read(frames, out);
    const auto block =
        time_major<Host, const In>(out, source_.columns, frames.size()).starting_at(frames.start);
    look_for_still_frames(block);
    if constexpr (readers_look) {
      if (saturation_)
        look_for_saturation(reader_, block, std::vector<std::int16_t>(block.samples).data());
    }
  };
  return {source_.columns, source_.piece_frames, read};
}

template <class In, class Space>
void FaultWatch<In, Space>::add_chunk(Traces<const In, Space> chunk) {
  if (readers_look || !saturation_) return;
  if (chunk_flags_.size() < chunk.samples) chunk_flags_ = {context_, chunk.samples};
  look_for_saturation(context_, chunk, chunk_flags_.data());
}

template <class In, class Space>
void FaultWatch<In, Space>::look_for_still_frames(Traces<const In, Host> block) {
  using detail::ConstantRuns;
  auto runs =
      ConstantRuns::find(block, processing_.columns, ConstantRuns::probes_in(block.range()));
  const std::scoped_lock lock(mutex_);
  early_runs_.emplace(block.first_sample, std::move(runs));
  while (const auto next = early_runs_.extract(still_until_)) {
    still_frames_.append(next.mapped());
    still_until_ = still_frames_.latest().stop;
  }
}

template <class In, class Space>
void FaultWatch<In, Space>::look_for_saturation(Context<Space>& context,
                                                Traces<const In, Space> frames,
                                                std::int16_t* flags) {
  saturation_->flag(context, frames, flags);
  const auto mask = time_major<Space>(flags, 1, frames.samples).starting_at(frames.first_sample);
  std::vector<SampleRange> episodes;
  for (const Blanked& each : blanked_stretches(context, mask)) episodes.push_back(each.range);
  episodes = detail::merged(std::move(episodes), episode_slack);
  const std::scoped_lock lock(mutex_);
  saturated_.insert(saturated_.end(), episodes.begin(), episodes.end());
}

template <class In, class Space>
void FaultWatch<In, Space>::add_blanked(BlankMask<Space> mask) {
  std::vector<Fault>& faults = quality_.faults;
  for (const auto& [range, causes] : blanked_stretches(context_, mask)) {
    const std::int64_t known = faults.empty() ? plan_.range.start : faults.back().samples.stop;
    const SampleRange fresh = range.within({known, plan_.range.stop});
    if (fresh.empty()) continue;
    if (faults.empty() || fresh.start > known || causes != faults.back().causes) {
      faults.push_back({fresh, causes, 1});
    }
    faults.back().samples.stop = fresh.stop;
  }
}

template <class In, class Space>
Quality FaultWatch<In, Space>::finish(const Warner& warn) {
  const std::vector<SampleRange> blanked = quality_.blanked();
  const auto saturated = left_of(detail::merged(saturated_, episode_slack), plan_.range, blanked);
  // Saturated frames stand still too.
  const auto gaps =
      left_of(left_of(still_frames_.within({}), plan_.range, blanked), plan_.range, saturated);
  for (const SampleRange range : saturated)
    quality_.faults.push_back({range, Blanked::saturated, 0});
  for (const SampleRange range : gaps) quality_.faults.push_back({range, Blanked::gap, 0});
  quality_.warn_of_faults(plan_.recording(), processing_.blanking && processing_.blanking->gaps,
                          warn);
  return std::move(quality_);
}

#define SPIKEFRONT_INSTANTIATE(Space)             \
  template class FaultWatch<std::int16_t, Space>; \
  template class FaultWatch<float, Space>;
SPIKEFRONT_FOR_EACH_SPACE(SPIKEFRONT_INSTANTIATE)
#undef SPIKEFRONT_INSTANTIATE
}  // namespace spikefront::run
