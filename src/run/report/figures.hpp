#pragma once

// Each figure is a block of the page, or nothing if there is nothing to draw.

#include <string>

#include "run/report/report.hpp"
#include "run/report/svg.hpp"

namespace spikefront::run {

// In the figures' own pixels.
inline constexpr double figure_width = 1120;
inline constexpr Scale left_plot{0, 1, 58, 538};  ///< Of two that stand side by side.
inline constexpr Scale right_plot{0, 1, 626, 1106};
inline constexpr Scale timeline{0, 1, 468,
                                1106};  ///< Of the map of spikes, and the intervals below.

/// Channel labels, noise and firing rate on the probe's map, and spikes by time, on one depth axis.
/// An array that is as wide as it is long is drawn to scale, with the spikes below.
std::string probe_figure(const Report& report);

/// The spikes that lie within `depth`, with their legend above them and the drift over them.
void draw_spike_map(std::string& svg, const Report& report, const Scale& time, const Scale& depth);

/// For each shank, its busiest part, enlarged until a drift shows, beside the drift at each depth.
std::string drift_figure(const Report& report);

/// The hum that is subtracted: its cycle, and its size on each channel.
std::string hum_figure(const Report& report);

/// When the recording is blanked, and why.
std::string interval_figure(const Report& report);

/// A moment of all channels as recorded and as cleaned, and below it the spectrum and the noise.
struct TraceFigures {
  std::string moment;
  std::string noise;
};

TraceFigures trace_figures(const Report& report);

/// A small figure for each of the units with the most spikes.
std::string waveform_figures(const Report& report);

inline constexpr std::size_t most_waveforms = 18;

/// For each unit its template, its autocorrelogram, and its amplitude over time.
std::string unit_gallery(const UnitSummaries& units, std::string_view amplitude_unit);

inline constexpr std::size_t most_units_shown = 600;

inline std::string written_unit(std::string_view recorded) {
  return recorded == "uV" ? "µV" : escaped(recorded);
}

inline std::string amplitude_unit(const Report& report) { return written_unit(report.unit); }

inline double seconds_at(const Report& report, std::int64_t sample) {
  return static_cast<double>(sample) / report.recording.sample_rate;
}

inline double seconds_shown(const Report& report) {
  return seconds_at(report, report.activity.range().size());
}

/// The report's range, in seconds, across a plot.
inline Scale time_scale(const Report& report, const Scale& plot) {
  const SampleRange range = report.activity.range();
  return plot.spanning(seconds_at(report, range.start), seconds_at(report, range.stop));
}

}  // namespace spikefront::run
