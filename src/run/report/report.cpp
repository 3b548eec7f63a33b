#include "run/report/report.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "run/files.hpp"
#include "run/report/figures.hpp"
#include "run/report/svg.hpp"
#include "run/text.hpp"

namespace spikefront::run {
namespace {

constexpr std::string_view style = R"css(
:root { --ink: #1b2333; --soft: #5d687c; --line: #dfe3ec; --accent: #4c3494; --alarm: #d12f3f }
* { box-sizing: border-box }
body { margin: 0 auto; padding: 28px 24px; max-width: 1220px; background: #f5f6fa;
       color: var(--ink); font: 14px/1.45 Inter, system-ui, sans-serif }
header p { margin: 0; color: var(--soft); overflow-wrap: anywhere }
header b { color: var(--accent) }
h1 { margin: 2px 0; font-size: 24px; overflow-wrap: anywhere }
h2 { margin: 0; font-size: 16px }
section, .tile { background: #fff; border: 1px solid var(--line); border-radius: 10px }
section { margin-top: 14px; padding: 16px 20px }
section > p { margin: 2px 0 12px; color: var(--soft) }
.tiles { display: grid; grid-template-columns: repeat(auto-fit, minmax(170px, 1fr)); gap: 14px;
         margin-top: 18px }
.tile { padding: 12px 20px; color: var(--soft); font-size: 13px }
.tile b { display: block; color: var(--ink); font-size: 23px; font-weight: 650 }
.warnings { background: #fff8e6; border-color: #ecd08a }
.warnings ul { margin: 6px 0 0; padding-left: 20px; overflow-wrap: anywhere }
.waveforms { display: grid; grid-template-columns: repeat(auto-fill, minmax(168px, 1fr));
             gap: 14px 10px }
figure { margin: 0 }
figcaption { font-size: 12px; padding-left: 4px }
figcaption span { float: right; color: var(--soft); padding-right: 6px }
svg { display: block; width: 100%; overflow: visible }
svg text { font-size: 11px; fill: var(--soft) }
.middle, .empty { text-anchor: middle }
.end { text-anchor: end }
svg .heading { font-size: 13px; font-weight: 600; fill: var(--ink) }
svg .empty { font-size: 18px }
.axis { stroke: #9aa3b5; fill: none }
.plot { fill: #fcfcfe; stroke: var(--line) }
.bad { stroke: var(--alarm); stroke-width: 2; fill: none; pointer-events: none }
.cross { color: var(--alarm) }
.spread { fill: #7a8ad0; opacity: .3 }
.other { fill: none; stroke: #aab2c3; stroke-width: .8 }
.mean { fill: none; stroke: var(--accent); stroke-width: 1.7; stroke-linejoin: round }
dl { columns: 3 300px; column-gap: 36px; margin: 8px 0 0; font-size: 13px }
dl div { display: flex; justify-content: space-between; gap: 18px; padding: 3px 0;
         border-bottom: 1px solid #eef0f5; break-inside: avoid }
dt { color: var(--soft) }
dd { margin: 0; text-align: right; overflow-wrap: anywhere }
)css";

/// What a page can sensibly show of a text of any length. All of it is in `run.json`.
std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 600;
  return text.size() <= longest ? escaped(text) : escaped(text.substr(0, longest)) + "…";
}

struct AsText {
  std::string operator()(std::monostate) const { return "none"; }
  std::string operator()(bool value) const { return value ? "yes" : "no"; }
  std::string operator()(std::int64_t value) const { return with_commas(value); }
  std::string operator()(double value) const { return fmt::format("{:.10g}", value); }
  std::string operator()(const std::string& text) const { return text; }
  std::string operator()(const std::vector<int>& columns) const {
    std::string text;
    // With spaces, so that "100,191" is not taken for one number.
    for (const char c : io::format_column_list(columns))
      text += c == ',' ? ", " : std::string(1, c);
    return columns.empty() ? "none" : text;
  }
  std::string operator()(const std::vector<double>& values) const {
    return fmt::format("{:g}", fmt::join(values, ", "));
  }
};

std::string values_section(std::string_view title, const NamedValues& values) {
  std::string html = fmt::format("<section><h2>{}</h2><dl>", title);
  for (const auto& [name, value] : values) {
    append(html, "<div><dt>{}</dt><dd>{}</dd></div>", name, excerpt(std::visit(AsText{}, value)));
  }
  return html + "</dl></section>\n";
}

std::string tiles(const Report& report) {
  const auto& columns = report.templates.columns;
  const auto neural =
      std::ranges::count(report.recording.columns, io::Kind::neural, &io::Column::kind);
  const auto bad = neural - std::ssize(columns);
  const auto active =
      std::ranges::count_if(report.templates.state.counts, [](auto n) { return n > 0; });
  const std::int64_t spikes = report.activity.total();
  const double seconds = seconds_shown(report);
  std::vector<double> noise;
  std::ranges::copy_if(report.noise, std::back_inserter(noise),
                       [](float v) { return std::isfinite(v); });

  std::string html = "<div class='tiles'>";
  const auto tile = [&](std::string_view name, const std::string& value,
                        const std::string& remark) {
    append(html, "<div class='tile'>{}<b>{}</b>{}</div>", name, value, remark);
  };
  tile("Duration", readable_time(seconds),
       fmt::format("at {:g} kHz", report.recording.sample_rate / 1000));
  tile("Good channels", with_commas(std::ssize(columns)),
       bad == 0 ? "none bad" : with_commas(bad) + " bad");
  tile("Median noise",
       noise.empty() ? "none" : rounded(quantile(noise, 0.5)) + " " + amplitude_unit(report),
       fmt::format("from {} to {}", rounded(quantile(noise, 0)), rounded(quantile(noise, 1))));
  tile("Spikes", with_commas(spikes),
       rounded(spikes > 0 ? static_cast<double>(spikes) / seconds : 0) + " per second");
  tile(report.units == Units::sorted ? "Units with spikes" : "Channels with spikes",
       with_commas(active), "of " + with_commas(report.templates.state.units()));
  return html + "</div>\n";
}

std::string warnings_section(const std::vector<std::string>& warnings) {
  constexpr std::size_t most = 100;
  if (warnings.empty()) return "";
  std::string html = fmt::format("<section class='warnings'><h2>{}</h2><ul>",
                                 counted(std::ssize(warnings), "warning"));
  for (std::size_t i = 0; i < std::min(warnings.size(), most); ++i) {
    append(html, "<li>{}</li>", excerpt(warnings[i]));
  }
  return html + "</ul></section>\n";
}

std::string probe_section(const Report& report) {
  const std::string_view drift = report.units == Units::sorted
                                     ? "Each spike has the place and size of its unit's template."
                                     : "Bands that move over time show drift.";
  return fmt::format(
      "<section><h2>Across the probe</h2><p><b class='cross'>✕</b> marks a bad channel. {}</p>"
      "{}</section>\n",
      drift, probe_figure(report));
}

std::string waveform_section(const Report& report) {
  const std::string figures = waveform_figures(report);
  if (figures.empty()) return "";
  return fmt::format(
      "<section><h2>Mean waveforms</h2><p>The {} with the most spikes, up to {}. The band is ± one "
      "standard deviation; grey lines are the next largest channels.</p>"
      "<div class='waveforms'>{}</div></section>\n",
      report.units == Units::sorted ? "units" : "channels", most_waveforms, figures);
}

}  // namespace

void write_report(const std::filesystem::path& file, const Report& report) {
  const std::filesystem::path& binary = report.recording.file;
  const std::string name = excerpt((binary.parent_path().filename() / binary.filename()).string());
  std::string page = fmt::format(
      "<!DOCTYPE html>\n<html lang='en'><head><meta charset='utf-8'>"
      "<meta name='viewport' content='width=device-width, initial-scale=1'>"
      "<title>{0} · spikefront</title><style>{1}</style></head><body>\n"
      "<header><p><b>spikefront</b> {2} · {3}</p><h1>{0}</h1></header>\n",
      name, style, SPIKEFRONT_VERSION, report.record.command);
  page += tiles(report);
  page += warnings_section(report.record.warnings);
  page += probe_section(report);
  page += waveform_section(report);
  page += values_section("Settings", report.record.settings);
  page += values_section("Recording", report.record.input);
  write_text(file, page + "</body></html>\n");
}

}  // namespace spikefront::run
