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
constexpr double figure_width = 1120;
constexpr double plot_top = 66;
constexpr double map_width = 124;
constexpr double noise_left = 66;
constexpr double rate_left = noise_left + map_width + 26;
constexpr double raster_left = rate_left + map_width + 34;
constexpr double raster_right = figure_width - 14;

constexpr std::array<Colour, 3> noise_palette{{{214, 236, 235}, {56, 160, 165}, {10, 58, 82}}};
constexpr std::array<Colour, 3> rate_palette{{{244, 238, 222}, {232, 160, 48}, {122, 52, 12}}};
constexpr std::array<Colour, 4> size_palette{
    {{206, 214, 235}, {122, 138, 208}, {76, 52, 148}, {22, 10, 48}}};

/// Probes are too narrow to draw to scale, so each distinct `x` gets a lane, with a gap between
/// shanks.
struct Lanes {
  explicit Lanes(const Sites& sites) {
    std::map<double, int> shank_at;
    for (const Sites::Site& site : sites.all) shank_at.emplace(site.x, site.shank);
    std::optional<int> last_shank;
    for (const auto& [x, shank] : shank_at) {
      if (last_shank != shank) {
        shank_starts.push_back(x);
        if (last_shank) count += 0.6;
      }
      last_shank = shank;
      lane_of[x] = count++;
    }
  }

  double width() const { return std::min(map_width / count, 40.0); }
  double centre(double x) const {
    return map_width / 2 + (lane_of.at(x) + 0.5 - count / 2) * width();
  }

  std::map<double, double> lane_of;
  std::vector<double> shank_starts;
  double count = 0;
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
  std::vector<double> labelled = lanes.shank_starts;
  if (labelled.size() == 1 || labelled.size() > 4) {
    labelled = {lanes.lane_of.begin()->first, lanes.lane_of.rbegin()->first};
    if (labelled.front() == labelled.back()) labelled.pop_back();
  }
  for (const double x : labelled) draw_label(svg, left + lanes.centre(x), y + 16, rounded(x));
  draw_label(svg, left + map_width / 2, y + 32, "x (µm)");
}

std::string tooltip(const Report& report, const ProbeMap& map, int column) {
  constexpr std::size_t longest_name = 24;
  const std::string name = escaped(report.recording.columns[column].name.substr(0, longest_name));
  const double value = map.values[column];
  return fmt::format("<title>column {}{}: {}</title>", column,
                     name.empty() ? "" : " (" + name + ")",
                     std::isnan(value) ? "bad" : rounded(value) + " " + map.unit);
}

void draw_map(std::string& svg, const Report& report, const Scale& depth, const ProbeMap& map) {
  constexpr std::size_t most_tooltips = 2048;
  const Sites& sites = report.activity.sites();
  const Lanes lanes(sites);
  std::vector<double> known;
  std::ranges::copy_if(map.values, std::back_inserter(known),
                       [](double v) { return std::isfinite(v); });
  // A range of at least half the median either way, so that equal channels look equal.
  const double middle = quantile(known, 0.5);
  const Scale shade{map.from_zero ? 0 : std::min(quantile(known, 0.02), 0.5 * middle),
                    std::max(quantile(known, 0.98), 1.5 * middle), map.left, map.left + map_width};
  draw_label(svg, map.left, 16, fmt::format("{} ({})", map.title, map.unit), "heading");
  draw_legend(svg, map.palette, shade, 26);
  if (sites.on_probe) draw_lane_labels(svg, lanes, map.left, depth.from);

  const double pitch = depth(0) - depth(sites.row_pitch);
  const double height = std::clamp(pitch > 6 ? pitch - 2 : pitch, 1.5, 40.0);
  const double width = std::max(lanes.width() - (lanes.width() > 8 ? 2 : 0), 3.0);
  const bool crowded = sites.all.size() > most_tooltips;
  std::set<std::tuple<long, long, bool>> drawn;
  std::string crosses;
  for (const Sites::Site& site : sites.all) {
    const double x = map.left + lanes.centre(site.x);
    const double y = depth(site.y);
    const double value = map.values[site.column];
    const bool bad = std::isnan(value);
    if (crowded && !drawn.emplace(std::lround(x / 4), std::lround(y / 2), bad).second) continue;
    append(svg, "<rect x='{:.1f}' y='{:.1f}' width='{:.1f}' height='{:.1f}' fill='{}'>{}</rect>",
           x - width / 2, y - height / 2, width, height,
           bad ? "#fff" : colour_at(map.palette, shade.high > 0 ? shade.share(value) : 0),
           crowded ? "" : tooltip(report, map, site.column));
    if (bad) append(crosses, "M{:.0f} {:.0f}l8 8m0-8l-8 8", x - 4, y - 4);
  }
  append(svg, "<path class='bad' d='{}'/>", crosses);
}

