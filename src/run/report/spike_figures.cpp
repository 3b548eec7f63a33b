#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "run/report/figures.hpp"

namespace spikefront::run {
namespace {

using Dot = Activity::Dot;

constexpr std::array<Colour, 4> size_palette{
    {{190, 200, 230}, {122, 138, 208}, {76, 52, 148}, {22, 10, 48}}};
constexpr std::array<Colour, 3> depth_palette{{{246, 184, 96}, {226, 96, 20}, {110, 30, 20}}};
constexpr std::size_t most_windows = 12;

/// The sizes that the palette spans.
Scale size_scale(const std::vector<Dot>& dots, double left) {
  std::vector<double> sizes;
  for (std::size_t i = 0; i < dots.size(); i += 1 + dots.size() / 2000) {
    if (dots[i].size > 0) sizes.push_back(dots[i].size);
  }
  return {quantile(sizes, 0.02), quantile(sizes, 0.98), left, left + 160};
}

/// Each shade is one path of points in half pixels, and the largest spikes lie on top. Returns how
/// many of the dots there are to each that is drawn.
std::size_t draw_dots(std::string& svg, const std::vector<Dot>& dots, const Scale& size,
                      const Scale& time, const Scale& depth) {
  constexpr int shades = 8;
  constexpr std::size_t most_drawn = 1 << 15;
  std::array<float, shades - 1> steps{};
  for (int step = 1; step < shades; ++step) {
    steps[step - 1] =
        static_cast<float>(size.low * std::pow(size.high / size.low, 1.0 * step / shades));
  }
  const std::size_t stride = dots.size() > most_drawn ? 2 : 1;
  std::array<std::string, shades> paths;
  for (std::size_t i = 0; i < dots.size(); i += stride) {
    const Dot& dot = dots[i];
    if (dot.depth < depth.low || dot.depth > depth.high) continue;
    std::string& path =
        paths[std::ranges::count_if(steps, [&](float step) { return dot.size > step; })];
    path += 'M';
    path += fmt::format_int(static_cast<int>(2 * std::lerp(time.from, time.to, dot.time))).c_str();
    path += ' ';
    path += fmt::format_int(static_cast<int>(2 * depth(dot.depth))).c_str();
    path += "h0";
  }
  // Dots shrink as they crowd, to cover about a tenth of the plot.
  const double room = (time.to - time.from) * (depth.from - depth.to) *
                      static_cast<double>(stride) / static_cast<double>(dots.size());
  append(svg, "<g class='dots' stroke-width='{:.1f}' transform='scale(.5)'>",
         2 * std::clamp(0.4 * std::sqrt(room), 1.3, 4.0));
  for (int shade = 0; shade < shades; ++shade) {
    append(svg, "<path stroke='{}' d='", colour_at(size_palette, shade / (shades - 1.0)));
    svg += paths[shade];
    svg += "'/>";
  }
  svg += "</g>";
  return stride;
}

/// The course of the tissue that rests at `depth`, with `origin` for where it is when not
/// displaced.
std::string drift_points(const Drift& drift, double depth, double origin, const Scale& time,
                         const Scale& y) {
  constexpr std::size_t most_points = 300;
  std::string points;
  for (std::size_t bin = 0; bin < drift.times.size(); bin += 1 + drift.times.size() / most_points) {
    append_point(points, time.clamped(drift.times[bin]),
                 y.clamped(origin + drift.at(drift.times[bin], depth)));
  }
  return points;
}

std::vector<double> windows_shown(const Drift& drift) {
  std::vector<double> depths;
  for (std::size_t i = 0; i < drift.depths.size();
       i += 1 + (drift.depths.size() - 1) / most_windows) {
    depths.push_back(drift.depths[i]);
  }
  return depths;
}

void draw_drift(std::string& svg, const Drift& drift, const std::vector<double>& depths,
                const Scale& time, const Scale& depth) {
  for (const double rest : depths) {
    append(svg, "<polyline class='drift' points='{}'/>",
           drift_points(drift, rest, rest, time, depth));
  }
}

struct DepthBand {
  int shank = 0;
  double bottom = 0;
};

/// The `height` µm of one shank in which the spikes add up to most.
DepthBand busiest_band(const Report& report, double height) {
  const Sites& sites = report.activity.sites();
  std::vector<double> weights(report.recording.columns.size());
  for (const Dot& dot : report.activity.dots()) weights[dot.column] += dot.size;
  std::map<std::pair<int, double>, double> rows;
  for (const Sites::Site& site : sites.all) rows[{site.shank, site.y}] += weights[site.column];

  DepthBand best;
  double most = -1;
  double sum = 0;
  for (auto first = rows.begin(), end = first; first != rows.end(); sum -= first++->second) {
    const auto [shank, y] = first->first;
    for (; end != rows.end() && end->first < std::pair(shank, y + height); ++end)
      sum += end->second;
    if (sum <= most) continue;
    most = sum;
    best = {shank, std::min(y - sites.row_pitch / 2, sites.top - height)};
  }
  return best;
}

/// Where the few densest bands of dots rest, so that the drift can be drawn along them.
std::vector<double> resting_depths(const Drift& drift, const std::vector<Dot>& dots,
                                   const Scale& time, const Scale& depth) {
  constexpr int bins = 50;
  constexpr int apart = 12;
  std::array<double, bins> weights{};
  for (const Dot& dot : dots) {
    const double displacement = drift.at(std::lerp(time.low, time.high, dot.time), dot.depth);
    const double share = depth.share(dot.depth - displacement);
    if (share > 0.08 && share < 0.92) weights[static_cast<int>(share * bins)] += dot.size;
  }
  std::vector<double> depths;
  while (depths.size() < 3 && std::ranges::max(weights) > 0) {
    const auto peak = static_cast<int>(std::ranges::max_element(weights) - weights.begin());
    depths.push_back(std::lerp(depth.low, depth.high, (peak + 0.5) / bins));
    std::fill(weights.begin() + std::max(peak - apart, 0),
              weights.begin() + std::min(peak + apart, bins), 0);
  }
  return depths;
}

void draw_close_up(std::string& svg, const Report& report, const Scale& time, Scale depth) {
  const Sites& sites = report.activity.sites();
  const double height = std::min(240.0, sites.top - sites.bottom);
  const DepthBand band = busiest_band(report, height);
  depth.low = band.bottom;
  depth.high = band.bottom + height;
  std::vector<Dot> dots;
  std::ranges::copy_if(report.activity.dots(), std::back_inserter(dots), [&](const Dot& dot) {
    return dot.depth >= depth.low && dot.depth <= depth.high &&
           report.recording.columns[dot.column].shank == band.shank;
  });
  draw_label(svg, time.from, 16,
             fmt::format("The busiest {} µm{}", rounded(height),
                         sites.has_shanks ? fmt::format(", on shank {}", band.shank) : ""),
             "heading");
  draw_plot(svg, time, depth, "Time (s)", "Depth, y (µm)");
  if (dots.empty()) return;
  draw_dots(svg, dots, size_scale(report.activity.dots(), 0), time, depth);
  if (report.drift.empty()) return;
  draw_drift(svg, report.drift, resting_depths(report.drift, dots, time, depth), time, depth);
}

void draw_displacement(std::string& svg, const Drift& drift, const Scale& time, Scale y) {
  const auto [lowest, highest] = std::ranges::minmax(drift.displacement);
  y.high = std::max({1.15 * highest, -1.15 * lowest, 10.0});
  y.low = -y.high;
  draw_label(svg, time.from, 16, "Displacement", "heading");
  draw_plot(svg, time, y, "Time (s)", "Towards larger y (µm)");
  const Scale shade{drift.depths.front(), drift.depths.back(), time.to - 130, time.to};
  if (drift.depths.size() > 1) draw_inline_legend(svg, depth_palette, shade, 16, "at y =", "µm");
  for (const double depth : windows_shown(drift)) {
    append(svg, "<polyline class='line' stroke='{}' points='{}'/>",
           colour_at(depth_palette, shade.share(depth)), drift_points(drift, depth, 0, time, y));
  }
}

}  // namespace

void draw_spike_map(std::string& svg, const Report& report, const Scale& time, const Scale& depth) {
  const Activity& activity = report.activity;
  draw_label(
      svg, time.from, 16,
      fmt::format("Spikes{}, by amplitude ({})",
                  activity.sites().has_shanks ? " of all shanks" : "", amplitude_unit(report)),
      "heading");
  draw_frame(svg, time, depth);
  draw_x_axis(svg, time, depth.from, 8, "Time (s)");
  if (activity.dots().empty()) {
    draw_label(svg, (time.from + time.to) / 2, (depth.from + depth.to) / 2, "No spikes", "empty");
    return;
  }
  const Scale size = size_scale(activity.dots(), time.from);
  draw_legend(svg, size_palette, size, 26);
  const auto stride = activity.stride() * draw_dots(svg, activity.dots(), size, time, depth);
  if (stride > 1)
    draw_label(svg, time.to, 46, fmt::format("1 spike in {} is drawn", stride), "end");
  if (report.drift.empty() || !activity.is_located()) return;
  draw_drift(svg, report.drift, windows_shown(report.drift), time, depth);
  draw_key(svg, size.to + 30, 33, "drift", "drift");
}

std::string drift_figure(const Report& report) {
  if (!report.activity.is_located() || report.drift.empty()) return "";
  const Scale y{0, 1, 310, 30};
  std::string svg = start_figure(figure_width, y.from + 40, "Drift");
  draw_displacement(svg, report.drift, time_scale(report, right_plot), y);
  draw_close_up(svg, report, time_scale(report, left_plot), y);
  return svg + "</svg>";
}

}  // namespace spikefront::run
