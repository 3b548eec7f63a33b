#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>

#include "run/report/figures.hpp"
#include "run/report/svg.hpp"

namespace spikefront::run {
namespace {

// In the figure's own pixels.
constexpr double plot_top = 66;
constexpr double label_left = 66;
constexpr double label_width = 84;
constexpr double square_side = 290;

constexpr std::array<Colour, 3> noise_palette{{{214, 236, 235}, {56, 160, 165}, {10, 58, 82}}};
constexpr std::array<Colour, 3> rate_palette{{{244, 238, 222}, {232, 160, 48}, {122, 52, 12}}};

/// Where the sites lie across a map. Probes are too narrow to draw to scale, so each distinct `x`
/// gets a lane, with a gap between shanks. An array that is about as wide as it is long keeps its
/// shape.
struct Lanes {
  explicit Lanes(const Sites& sites) {
    std::map<double, int> shank_at;
    for (const Sites::Site& site : sites.all) shank_at.emplace(site.x, site.shank);
    std::optional<int> last_shank;
    for (const auto& [x, shank] : shank_at) {
      if (last_shank != shank) {
        shanks.push_back({shank, x, x});
        if (last_shank) count += 0.6;
      }
      last_shank = shank;
      shanks.back().right = x;
      lane_of[x] = count++;
    }
    if (!sites.on_probe || lane_of.size() < 4 || is_by_shank()) return;

    double pitch = detail::infinity<double>;
    for (auto lane = lane_of.begin(); std::next(lane) != lane_of.end(); ++lane) {
      pitch = std::min(pitch, std::next(lane)->first - lane->first);
    }
    const double across = shanks.back().right - shanks.front().left + pitch;
    const double along = sites.top - sites.bottom;
    if (across < along / 3 || across > 3 * along) return;
    pixels_per_um = square_side / std::max(across, along);
    map_width = across * pixels_per_um;
    count = across / pitch;
    for (auto& [x, lane] : lane_of) lane = (x - shanks.front().left) / pitch;
  }

  bool is_to_scale() const { return pixels_per_um > 0; }
  bool is_by_shank() const { return shanks.size() > 1 && shanks.size() <= 8; }
  double width() const {
    return is_to_scale() ? map_width / count : std::min(map_width / count, 40.0);
  }
  double centre(double x) const {
    return map_width / 2 + (lane_of.at(x) + 0.5 - count / 2) * width();
  }

  struct Shank {
    int number;
    double left;
    double right;
  };

