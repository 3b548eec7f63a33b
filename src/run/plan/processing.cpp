#include "run/plan/processing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "run/base/memory.hpp"
#include "run/base/sites.hpp"
#include "run/base/text.hpp"
#include "run/plan/bad_channels.hpp"
#include "run/plan/blanking.hpp"
#include "run/plan/delays.hpp"
#include "run/plan/planning.hpp"
#include "run/plan/steps.hpp"
#include "run/quality/assessment.hpp"
#include "run/source/frames.hpp"
#include "run/source/sampling.hpp"
#include "spikefront/local_reference.hpp"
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
                                  const ProcessingOptions& options, const Warner& warn) {
  if (options.per_shank || options.local_um) return ReferenceChoice::median;
  if (recording.has_applied(io::Step::reference) || channels < channels_for_a_reference) {
    return ReferenceChoice::none;
  }
  if (!is_too_late(recording, io::Step::reference)) return ReferenceChoice::median;
  warn_of_skipping(recording, io::Step::reference, "the reference", warn);
  return ReferenceChoice::none;
}

ChannelRows resolve_rings(const io::Recording& recording, const std::vector<std::int32_t>& columns,
                          Ring ring, const Warner& warn) {
  require_not_negative("--local-um", ring.inner);
  require(std::isfinite(ring.outer) && ring.outer > ring.inner,
          "--local-um is {}:{}, but OUTER must be above INNER", ring.inner, ring.outer);
  if (columns.empty()) return {};
  require_positions(recording, columns, "--local-um");
  ChannelRows rings =
      rings_about(sites_of(recording, columns, Unplaced::alone), ring.inner, ring.outer);
  std::vector<std::int32_t> lone;
  for (int channel = 0; channel < rings.size(); ++channel) {
    if (rings[channel].empty()) lone.push_back(columns[channel]);
  }
  if (!lone.empty()) {
    warn(
        fmt::format("{} not referenced, because no other good channel of the shank is over {:g} µm "
                    "away: check --local-um",
                    columns_are(lone), ring.inner));
  }
  return rings;
}

/// But for a reference, after which a band that is named has always been applied.
bool has_steps_after_filter(const io::Recording& recording) {
  return recording.has_applied(io::Step::delay) || is_too_late(recording, io::Step::reference);
}

/// A recording is filtered once, and before it is referenced.
BandChoice default_band(const io::Recording& recording, const Warner& warn) {
  if (recording.has_applied(io::Step::filter)) return {};
  if (has_steps_after_filter(recording)) {
    warn_of_skipping(recording, io::Step::filter, "the filter", warn);
    return {};
  }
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

void record_cleaning(NamedValues& settings, const PreprocessOptions& processing,
                     const ProcessingOptions& options) {
  const auto value_if = [](bool given, NamedValues::Value value) {
    return given ? std::move(value) : NamedValues::Value{};
  };
  const Ring ring = options.local_um.value_or(Ring{});
  const Blanking blanking = processing.blanking.value_or(Blanking{.gaps = false});
  settings.set("local_um",
               value_if(processing.rings.size() > 0, std::vector{ring.inner, ring.outer}));
  settings.set("phase_shift", !processing.delays.empty());
  settings.set("drop_bad", options.drop_bad || options.clean);
  settings.set("blank", blanking.gaps);
  settings.set("rail", value_if(blanking.rail > 0, blanking.rail));
  settings.set("exclude", value_if(!options.exclude.empty(), options.exclude.string()));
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
  if (low != 0 && has_steps_after_filter(plan.recording())) {
    refuse_if_too_late(plan.recording(), io::Step::filter, "--band");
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

PreprocessOptions resolve_first_steps(const Plan& plan, const ProcessingOptions& options,
                                      const std::optional<Band>& band,
                                      std::vector<std::int32_t> columns, const Warner& warn) {
  const io::Recording& recording = plan.recording();
  PreprocessOptions processing{.columns = std::move(columns), .band = band};
  for (const std::int32_t column : processing.columns) {
    processing.gains.push_back(recording.columns[column].gain);
  }
  const std::size_t in_microvolts = count_in_microvolts(recording, processing.columns);
  if (in_microvolts > 0 && in_microvolts < processing.columns.size()) {
    warn("the gain is known for only some of the good channels: pass --gain");
  }
  processing.blanking = resolve_blanking(plan, options, warn);
  processing.delays = resolve_delays(recording, options, processing.columns, warn);
  return processing;
}

void resolve_reference(const io::Recording& recording, const ProcessingOptions& options,
                       PreprocessOptions& processing, const Warner& warn) {
  const ReferenceChoice reference =
      options.reference ? *options.reference
                        : default_reference(recording, processing.columns.size(), options, warn);
  if (reference == ReferenceChoice::none) {
    require(!options.local_um, "--local-um is given, but --reference is none");
    if (options.per_shank) warn("--per-shank changes nothing with --reference none");
    return;
  }
  refuse_if_too_late(recording, io::Step::reference,
                     options.local_um    ? "--local-um"
                     : options.per_shank ? "--per-shank"
                                         : "--reference");
  processing.reference = reference == ReferenceChoice::median ? Reference::median : Reference::mean;
  if (options.local_um) {
    processing.rings = resolve_rings(recording, processing.columns, *options.local_um, warn);
    return;
  }
  if (options.per_shank) processing.groups = shank_groups(recording, processing.columns);
  warn_of_small_groups(processing, options.per_shank, warn);
}

PreprocessOptions plan_processing(Plan& plan, const ProcessingOptions& options, int threads,
                                  const Warner& warn) {
  const std::optional<Band> band = resolve_band(plan, options, warn);
  std::vector<std::int32_t> columns = varying_columns(plan, warn);
  if (columns.empty()) throw io::FileError(plan.recording().file, "is flat on every good channel");
  PreprocessOptions processing = resolve_first_steps(plan, options, band, std::move(columns), warn);
  judge_columns(plan, options, threads, processing, warn);
  resolve_reference(plan.recording(), options, processing, warn);
  return processing;
}

void require_whitening_memory(std::size_t channels, std::string_view flag) {
  constexpr std::size_t most = 16384;
  require(channels <= most, "{} takes up to {} good channels, not {}", flag, with_commas(most),
          with_commas(static_cast<std::int64_t>(channels)));
  require_memory({{static_cast<double>(channels * channels * sizeof(double)),
                   "the covariance of the channels", fmt::format("do without {}", flag)}});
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

void record_channels(RunRecord& record, const Plan& plan, const PreprocessOptions& processing,
                     const ProcessingOptions& options) {
  const io::Recording& recording = plan.recording();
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
  record_cleaning(record.settings, processing, options);
  record.channel_verdicts = verdict_words(plan, columns);
  record.counts.set("good_channels", std::ssize(columns));
}

}  // namespace spikefront::run
