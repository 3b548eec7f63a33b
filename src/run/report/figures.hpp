#pragma once

#include <string>

#include "run/report/report.hpp"

namespace spikefront::run {

/// Noise and firing rate on the probe's map, and spikes by time, side by side on one depth axis.
std::string probe_figure(const Report& report);

/// A small figure for each of the units with the most spikes, or nothing if none has any.
std::string waveform_figures(const Report& report);

inline constexpr std::size_t most_waveforms = 18;

inline std::string amplitude_unit(const Report& report) {
  return report.record.amplitude_unit == "uV" ? "µV" : report.record.amplitude_unit;
}

inline double seconds_shown(const Report& report) {
  return static_cast<double>(report.activity.range().size()) / report.recording.sample_rate;
}

}  // namespace spikefront::run
