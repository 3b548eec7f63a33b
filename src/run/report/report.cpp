#include "run/report/report.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <functional>

#include "io/base/text.hpp"
#include "run/base/files.hpp"
#include "run/base/text.hpp"
#include "run/report/checks.hpp"
#include "run/report/figures.hpp"
#include "run/report/svg.hpp"
#include "support/team.hpp"

namespace spikefront::run {
namespace {

constexpr std::string_view style = R"css(
:root { --ink: #1b2333; --soft: #5d687c; --line: #dfe3ec; --accent: #4c3494; --alarm: #d12f3f }
* { box-sizing: border-box }
body { margin: 0 auto; padding: 28px 24px; max-width: 1220px; background: #f5f6fa;
       color: var(--ink); font: 14px/1.45 Inter, system-ui, sans-serif }
header { padding: 16px 22px; border-left: 6px solid var(--tone); border-radius: 10px;
         background: color-mix(in srgb, var(--tone) 10%, #fff) }
header p { margin: 4px 0 0; font-size: 15px }
header .source { margin-top: 10px; color: var(--soft); font-size: 13px; overflow-wrap: anywhere }
header b { color: var(--ink) }
h1 { margin: 0; font-size: 24px; line-height: 1.25 }
h2 { margin: 0; font-size: 16px }
code { padding: 0 4px; border-radius: 4px; background: #1b233314; font-size: 92%; white-space: nowrap }
section, .tile { background: #fff; border: 1px solid var(--line); border-radius: 10px }
section { margin-top: 14px; padding: 16px 20px }
section > p { margin: 2px 0 12px; color: var(--soft); overflow-wrap: anywhere }
.tiles { display: grid; grid-template-columns: repeat(auto-fit, minmax(150px, 1fr)); gap: 14px;
         margin-top: 14px }
.tile { padding: 12px 14px; color: var(--soft); font-size: 13px }
.tile b { display: block; color: var(--ink); font-size: 23px; font-weight: 650 }
.tile::before { content: var(--sign); float: right; width: 18px; border-radius: 9px; color: #fff;
                background: var(--tone); font: 700 12px/18px sans-serif; text-align: center }
.is-unknown { --tone: #a7afbf; --sign: '–' }
.is-good { --tone: #22915b; --sign: '✓' }
.is-caution { --tone: #dc9410; --sign: '!' }
.is-alarm { --tone: var(--alarm); --sign: '✕' }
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
.leader { stroke: var(--soft); stroke-width: .6; fill: none }
svg circle { stroke: #fff; stroke-width: 1.2; pointer-events: none }
svg .good { fill: #bfe5cf }
svg .unused { fill: var(--line) }
svg .dead, b.dead { fill: var(--ink); color: var(--ink) }
svg .noisy, svg .alarm, b.noisy { fill: var(--alarm); color: var(--alarm) }
svg .popping, svg .unsteady, b.popping, b.unsteady { fill: #e07b10; color: #e07b10 }
svg .flat, svg .stuck, b.flat, b.stuck { fill: #2673c4; color: #2673c4 }
svg .bad, b.bad { fill: #7d879b; color: #7d879b }
.blanked { fill: var(--accent) }
.dots { stroke-linecap: round }
.drift, .line, .trace, .before, .after { fill: none; stroke-width: 1.6; stroke-linejoin: round }
.drift { stroke: #f0701a; opacity: .9 }
.join, .unmatched { fill: none; stroke: #2673c4; stroke-width: 1.2; stroke-dasharray: 5 4 }
.unmatched { stroke: var(--alarm); stroke-width: 2; stroke-dasharray: none }
.trace { stroke: var(--ink); stroke-width: .7 }
.before { stroke: #9aa3b5 }
.after { stroke: var(--accent) }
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

std::string as_text(const RunRecord& value) {
  if (value.empty()) return "none";
  if (value.is_boolean()) return value ? "yes" : "no";
  if (value.is_number_integer()) return with_commas(value);
  if (value.is_number()) return fmt::format("{:.10g}", value.get<double>());
  if (value.is_string()) return value;
  if (value.is_array() && std::ranges::all_of(value, &RunRecord::is_number_integer)) {
    // With spaces, so that "100,191" is not taken for one number.
    const std::string list = io::format_column_list(value);
    return fmt::to_string(fmt::join(io::internal::split(list, ","), ", "));
  }
  std::vector<std::string> items;
  std::ranges::transform(value, std::back_inserter(items), as_text);
  return fmt::to_string(fmt::join(items, ", "));
}

std::string values_section(std::string_view title, const RunRecord& values) {
  std::string html = fmt::format("<section><h2>{}</h2><dl>", title);
  for (const auto& [name, value] : values.items()) {
    append(html, "<div><dt>{}</dt><dd>{}</dd></div>", excerpt(name), excerpt(as_text(value)));
  }
  return html + "</dl></section>\n";
}

std::string_view style_of(Grade grade) {
  if (grade >= Grade::uncleaned) return "is-alarm";
  if (grade == Grade::caution) return "is-caution";
  return grade == Grade::unknown ? "is-unknown" : "is-good";
}

/// The answer, and the checks that it rests on.
std::string summary(const Report& report, const std::string& name) {
  const std::vector<Check> checks = check_recording(report);
  const Answer answer = answer_from(checks);
  std::string html = fmt::format(
      "<header class='{}'><h1>{}</h1><p>{}</p><p class='source'><b>{}</b> · {} at {:g} kHz · "
      "spikefront {} {}</p></header>\n<div class='tiles'>",
      style_of(answer.grade), answer.headline, answer.advice, name,
      readable_time(seconds_shown(report)), report.recording.sample_rate / 1000, SPIKEFRONT_VERSION,
      report.record["command"].get<std::string>());
  for (const Check& check : checks) {
    append(html, "<div class='tile {}'>{}<b>{}</b>{}</div>", style_of(check.grade), check.name,
           check.value, check.remark);
  }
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

void add_section(std::string& page, std::string_view title, std::string_view caption,
                 std::string_view figure) {
  if (figure.empty()) return;
  append(page, "<section><h2>{}</h2><p>{}</p>", title, caption);
  page.append(figure).append("</section>\n");
}

std::string describe_missing_drift(const Report& report) {
  const auto is_none = [](const auto& shank) { return shank.second.empty(); };
  const auto first = std::ranges::find_if(report.motion, is_none);
  if (first == report.motion.end()) return "";
  const bool is_all = std::ranges::all_of(report.motion, is_none);
  return fmt::format(" There is no estimate of drift{}: {}.",
                     is_all ? "" : fmt::format(" on shank {}", first->first),
                     excerpt(first->second.why_none));
}

std::string probe_caption(const Report& report) {
  const std::vector<ChannelState>& labels = report.quality.states;
  std::string text;
  for (const ChannelState label : faulty_states) {
    const std::vector<int> columns = columns_with(labels, label);
    if (columns.empty()) continue;
    const bool is_used = std::ranges::binary_search(report.templates.columns, columns[0]);
    append(text, "<b class='{0}'>● {0}</b> {1} ({2}). ", to_string(label),
           excerpt(as_text(columns)), is_used ? "still in this result" : "left out");
  }
  if (!report.templates.are_channels)
    return text + "Each spike has the place and size of its unit's template.";
  return text +
         (report.activity.is_located() ? "Each spike is drawn at its own depth."
                                       : "Each spike is drawn in the row of its channel.") +
         describe_missing_drift(report);
}

struct Figures {
  TraceFigures traces;
  std::string probe;
  std::string drift;
  std::string waveforms;
};

Figures draw_figures(Context<Host>& context, const Report& report) {
  Figures figures;
  const std::array<std::function<void()>, 4> drawings{
      [&] { figures.traces = trace_figures(report); },
      [&] { figures.probe = probe_figure(report); }, [&] { figures.drift = drift_figure(report); },
      [&] { figures.waveforms = waveform_figures(report); }};
  constexpr std::int64_t drawing_cost = 16 << 20;
  detail::Team(context, std::ssize(drawings), drawing_cost).for_each([&](std::int64_t index, int) {
    drawings[index]();
  });
  return figures;
}

void add_trace_sections(std::string& page, const Report& report, const TraceFigures& figures) {
  if (figures.moment.empty()) return;
  const bool is_thinned = report.excerpts.rows.size() < report.activity.sites().all.size();
  add_section(page, "Before and after cleaning",
              fmt::format("{}. What all show at once is common noise, which should be gone on the "
                          "right. Triangles mark "
                          "channels that are not good.",
                          is_thinned ? "An even share of the channels, each less its offset"
                                     : "Every channel, less its offset"),
              figures.moment);
  add_section(
      page, "Noise",
      "A narrow peak in the spectrum is interference, such as the mains at 50 or 60 Hz. Both "
      "figures come from short excerpts, so a brief artefact may be missed.",
      figures.noise);
}

/// As `run.json` has it, which names a probe only if one was given.
RunRecord described_input(const Report& report) {
  RunRecord input = report.record["input"];
  const auto is_placed = [](const io::Column& column) { return column.position.has_value(); };
  if (input["probe"].is_null() && std::ranges::any_of(report.recording.columns, is_placed)) {
    input["probe"] = "from the metadata";
  }
  return input;
}

}  // namespace

void write_report(Context<Host>& context, const std::filesystem::path& file, const Report& report) {
  const std::filesystem::path& binary = report.recording.file;
  const std::string name = excerpt((binary.parent_path().filename() / binary.filename()).string());
  std::string page = fmt::format(
      "<!DOCTYPE html>\n<html lang='en'><head><meta charset='utf-8'>"
      "<meta name='viewport' content='width=device-width, initial-scale=1'>"
      "<title>{} · spikefront</title><style>{}</style></head><body>\n",
      name, style);
  page.reserve(std::size_t{1} << 21);
  const Figures figures = draw_figures(context, report);
  page += summary(report, name);
  page += warnings_section(report.warnings);
  add_section(page, "Across the probe", probe_caption(report), figures.probe);
  add_section(page, "Blanked intervals",
              "These are zero in the cleaned traces, and yield no spikes.",
              interval_figure(report));
  add_section(
      page, "Mains hum",
      "This is what the filter leaves of it. It is subtracted at the phase and the size that "
      "it has in each tenth of a second.",
      hum_figure(report));
  add_section(page, "Drift",
              "Each band of dots is a neuron. The lines are the estimate: where it is right, the "
              "bands follow them.",
              figures.drift);
  add_trace_sections(page, report, figures.traces);
  add_section(
      page, "Mean waveforms",
      fmt::format("The {} with the most spikes, up to {}. The band is ± one standard deviation; "
                  "grey lines are the next largest channels.",
                  !report.templates.are_channels ? "units" : "channels", most_waveforms),
      figures.waveforms);
  page += values_section("Settings", report.record["settings"]);
  page += values_section("Recording", described_input(report));
  page += "</body></html>\n";
  write_text(file, page);
}

}  // namespace spikefront::run
