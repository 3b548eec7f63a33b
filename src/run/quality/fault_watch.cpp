#include "run/quality/fault_watch.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "run/base/text.hpp"
#include "spikefront/io/npy.hpp"
#include "support/instances.hpp"
#include "support/intervals.hpp"

namespace spikefront::run {
namespace {

std::vector<SampleRange> samples_of(const std::vector<Blanked>& stretches, std::int64_t slack = 0) {
  std::vector<SampleRange> ranges;
  ranges.reserve(stretches.size());
  for (const Blanked& stretch : stretches) ranges.push_back(stretch.range);
  return detail::merged(std::move(ranges), slack);
}

/// Those that reach into `range` and are not wholly blanked there, cut to it.
std::vector<SampleRange> left_of(const std::vector<SampleRange>& found, SampleRange range,
                                 const std::vector<SampleRange>& blanked) {
  std::vector<SampleRange> left;
  for (const SampleRange stretch : found) {
    const SampleRange part = stretch.within(range);
    const auto cover = std::ranges::lower_bound(blanked, part.stop, {}, &SampleRange::stop);
    if (!part.empty() && (cover == blanked.end() || cover->start > part.start))
      left.push_back(part);
  }
  return left;
}

/// "2 gaps of 0.25 s in all", and where the first lie.
std::pair<std::string, std::string> in_words(const std::vector<SampleRange>& stretches,
                                             std::string_view noun, double rate) {
  constexpr std::size_t most_named = 3;
  const auto seconds = [&](std::int64_t samples) { return static_cast<double>(samples) / rate; };
  std::vector<std::string> places;
  std::int64_t samples = 0;
  for (const auto [start, stop] : stretches) {
    samples += stop - start;
    if (places.size() == most_named) continue;
    places.push_back(fmt::format("from {:.4f} to {:.4f} s", seconds(start), seconds(stop)));
  }
  if (stretches.size() > most_named) places.emplace_back("and more");
  return {fmt::format("{} of {} in all", counted(std::ssize(stretches), noun),
                      readable_time(seconds(samples))),
          fmt::format("{}", fmt::join(places, ", "))};
}

void warn_of_still_frames(std::vector<SampleRange> gaps, const io::Recording& recording,
                          bool blanks_gaps, const Warner& warn) {
  const bool is_padded = !gaps.empty() && gaps.back().stop == recording.samples;
  const std::int64_t padding = is_padded ? gaps.back().start : 0;
  if (is_padded) gaps.pop_back();
  const std::string_view remedy =
      blanks_gaps ? "Only zeros are blanked: pass --exclude, or --rail if these are saturated"
                  : "Pass --clean, which blanks gaps of zeros";
  if (!gaps.empty()) {
    const auto [amount, places] = in_words(gaps, "gap", recording.sample_rate);
    warn(fmt::format(
        "the recording has {}, in which every good channel holds zero or another constant: {}. "
        "Measured noise leaves gaps out, but the filter rings at their edges. {}",
        amount, places, remedy));
  }
  if (!is_padded) return;
  warn(fmt::format(
      "the recording ends in padding: from {0:.4f} s on, every good channel holds zero or another "
      "constant. Measured noise leaves that out, but the filter rings at its edge, and rates count "
      "it as time: pass --stop {0:.4f}{1}",
      static_cast<double>(padding) / recording.sample_rate, blanks_gaps ? "" : ", or --clean"));
}

/// Saturated frames this near are one episode.
constexpr std::int64_t episode_slack = 180;

/// Mends those that were cut in two. Saturated ones may have up to `slack` samples between.
void append_stretches(std::vector<Blanked>& stretches, const std::vector<Blanked>& next,
                      std::int64_t cut, std::int64_t slack) {
  for (const Blanked& stretch : next) {
    const std::int64_t reach =
        stretch.range.start - (stretch.causes == Blanked::saturated ? slack : 0);
    const auto goes_on = [&](const Blanked& earlier) {
      return earlier.causes == stretch.causes && earlier.range.stop >= reach;
    };
    const auto earlier = reach > cut ? stretches.end() : std::ranges::find_if(stretches, goes_on);
    if (earlier == stretches.end()) {
      stretches.push_back(stretch);
    } else {
      earlier->range.stop = stretch.range.stop;
    }
  }
}

}  // namespace

template <class In, class Space>
FaultWatch<In, Space>::FaultWatch(Context<Space>& context, const Plan& plan,
                                  const ProcessingOptions& options,
                                  const PreprocessOptions& processing, std::int64_t first_sample)
    : context_(context),
      plan_(plan),
      source_(frames_of<In>(plan, processing.columns)),
      still_(processing.columns, first_sample),
      blanks_gaps_(processing.blanking && processing.blanking->gaps),
      reader_({.threads = 1, .tuning = {.use_cache = false}}) {
  Blanking faults = faults_to_look_for(plan, options);
  faults.gaps = false;
  has_rail_ = faults.rail > 0;
  const bool blanks_saturation = processing.blanking && processing.blanking->rail > 0;
  if (has_rail_ && !blanks_saturation) {
    saturation_.emplace(context, source_.columns, faults, false);
  }
}

template <class In, class Space>
Frames<In> FaultWatch<In, Space>::frames() {
  const auto read = [this](SampleRange frames, In* out) {
    source_.read(frames, out);
    const auto piece =
        time_major<Host, const In>(out, source_.columns, frames.size()).starting_at(frames.start);
    still_.take(piece);
    if constexpr (readers_look) {
      if (saturation_)
        look_for_saturation(reader_, piece, std::vector<std::int16_t>(piece.samples).data());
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
void FaultWatch<In, Space>::look_for_saturation(Context<Space>& context,
                                                Traces<const In, Space> frames,
                                                std::int16_t* flags) {
  saturation_->flag(context, frames, flags);
  const auto mask = time_major<Space>(flags, 1, frames.samples).starting_at(frames.first_sample);
  const auto episodes = samples_of(blanked_stretches(context, mask), episode_slack);
  const std::scoped_lock lock(mutex_);
  saturated_.insert(saturated_.end(), episodes.begin(), episodes.end());
}

template <class In, class Space>
void FaultWatch<In, Space>::add_blanked(BlankMask<Space> mask) {
  for (const auto& [range, causes] : blanked_stretches(context_, mask)) {
    const std::int64_t known = blanked_.empty() ? plan_.range.start : blanked_.back().range.stop;
    const SampleRange fresh = range.within({known, plan_.range.stop});
    if (fresh.empty()) continue;
    if (blanked_.empty() || fresh.start > known || causes != blanked_.back().causes) {
      blanked_.push_back({fresh, causes});
    }
    blanked_.back().range.stop = fresh.stop;
  }
}

template <class In, class Space>
PassFaults FaultWatch<In, Space>::finish(const Warner& warn) {
  const io::Recording& recording = plan_.recording();
  const std::vector<SampleRange> episodes = detail::merged(saturated_, episode_slack);
  const std::vector<SampleRange> blanked = samples_of(blanked_);
  const std::vector<SampleRange> saturated = left_of(episodes, plan_.range, blanked);
  // Frames at the rail stand still too.
  const std::vector<SampleRange> gaps =
      left_of(left_of(still_.finish(), plan_.range, blanked), plan_.range, saturated);

  PassFaults faults{std::move(blanked_), {}, has_rail_ || recording.has_applied(io::Step::blank)};
  for (const SampleRange range : saturated) faults.unblanked.push_back({range, Blanked::saturated});
  for (const SampleRange range : gaps) faults.unblanked.push_back({range, Blanked::gap});
  warn_of_faults(faults, recording, blanks_gaps_, warn);
  return faults;
}

#define SPIKEFRONT_INSTANTIATE(Space)             \
  template class FaultWatch<std::int16_t, Space>; \
  template class FaultWatch<float, Space>;
SPIKEFRONT_FOR_EACH_SPACE(SPIKEFRONT_INSTANTIATE)
#undef SPIKEFRONT_INSTANTIATE

void warn_of_faults(const PassFaults& faults, const io::Recording& recording, bool blanks_gaps,
                    const Warner& warn) {
  std::vector<SampleRange> saturated;
  std::vector<SampleRange> gaps;
  for (const auto [range, causes] : faults.unblanked) {
    (causes == Blanked::saturated ? saturated : gaps).push_back(range);
  }
  if (!saturated.empty()) {
    const auto [amount, places] = in_words(saturated, "episode", recording.sample_rate);
    warn(fmt::format(
        "the recording saturates in {}: {}. Peaks there are false: pass --clean, which blanks them",
        amount, places));
  }
  warn_of_still_frames(std::move(gaps), recording, blanks_gaps, warn);
}

void append_faults(PassFaults& faults, const PassFaults& next, std::int64_t cut) {
  append_stretches(faults.blanked, next.blanked, cut, 0);
  append_stretches(faults.unblanked, next.unblanked, cut, episode_slack);
  faults.knows_saturation = faults.knows_saturation || next.knows_saturation;
}

void write_blanked(const ResultFolder& folder, const PassFaults& faults) {
  if (!folder.wants("blanked.npy")) return;
  io::NpyWriter file(folder / "blanked.npy", io::npy_type<std::int64_t>(), {2});
  file.append(samples_of(faults.blanked));
  file.close();
}

}  // namespace spikefront::run