/// Each shade is one path of horizontal runs, in units of bins across and of pixels down.
std::vector<std::string> raster_paths(const Activity& activity, const Scale& depth,
                                      const Scale& log_size, int shades) {
  const auto shade_of = [&](int bin, std::size_t row) {
    if (bin == Activity::time_bins || activity.cell(bin, row).spikes == 0) return -1;
    const Activity::Cell& cell = activity.cell(bin, row);
    const double share = log_size.share(std::log(cell.amplitudes / cell.spikes));
    return share > 0 ? static_cast<int>(std::min(share * shades, shades - 1.0)) : 0;
  };
  std::vector<std::string> paths(shades);
  for (std::size_t row = 0; row < activity.depths().size(); ++row) {
    std::vector<int> pens(shades, -1);
    for (int bin = 0, start = 0, shade = -1; bin <= Activity::time_bins; ++bin) {
      const int next = shade_of(bin, row);
      if (next == shade) continue;
      if (shade >= 0) {
        if (pens[shade] < 0) append(paths[shade], "M0 {:.1f}", depth(activity.depths()[row]));
        paths[shade] += 'm' + std::to_string(start - std::max(pens[shade], 0)) + " 0h" +
                        std::to_string(bin - start);
        pens[shade] = bin;
      }
      start = bin;
      shade = next;
    }
  }
  return paths;
}

void draw_raster(std::string& svg, const Report& report, const Scale& depth) {
  constexpr int shades = 10;
  const Activity& activity = report.activity;
  draw_label(svg, raster_left, 16,
             fmt::format("Spikes, by mean amplitude ({})", amplitude_unit(report)), "heading");
  append(svg, "<rect class='plot' x='{}' y='{}' width='{}' height='{}'/>", raster_left, depth.to,
         raster_right - raster_left, depth.from - depth.to);
  const double start = static_cast<double>(activity.range().start) / report.recording.sample_rate;
  draw_x_axis(svg, {start, start + seconds_shown(report), raster_left, raster_right}, depth.from, 8,
              "Time (s)");

  std::vector<double> sizes;
  for (int bin = 0; bin < Activity::time_bins; ++bin) {
    for (std::size_t row = 0; row < activity.depths().size(); ++row) {
      const Activity::Cell& cell = activity.cell(bin, row);
      if (cell.amplitudes > 0) sizes.push_back(cell.amplitudes / cell.spikes);
    }
  }
  if (sizes.empty()) {
    draw_label(svg, (raster_left + raster_right) / 2, (depth.from + depth.to) / 2, "No spikes",
               "empty");
    return;
  }
  const Scale size{quantile(sizes, 0.02), quantile(sizes, 0.98), raster_left, raster_left + 200};
  draw_legend(svg, size_palette, size, 26);

  const double row_pixels = depth(0) - depth(activity.row_height());
  append(svg, "<g fill='none' stroke-width='{:.2f}' transform='translate({} 0) scale({} 1)'>",
         std::clamp(row_pixels > 6 ? row_pixels - 2 : row_pixels, 1.0, 40.0), raster_left,
         (raster_right - raster_left) / Activity::time_bins);
  const auto paths =
      raster_paths(activity, depth, {std::log(size.low), std::log(size.high), 0, 1}, shades);
  for (int shade = 0; shade < shades; ++shade) {
    append(svg, "<path stroke='{}' d='{}'/>", colour_at(size_palette, shade / (shades - 1.0)),
           paths[shade]);
  }
  svg += "</g>";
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
  const double rows = (sites.top - sites.bottom) / sites.row_pitch;
  const double height = std::round(std::clamp(rows * 42, 84.0, 480.0));
  const Scale depth{sites.bottom, sites.top, plot_top + height, plot_top};

  std::string svg = fmt::format(
      "<svg viewBox='0 0 {} {}' role='img' aria-label='Noise, firing rate and spikes by depth'>",
      figure_width, depth.from + 40);
  draw_y_axis(svg, depth, noise_left - 8,
              depth.ticks(height > 200 ? 8 : 4, std::min(sites.row_pitch, 1.0)),
              sites.on_probe ? "Depth, y (µm)" : "Column", 46);
  draw_map(svg, report, depth,
           {"Noise",
            amplitude_unit(report),
            noise_palette,
            noise_left,
            {report.noise.begin(), report.noise.end()},
            false});
  draw_map(svg, report, depth,
           {"Firing rate", "Hz", rate_palette, rate_left, firing_rates(report), true});
  draw_raster(svg, report, depth);
  return svg + "</svg>";
}

}  // namespace spikefront::run
