#include "run/processing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "run/frames.hpp"
#include "run/glimpses.hpp"
#include "run/text.hpp"
#include "spikefront/stream/noise.hpp"

namespace spikefront::run {
namespace {

constexpr double least_spike_rate = 10'000;
constexpr double least_band_pass_rate = 12'500;
constexpr int channels_for_a_reference = 16;
constexpr int least_sound_group = 8;

/// Numbers the shanks of `columns` from 0.
std::vector<std::int32_t> shank_groups(const io::Recording& recording,
                                       const std::vector<std::int32_t>& columns) {
  std::map<int, std::int32_t> group_of_shank;
  std::vector<std::int32_t> groups;
  for (const std::int32_t column : columns) {
    const auto next = static_cast<std::int32_t>(group_of_shank.size());
    groups.push_back(
        group_of_shank.try_emplace(recording.columns[column].shank, next).first->second);
  }
  return groups;
}

void warn_of_small_groups(const PreprocessOptions& processing, bool per_shank, const Warner& warn) {
  if (processing.columns.empty()) return;
  std::map<std::int32_t, std::int64_t> sizes;
  for (const std::int32_t group : processing.groups) ++sizes[group];
  std::int64_t smallest = std::ssize(processing.columns);
  for (const auto& [group, size] : sizes) smallest = std::min(smallest, size);

  if (per_shank && sizes.size() == 1) {
    warn("--per-shank changes nothing, because there is one shank: --probe can name more");
  }
  if (smallest < least_sound_group) {
    warn(
        fmt::format("a reference group has only {}; with fewer than {}, the reference takes "
                    "away part of each spike: consider --reference none",
                    counted(smallest, "channel"), least_sound_group));
  }
}

ReferenceChoice default_reference(const io::Recording& recording, std::size_t channels,
                                  bool per_shank) {
  const bool suits =
      !recording.has_applied(io::Step::reference) && channels >= channels_for_a_reference;
  return suits || per_shank ? ReferenceChoice::median : ReferenceChoice::none;
}

/// A recording is filtered once, and before it is referenced.
BandChoice default_band(const io::Recording& recording, const Warner& warn) {
  if (recording.has_applied(io::Step::filter)) return {};
  if (recording.has_applied(io::Step::reference)) {
    warn(
        "the recording was referenced but not filtered, and the filter, which comes first, is "
        "skipped: preprocess the original with a band, or pass --band");
    return {};
  }
  return {300, recording.sample_rate < least_band_pass_rate ? 0.0 : 6000.0};
}

/// `float` keeps 24 bits, so an offset can take up those that the signal needs. A filter would
/// remove it anyway, so then it is taken off first.
void settle_offsets(Plan& plan, bool filtered, const Warner& warn) {
  const io::Recording& recording = plan.recording();
  if (recording.dtype != io::Dtype::int32 && recording.dtype != io::Dtype::float64) return;
  const std::vector<ColumnLook> looks = look_at_columns(plan);
  std::vector<std::int32_t> coarse;
  for (const std::int32_t column : good_columns(recording)) {
    const ColumnLook& look = looks[column];
    const double rounding = std::abs(look.level) * 0x1p-24;
    const bool exact = recording.dtype == io::Dtype::int32 && rounding < 0.5;
    if (exact || rounding <= 1e-4 * look.step) continue;
    if (filtered) {
      plan.offsets.resize(looks.size());
      plan.offsets[column] = look.level;
    } else if (look.step > 0 && rounding > 1e-2 * look.step) {
      coarse.push_back(column);
    }
  }
  if (coarse.empty()) return;
  warn(columns_are(coarse) +
       " so far from zero that rounding to float32 loses part of the signal: pass --band, which "
       "takes the offset off first");
}

std::size_t count_in_microvolts(const io::Recording& recording,
                                const std::vector<std::int32_t>& columns) {
  return std::ranges::count_if(columns, [&](int column) {
    return recording.columns.at(column).unit == io::Unit::microvolts;
  });
}

}  // namespace

void require_spike_band(const io::Recording& recording) {
  if (!recording.lf_band) return;
  throw io::FileError(recording.file,
                      "is a probe's low-frequency (LF) band, which holds no spikes: give the AP "
                      "file or stream instead");
}

std::optional<Band> resolve_band(Plan& plan, const ProcessingOptions& options, const Warner& warn) {
  const double rate = plan.recording().sample_rate;
  const auto [low, high] = options.band ? *options.band : default_band(plan.recording(), warn);
  if (rate < least_spike_rate) {
    warn(
        fmt::format("the sample rate, {:g} Hz, is under 10 kHz, which is too low to resolve "
                    "spikes well: check --rate and --stream",
                    rate));
  }
  std::optional<Band> band;
  try {
    if (low != 0 || high != 0) band = Butterworth({rate, low, high}).band();
  } catch (const std::invalid_argument& error) {
    require(false, "{}. Pass another --band", error.what());
  }
  settle_offsets(plan, band.has_value(), warn);
  return band;
}

std::vector<std::int32_t> good_columns(const io::Recording& recording) {
  std::vector<std::int32_t> columns;
  for (int column = 0; column < recording.column_count(); ++column) {
    if (recording.columns[column].is_good_neural()) columns.push_back(column);
  }
  if (!columns.empty()) return columns;
  throw io::FileError(recording.file,
                      "has no good neural columns: check --stream, --probe and --bad with "
                      "`spikefront info`");
}

std::vector<std::int32_t> varying_columns(Plan& plan, const Warner& warn) {
  const io::Recording& recording = plan.recording();
  std::vector<std::int32_t> columns = good_columns(recording);
  plan.flat_columns = with_frame_type(recording, [&]<class In>(In) {
    const Frames<In> frames = frames_of<In>(plan, columns);
    std::vector<In> values;
    const auto read = [&](SampleRange range) {
      values.resize(range.size() * frames.columns);
      frames.read(range, values.data());
      return time_major<Host>(values.data(), frames.columns, range.size());
    };
    const auto max_chunk = std::max<std::int64_t>((1 << 18) / frames.columns, frames.piece_frames);
    return flat_columns(
        Source<In>{frames.columns, recording.samples, recording.sample_rate, read, max_chunk},
        columns);
  });
  const std::vector<std::int32_t>& flat = plan.flat_columns;
  if (!flat.empty()) warn(columns_are(flat) + " flat, and treated as bad");
  std::erase_if(columns, [&](int column) { return std::ranges::binary_search(flat, column); });
  return columns;
}

PreprocessOptions resolve_processing(const io::Recording& recording,
                                     const ProcessingOptions& options,
                                     const std::optional<Band>& band,
                                     std::vector<std::int32_t> columns, const Warner& warn) {
  PreprocessOptions processing{.columns = std::move(columns), .band = band};
  for (const std::int32_t column : processing.columns) {
    processing.gains.push_back(recording.columns[column].gain);
  }

  const ReferenceChoice reference = options.reference.value_or(
      default_reference(recording, processing.columns.size(), options.per_shank));
  if (reference != ReferenceChoice::none) {
    processing.reference =
        reference == ReferenceChoice::median ? Reference::median : Reference::mean;
    if (options.per_shank) processing.groups = shank_groups(recording, processing.columns);
    warn_of_small_groups(processing, options.per_shank, warn);
  } else if (options.per_shank) {
    warn("--per-shank changes nothing with --reference none");
  }

  const std::size_t in_microvolts = count_in_microvolts(recording, processing.columns);
  if (in_microvolts > 0 && in_microvolts < processing.columns.size()) {
    warn("the gain is known for only some of the good channels: pass --gain");
  }
  return processing;
}

PreprocessOptions plan_processing(Plan& plan, const ProcessingOptions& options,
                                  const Warner& warn) {
  const std::optional<Band> band = resolve_band(plan, options, warn);
  std::vector<std::int32_t> columns = varying_columns(plan, warn);
  if (columns.empty()) throw io::FileError(plan.recording().file, "is flat on every good channel");
  return resolve_processing(plan.recording(), options, band, std::move(columns), warn);
}

bool has_common_gain(const PreprocessOptions& processing) {
  return std::ranges::adjacent_find(processing.gains, std::not_equal_to{}) ==
         processing.gains.end();
}

void record_band(NamedValues& settings, const std::optional<Band>& band) {
  if (!band) return settings.set("band_hz", {});
  settings.set("band_hz",
               band->high == 0 ? std::vector{band->low} : std::vector{band->low, band->high});
  settings.set("filter_order", std::int64_t{band->order});
}

void record_channels(RunRecord& record, const io::Recording& recording,
                     const PreprocessOptions& processing, const ProcessingOptions& options) {
  const std::vector<std::int32_t>& columns = processing.columns;
  require(std::ranges::adjacent_find(columns, std::greater_equal{}) == columns.end() &&
              std::ranges::all_of(columns,
                                  [&](int c) {
                                    return c >= 0 && c < recording.column_count() &&
                                           recording.columns[c].is_good_neural();
                                  }),
          "for a result folder, the plan's columns must be good neural ones, in ascending order");
  std::vector<int> bad;
  for (int column = 0; column < recording.column_count(); ++column) {
    const bool neural = recording.columns[column].kind == io::Kind::neural;
    if (neural && !std::ranges::binary_search(columns, column)) bad.push_back(column);
  }
  const std::size_t in_microvolts = count_in_microvolts(recording, columns);
  record.amplitude_unit = in_microvolts == 0               ? "counts"
                          : in_microvolts < columns.size() ? "mixed"
                                                           : "uV";
  record.settings.set("reference", !processing.reference                       ? "none"
                                   : processing.reference == Reference::median ? "median"
                                                                               : "mean");
  record.settings.set("per_shank", options.per_shank);
  const std::vector<double>& gains = processing.gains;
  const bool one_gain = !gains.empty() && has_common_gain(processing);
  record.settings.set("gain", one_gain ? NamedValues::Value{gains.front()} : gains);
  record.settings.set("bad_columns", bad);
  record.counts.set("good_channels", std::ssize(columns));
}

}  // namespace spikefront::run
