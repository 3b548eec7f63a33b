#include <algorithm>
#include <cmath>

#include "run/base/text.hpp"
#include "run/report/figures.hpp"
#include "run/report/svg.hpp"

namespace spikefront::run {
namespace {

constexpr int most_points = 200;
constexpr std::size_t most_neighbours = 4;

/// The units with the most spikes, in the order of their ids.
std::vector<int> units_to_show(const TemplateState<double>& state) {
  std::vector<int> units;
  for (int unit = 0; unit < state.units(); ++unit) {
    if (state.counts[unit] > 0) units.push_back(unit);
  }
  std::ranges::sort(units, {}, [&](int unit) { return std::pair(-state.counts[unit], unit); });
  units.resize(std::min(units.size(), most_waveforms));
  std::ranges::sort(units);
  return units;
}

/// The row of a channel's own waveform, or of a sorted unit's largest.
int main_row(const Report& report, int unit) {
  if (!report.templates.are_channels) return extreme_of(report.templates, unit).row;
  const auto channels = report.templates.state.unit_channels[unit];
  return static_cast<int>(std::ranges::find(channels, unit) - channels.begin());
}

/// "x,y x,y ...", forwards or backwards in time.
std::string points(const Eigen::ArrayXd& values, const Scale& x, const Scale& y,
                   bool backwards = false) {
  const auto size = static_cast<int>(values.size());
  const int count = std::min(size, most_points);
  std::string text;
  for (int i = 0; i < count; ++i) {
    const std::int64_t point = backwards ? count - 1 - i : i;
    const std::int64_t k = count == 1 ? 0 : point * (size - 1) / (count - 1);
    append_point(text, x(static_cast<double>(k)), y(values[k]));
  }
  return text;
}

std::vector<int> largest_other_rows(const TemplateState<double>& state, int unit, int main) {
  const Eigen::ArrayXd sizes = state.mean(unit).abs().rowwise().maxCoeff();
  std::vector<int> rows;
  for (int row = 0; row < sizes.size(); ++row) {
    if (row != main && std::isfinite(sizes[row])) rows.push_back(row);
  }
  std::ranges::sort(rows, {}, [&](int row) { return std::pair(-sizes[row], row); });
  rows.resize(std::min(rows.size(), most_neighbours));
  return rows;
}

std::string waveform_figure(const Report& report, int unit) {
  const TemplateState<double>& state = report.templates.state;
  const int row = main_row(report, unit);
  const Eigen::ArrayXd mean = state.mean(unit).row(row);
  const Eigen::ArrayXd spread = state.standard_deviation(unit).row(row);
  const Scale x{0, static_cast<double>(state.width), 54, 174};
  const double ms = 1000 / report.recording.sample_rate;
  Scale y{std::min((mean - spread).minCoeff(), 0.0), std::max((mean + spread).maxCoeff(), 0.0), 112,
          8};
  const std::vector<int> others = largest_other_rows(state, unit, row);
  for (const int other : others) {
    y.low = std::min(y.low, state.mean(unit).row(other).minCoeff());
    y.high = std::max(y.high, state.mean(unit).row(other).maxCoeff());
  }

  const int column = report.templates.columns[state.unit_channels[unit][row]];
  const std::string name =
      !report.templates.are_channels
          ? fmt::format("<b>Unit {}</b> on {}", report.templates.ids[unit], column)
          : fmt::format("<b>Column {}</b>", column);
  std::string html = fmt::format(
      "<figure><figcaption>{}<span>{}</span></figcaption><svg viewBox='0 0 180 152' role='img'>",
      name, counted(state.counts[unit], "spike"));
  append(html, "<polygon class='spread' points='{}{}'/>", points(mean + spread, x, y),
         points(mean - spread, x, y, true));
  for (const int other : others) {
    append(html, "<polyline class='other' points='{}'/>",
           points(state.mean(unit).row(other), x, y));
  }
  append(html, "<polyline class='mean' points='{}'/>", points(mean, x, y));
  draw_x_axis(html, {-state.before * ms, (state.width - state.before) * ms, x.from, x.to}, 116, 3,
              "Time (ms)");
  draw_y_axis(html, y, x.from - 3, y.ticks(3), amplitude_unit(report), 41);
  return html + "</svg></figure>";
}

}  // namespace

Extreme extreme_of(const UnitTemplates& templates, int unit) {
  Eigen::Index row = 0;
  Eigen::Index offset = 0;
  const double amplitude = templates.state.mean(unit).abs().maxCoeff(&row, &offset);
  return {static_cast<int>(row), templates.columns[templates.state.unit_channels[unit][row]],
          amplitude};
}

std::string waveform_figures(const Report& report) {
  std::string html;
  for (const int unit : units_to_show(report.templates.state))
    html += waveform_figure(report, unit);
  return html.empty() ? "" : "<div class='waveforms'>" + html + "</div>";
}

}  // namespace spikefront::run
