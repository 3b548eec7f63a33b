// `run.json` says what ran, which the recording or the caller may have made other than was asked.

#include <algorithm>
#include <cmath>
#include <set>

#include "run/engine/session.hpp"
#include "run/plan/drift.hpp"
#include "run/plan/steps.hpp"
#include "run/quality/quality.hpp"
#include "support/digest.hpp"

namespace spikefront::run {

void Session::record_processing(const PreprocessOptions& processing,
                                const ProcessingOptions& options) {
  const io::Recording& recording = plan_.recording();
  const std::vector<std::int32_t>& columns = processing.columns;
  require(
      std::ranges::includes(good_columns(recording), columns) && std::ranges::is_sorted(columns),
      "for a result folder, the plan's columns must be good neural ones, in ascending order");
  std::vector<int> bad;
  std::set<std::string_view> units;
  for (int column = 0; const ChannelState state : quality_of(plan_, processing).states) {
    const bool is_neural = state != ChannelState::unjudged;
    record_["channel_verdicts"].push_back(is_neural ? RunRecord(to_string(state)) : RunRecord());
    if (std::ranges::binary_search(columns, column)) {
      units.insert(recording.columns[column].unit == io::Unit::microvolts ? "uV" : "counts");
    } else if (is_neural) {
      bad.push_back(column);
    }
    ++column;
  }
  record_["amplitude_unit"] = units.empty() ? "counts" : *units.begin();
  record_["counts"]["good_channels"] = columns.size();

  RunRecord& settings = record_["settings"];
  settings["band_hz"] = nullptr;
  if (const auto& band = processing.band) {
    settings["band_hz"] =
        band->high == 0 ? std::vector{band->low} : std::vector{band->low, band->high};
    settings["filter_order"] = band->order;
    if (processing.causal) settings["causal"] = true;
    if (band->gentle.value_or(processing.causal)) settings["gentle"] = true;
  }
  const std::vector<double>& gains = processing.gains;
  const Blanking blanking = processing.blanking.value_or(Blanking{.gaps = false, .still = 0});
  if (processing.rings.size() == 0) settings["local_um"] = nullptr;
  settings.update({{"reference", processing.reference ? word_for(*processing.reference) : "none"},
                   {"phase_shift", !processing.delays.empty()},
                   {"drop_bad", is_on(options, options.drop_bad)},
                   {"blank", blanking.gaps},
                   {"rail", blanking.rail > 0 ? RunRecord(blanking.rail) : RunRecord()},
                   {"gain", std::set(gains.begin(), gains.end()).size() == 1 ? RunRecord(gains[0])
                                                                             : RunRecord(gains)},
                   {"bad_columns", bad},
                   {"flat_columns", plan_.flat_columns}});
  // These are left out where they do not apply, as in results that are older than they are.
  if (!options.keep.empty()) settings["keep"] = std::set(options.keep.begin(), options.keep.end());
  if (processing.hum) settings["hum_hz"] = std::round(100 * processing.hum->frequency) / 100;
  if (blanking.still != 0) settings["still_samples"] = processing.still_samples();
  if (processing.artefacts) settings["artefacts"] = true;
  if (!processing.drift.empty()) settings["motion_digest"] = digest_of(processing.drift.motion());
}

void Session::record_time(const std::string& name, std::int64_t samples) {
  RunRecord& settings = record_["settings"];
  const double per_ms = plan_.recording().sample_rate / 1000;
  const auto exact = static_cast<double>(samples);
  if (std::abs(settings[name + "_ms"].get<double>() * per_ms - exact) >= 1)
    settings[name + "_ms"] = exact / per_ms;
  settings[name + "_samples"] = samples;
}

/// Tables are too large for `run.json`, but `merge` has to tell them apart.
void Session::record_edits(const DetectorOptions& now, const DetectorOptions& planned) {
  if (now == planned) return;
  const PreprocessOptions& steps = now.preprocess;
  const Matching none;
  const auto& [shape, mixing, scales] = now.matching ? *now.matching : none;
  const Blanking blanking = steps.blanking.value_or(Blanking{});
  const Hum hum = steps.hum.value_or(Hum{});
  const Artefacts artefacts = steps.artefacts.value_or(Artefacts{});
  detail::Digest digest;
  digest.add(blanking.shanks, blanking.steps, blanking.centres, blanking.spreads, hum.cycle,
             hum.weights, artefacts.noise, artefacts.referenced_noise);
  digest.add(steps.groups, steps.matrix.weights(), shape.weights, mixing.weights(), scales,
             blanking.columns, blanking.offsets, blanking.joins,
             std::array<int, 6>{now.relative_strength, now.keep_ties, shape.origin,
                                blanking.margin.value_or(-1), artefacts.margin, artefacts.span});
  if (!blanking.status_columns.empty())
    digest.add(blanking.status_columns, std::array{blanking.missed_bit});
  for (const ChannelRows& rows : {now.neighbours, steps.rings, steps.matrix.rows(), mixing.rows(),
                                  artefacts.nearby, artefacts.distant})
    digest.add(rows.offsets, rows.channels);
  record_["settings"]["plan_edits"] = digest.text();
}

}  // namespace spikefront::run