  std::map<double, double> lane_of;
  std::vector<Shank> shanks;
  double count = 0;
  double map_width = 96;
  double pixels_per_um = 0;
};

struct ProbeMap {
  std::string title;
  std::string unit;
  Palette palette;
  double left;
  std::vector<double> values;  ///< For each column; NaN where it is not used.
  bool from_zero;
};

void draw_lane_labels(std::string& svg, const Lanes& lanes, double left, double y) {
  if (lanes.shanks.empty()) return;
  const bool by_shank = lanes.is_by_shank();
  if (by_shank) {
    for (const Lanes::Shank& shank : lanes.shanks) {
      draw_label(svg, left + (lanes.centre(shank.left) + lanes.centre(shank.right)) / 2, y + 16,
                 std::to_string(shank.number));
    }
  } else {
    for (const double x : std::set{lanes.shanks.front().left, lanes.shanks.back().right}) {
      draw_label(svg, left + lanes.centre(x), y + 16, rounded(x));
    }
  }
  draw_label(svg, left + lanes.map_width / 2, y + 32, by_shank ? "Shank" : "x (µm)");
}

/// Draws a cell for each site. `paint(column)` gives its attribute, and `tell(column)` its tooltip.
template <class Paint, class Tell>
void draw_sites(std::string& svg, const Report& report, const Scale& depth, double left,
                Paint paint, Tell tell) {
  constexpr std::size_t most_tooltips = 2048;
  constexpr std::size_t longest_name = 24;
  const Sites& sites = report.activity.sites();
  const Lanes lanes(sites);
  if (sites.on_probe) draw_lane_labels(svg, lanes, left, depth.from);
  const double pitch = depth(0) - depth(sites.row_pitch);
  const double height =
      std::clamp(pitch > 6 ? pitch - 2 : pitch + 0.3, 1.5, lanes.is_to_scale() ? square_side : 40);
  const double width = std::max(lanes.width() - (lanes.width() > 8 ? 2 : 0), 3.0);
  const std::string size = fmt::format("width='{:.1f}' height='{:.1f}'", width, height);
  const bool crowded = sites.all.size() > most_tooltips;
  std::set<std::pair<long, long>> drawn;
  for (const Sites::Site& site : sites.all) {
    const double x = left + lanes.centre(site.x);
    const double y = depth(site.y);
    if (crowded && !drawn.emplace(std::lround(x / 4), std::lround(y / 2)).second) continue;
    append(svg, "<rect x='{:.1f}' y='{:.1f}' {} {}>", x - width / 2, y - height / 2, size,
           paint(site.column));
    if (!crowded) {
      const std::string name =
          escaped(report.recording.columns[site.column].name.substr(0, longest_name));
      append(svg, "<title>column {}{}: {}</title>", site.column,
             name.empty() ? "" : " (" + name + ")", tell(site.column));
    }
    svg += "</rect>";
  }
}

/// A cell is too thin to notice, so each faulty site also gets a dot, and a label if there is room.
void mark_faults(std::string& svg, const Sites& sites, const std::vector<ChannelState>& labels,
                 const Scale& depth) {
  constexpr double line_height = 12;
  constexpr std::size_t most_marks = 256;
  std::vector<Sites::Site> faulty;
  std::ranges::copy_if(sites.all, std::back_inserter(faulty), [&](const Sites::Site& site) {
    return labels[site.column] != ChannelState::good;
  });
  if (faulty.size() > most_marks) return;
  std::ranges::sort(faulty, {}, [](const Sites::Site& s) { return std::pair(-s.y, s.column); });
  const Lanes lanes(sites);
  const bool has_room = static_cast<double>(faulty.size()) * line_height <= depth.from - depth.to;
  double label_y = depth.to - line_height;
  auto to_come = static_cast<double>(faulty.size());
  for (const Sites::Site& site : faulty) {
    const std::string_view label = to_string(labels[site.column]);
    const double x = label_left + lanes.centre(site.x);
    const double y = depth(site.y);
    if (has_room) {
      const double label_x = label_left + lanes.map_width + 4;
      label_y = std::min(std::max(y, label_y + line_height), depth.from - --to_come * line_height);
      append(svg, "<path class='leader' d='M{:.1f} {:.1f}H{}L{} {:.1f}'/>", x, y, label_x - 8,
             label_x - 2, label_y);
      draw_label(svg, label_x, label_y + 4, fmt::format("{} {}", site.column, label), label);
    }
    append(svg, "<circle class='{}' cx='{:.1f}' cy='{:.1f}' r='4.5'/>", label, x, y);
  }
}

void draw_labels(std::string& svg, const Report& report, const Scale& depth) {
  const std::vector<ChannelState>& labels = report.quality.states;
  const bool is_tested = report.quality.judged;
  draw_label(svg, label_left, 16, "Labels", "heading");
  draw_label(svg, label_left, 34, is_tested ? "green is good" : "not tested", "start");
  const auto tell = [&](int column) { return to_string(labels[column]); };
  const auto paint = [&](int column) {
    const bool is_untested = !is_tested && labels[column] == ChannelState::good;
    return fmt::format("class='{}'", is_untested ? "unused" : tell(column));
  };
  draw_sites(svg, report, depth, label_left, paint, tell);
  mark_faults(svg, report.activity.sites(), labels, depth);
}

void draw_map(std::string& svg, const Report& report, const Scale& depth, const ProbeMap& map) {
  std::vector<double> known;
  std::ranges::copy_if(map.values, std::back_inserter(known),
                       [](double v) { return std::isfinite(v); });
  constexpr double legend_width = 96;
  // A range of at least half the median either way, so that equal channels look equal.
  const double middle = quantile(known, 0.5);
  const Scale shade{map.from_zero ? 0 : std::min(quantile(known, 0.02), 0.5 * middle),
                    std::max(quantile(known, 0.98), 1.5 * middle), map.left,
                    map.left + legend_width};
  draw_label(svg, map.left, 16, fmt::format("{} ({})", map.title, map.unit), "heading");
  draw_legend(svg, map.palette, shade, 26);
  const auto paint = [&](int column) {
    const double value = map.values[column];
    return fmt::format("fill='{}'",
                       std::isnan(value)
                           ? "#fff"
                           : colour_at(map.palette, shade.high > 0 ? shade.share(value) : 0));
  };
  draw_sites(svg, report, depth, map.left, paint, [&](int column) {
    return std::isnan(map.values[column]) ? "left out"
                                          : rounded(map.values[column]) + " " + map.unit;
  });
}

std::vector<double> firing_rates(const Report& report) {
  std::vector<double> rates(report.noise.size(), std::nan(""));
  for (const std::int32_t column : report.templates.columns) {
    const auto spikes = static_cast<double>(report.activity.spikes_per_column()[column]);
    rates[column] = spikes > 0 ? spikes / seconds_shown(report) : 0;
  }
  return rates;
}

}  // namespace

std::string probe_figure(const Report& report) {
  const Sites& sites = report.activity.sites();
  const Lanes lanes(sites);
  const double length = sites.top - sites.bottom;
  const double height =
      std::round(lanes.is_to_scale() ? length * lanes.pixels_per_um
                                     : std::clamp(length / sites.row_pitch * 42, 84.0, 480.0));
  const Scale depth{sites.bottom, sites.top, plot_top + height, plot_top};
  const double room = lanes.is_to_scale() ? square_side : lanes.map_width;
  const double noise_left = label_left + room + label_width;
  const double rate_left = noise_left + room + (lanes.is_to_scale() ? label_width : 20);
  const auto draw_depths = [&](std::string& figure) {
    draw_y_axis(figure, depth, label_left - 8,
                depth.ticks(height > 200 ? 8 : 4, std::min(sites.row_pitch, 1.0)),
                !sites.on_probe       ? "Column"
                : lanes.is_to_scale() ? "y (µm)"
                                      : "Depth, y (µm)",
                46);
  };

  std::string svg = start_figure(figure_width, depth.from + 40,
                                 "Channel labels, noise, firing rate and spikes by depth");
  draw_depths(svg);
  draw_labels(svg, report, depth);
  draw_map(svg, report, depth,
           {"Noise",
            amplitude_unit(report),
            noise_palette,
            noise_left,
            {report.noise.begin(), report.noise.end()},
            false});
  draw_map(svg, report, depth,
           {"Firing rate", "Hz", rate_palette, rate_left, firing_rates(report), true});
  Scale plot = timeline;
  if (lanes.is_to_scale()) {
    plot.from = label_left;
    svg += "</svg>" + start_figure(figure_width, depth.from + 40, "Spikes by row and time");
    draw_depths(svg);
  }
  draw_spike_map(svg, report, time_scale(report, plot), depth);
  return svg + "</svg>";
}

}  // namespace spikefront::run
