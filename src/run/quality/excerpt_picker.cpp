#include "run/quality/excerpt_picker.hpp"

#include <cmath>
#include <numbers>
#include <span>
#include <tuple>

#include "run/base/units.hpp"
#include "run/quality/site_order.hpp"
#include "run/source/frames.hpp"
#include "support/median.hpp"

namespace spikefront::run {
namespace {

constexpr std::int64_t snapshot_samples = 4096;
constexpr std::int64_t most_snapshots = 3;
constexpr double picture_ms = 50;
constexpr std::int64_t most_bins = 500;
constexpr std::size_t most_rows = 384;
constexpr std::size_t most_spectrum_channels = 8;
constexpr std::int64_t values_in_cache = 100'000;

/// At most `count` intervals of `length` samples, each in the middle of its share of the range.
std::vector<SampleRange> spread_over(SampleRange range, std::int64_t count, std::int64_t length) {
  length = std::min(length, range.size());
  if (length == 0) return {};
  count = std::min(count, range.size() / length);
  const std::int64_t share = range.size() / count;
  std::vector<SampleRange> spans;
  for (std::int64_t i = 0; i < count; ++i) {
    const std::int64_t start = range.start + i * share + (share - length) / 2;
    spans.push_back({start, start + length});
  }
  return spans;
}

std::vector<Excerpts::Row> even_share(const std::vector<Excerpts::Row>& rows, std::size_t most) {
  const std::size_t count = std::min(rows.size(), most);
  std::vector<Excerpts::Row> kept(count);
  for (std::size_t i = 0; i < count; ++i) kept[i] = rows[(2 * i + 1) * rows.size() / (2 * count)];
  return kept;
}

bool is_blanked(std::span<const float> frame) {
  return std::ranges::all_of(frame, [](float value) { return value == 0; });
}

}  // namespace

ExcerptPicker::ExcerptPicker(const Plan& plan, const std::vector<std::int32_t>& columns)
    : plan_(&plan), channels_(static_cast<int>(columns.size())), level_sums_(columns.size()) {
  if (columns.empty()) return;
  std::vector<Sites::Site> sites = Sites(plan.recording()).all;
  std::ranges::sort(sites, {},
                    [](auto site) { return std::tuple(site.shank, site.y, site.x, site.column); });
  std::vector<Row> used;
  for (const Sites::Site& site : sites) {
    const auto place = std::ranges::lower_bound(columns, site.column);
    const bool is_used = place != columns.end() && *place == site.column;
    rows_.push_back({site.column, is_used ? static_cast<int>(place - columns.begin()) : -1});
    if (is_used) used.push_back(rows_.back());
  }
  rows_ = even_share(rows_, most_rows);
  spectrum_rows_ = even_share(used, most_spectrum_channels);

  const std::int64_t picture_samples =
      std::min({std::max<std::int64_t>(ms_to_samples(picture_ms, plan.recording().sample_rate), 2),
                snapshot_samples, plan.range.size()});
  bin_samples_ = static_cast<int>(1 + (picture_samples - 1) / most_bins);
  bins_ = static_cast<int>(picture_samples / bin_samples_);
  const std::vector<SampleRange> spans = spread_over(plan.range, most_snapshots, snapshot_samples);
  for (const SampleRange span : spans) snapshots_.push_back(empty_snapshot(span, true));
  keep_once_inflated(plan, spans);
  // Fewer channels need more samples for as steady a median.
  level_spans_ = spread_over(
      plan.range, Excerpts::most_levels,
      std::clamp<std::int64_t>(values_in_cache / channels_, 128, Excerpts::longest_level));
}

ExcerptPicker::Snapshot ExcerptPicker::empty_snapshot(SampleRange samples,
                                                      bool with_picture) const {
  return {samples, std::vector<float>(with_picture ? bins_ * rows_.size() : 0),
          std::vector<float>(samples.size() * spectrum_rows_.size())};
}

template <class Value>
void ExcerptPicker::add_frame(Snapshot& snapshot, std::int64_t sample, Value value_of) const {
  const std::int64_t place = sample - snapshot.samples.start;
  std::ranges::transform(spectrum_rows_, &snapshot.lines[place * spectrum_rows_.size()], value_of);
  const std::int64_t bin = place / bin_samples_;
  if (bin >= bins_ || snapshot.picture.empty()) return;
  float* sum = &snapshot.picture[bin * rows_.size()];
  for (const Row& row : rows_) *sum++ += value_of(row);
}

SampleRange ExcerptPicker::next_wanted(SampleRange offered) const {
  offered.start = std::max(offered.start, seen_);
  SampleRange first{INT64_MAX, INT64_MAX};
  const auto consider = [&](SampleRange wanted) {
    const SampleRange part = wanted.within(offered);
    if (!part.empty() && part.start < first.start) first = part;
  };
  for (const Snapshot& snapshot : snapshots_) consider(snapshot.samples);
  const auto level = std::ranges::upper_bound(level_spans_, offered.start, {}, &SampleRange::stop);
  if (level != level_spans_.end()) consider(*level);
  if (first.empty()) return first;
  return {first.start, first.clamp(first.start + 1 + 2 * values_in_cache / channels_)};
}

void ExcerptPicker::absorb(Traces<const float, Host> traces) {
  detail::require(traces.is_time_major() && traces.channels == channels_,
                  "the report needs time-major traces of {} channels", channels_);
  for (Snapshot& snapshot : snapshots_) {
    const SampleRange part = snapshot.samples.within(traces.range());
    for (std::int64_t sample = part.start; sample < part.stop; ++sample) {
      const std::span frame(&traces(0, sample), channels_);
      if (is_blanked(frame)) continue;
      ++snapshot.heard;
      add_frame(snapshot, sample, [&](Row row) { return frame[std::max(row.channel, 0)]; });
    }
  }
  for (const SampleRange span : level_spans_) {
    if (span.within(traces.range()).empty()) continue;
    add_to_level(traces.slice(span));
    if (span.stop > traces.range().stop) break;
    if (2 * level_samples_ >= span.size()) {
      // The mean size of Gaussian noise is its deviation times √(2/π).
      const double scale = std::sqrt(std::numbers::pi / 2) / static_cast<double>(level_samples_);
      const std::vector<double> sums(level_sums_.begin(), level_sums_.end());
      levels_.push_back({span.start + span.size() / 2, scale * detail::quantile(sums, 0.1),
                         scale * detail::quantile(sums, 0.5), scale * detail::quantile(sums, 0.9)});
    }
    std::ranges::fill(level_sums_, 0);
    level_samples_ = 0;
  }
  seen_ = traces.range().stop;
}

void ExcerptPicker::add_to_level(Traces<const float, Host> traces) {
  for (std::int64_t sample = traces.range().start; sample < traces.range().stop; ++sample) {
    const std::span frame(&traces(0, sample), channels_);
    if (is_blanked(frame)) continue;
    ++level_samples_;
    for (std::size_t c = 0; c < frame.size(); ++c) level_sums_[c] += std::abs(frame[c]);
  }
}

std::vector<const ExcerptPicker::Snapshot*> ExcerptPicker::cleaned(const Quality& quality) const {
  std::vector<const Snapshot*> untouched;
  const Snapshot* least_touched = nullptr;
  std::int64_t least = INT64_MAX;
  for (const Snapshot& snapshot : snapshots_) {
    if (snapshot.heard == 0) continue;
    std::int64_t touched = 0;
    for (const Fault& interval : quality.faults) {
      touched += interval.samples.within(snapshot.samples).size();
    }
    if (touched == 0) untouched.push_back(&snapshot);
    if (touched < least) least_touched = &snapshot;
    least = std::min(least, touched);
  }
  if (untouched.empty() && least_touched != nullptr) return {least_touched};
  return untouched;
}

ExcerptPicker::Snapshot ExcerptPicker::as_recorded(SampleRange samples, bool with_picture) const {
  const io::Recording& recording = plan_->recording();
  Snapshot snapshot = empty_snapshot(samples, with_picture);
  std::vector<float> gains(recording.columns.size());
  std::ranges::transform(recording.columns, gains.begin(),
                         [](const io::Column& column) { return static_cast<float>(column.gain); });
  with_frame_type(recording, [&]<class In>(In) {
    const auto add = [&](SampleRange block, const In* frame) {
      for (auto sample = block.start; sample < block.stop; ++sample, frame += gains.size()) {
        add_frame(snapshot, sample, [&](Row row) {
          return static_cast<float>(frame[row.column]) * gains[row.column];
        });
      }
    };
    const Frames<In> frames = frames_of<In>(*plan_, {});
    io::internal::read_in_blocks<In>(samples, frames.columns, frames.piece_frames > 0, frames.read,
                                     add);
  });
  return snapshot;
}

Excerpts ExcerptPicker::excerpts(const Quality& quality) const {
  const std::vector<const Snapshot*> snapshots = cleaned(quality);
  if (snapshots.empty()) return {.levels = levels_};
  const Snapshot* shown = snapshots[snapshots.size() / 2];
  Excerpts excerpts{.rows = rows_,
                    .start = shown->samples.start,
                    .bins = bins_,
                    .bin_samples = bin_samples_,
                    .snapshots = static_cast<int>(snapshots.size()),
                    .snapshot_samples = static_cast<int>(shown->samples.size()),
                    .spectrum_channels = static_cast<int>(spectrum_rows_.size()),
                    .levels = levels_};
  for (const Snapshot* snapshot : snapshots) {
    const auto add = [&](Excerpts::Side& side, const Snapshot& values) {
      if (snapshot == shown) side.picture = values.picture;
      side.lines.insert(side.lines.end(), values.lines.begin(), values.lines.end());
    };
    add(excerpts.cleaned, *snapshot);
    add(excerpts.recorded, as_recorded(snapshot->samples, snapshot == shown));
  }
  return excerpts;
}

}  // namespace spikefront::run
