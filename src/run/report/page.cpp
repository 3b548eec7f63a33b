#include "run/report/page.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "io/base/text.hpp"
#include "run/base/files.hpp"
#include "run/base/text.hpp"
#include "run/report/svg.hpp"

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
.units { display: grid; grid-template-columns: repeat(auto-fill, minmax(270px, 1fr)); gap: 12px }
.units figure { padding: 6px 8px; border: 1px solid var(--line); border-top: 3px solid var(--tone);
                border-radius: 6px }
.units svg text { font-size: 19px }
.units .mean { stroke-width: 3.4 }
.units .other, .units .axis { stroke-width: 1.6 }
.units .bars { fill: none; stroke: var(--accent); stroke-width: 2.6; stroke-linecap: square }
.units .threshold { stroke: var(--alarm); stroke-width: 1.6; stroke-dasharray: 6 6 }
dl { columns: 3 300px; column-gap: 36px; margin: 8px 0 0; font-size: 13px }
dl div { display: flex; justify-content: space-between; gap: 18px; padding: 3px 0;
         border-bottom: 1px solid #eef0f5; break-inside: avoid }
dt { color: var(--soft) }
dd { margin: 0; text-align: right; overflow-wrap: anywhere }
)css";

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

/// As `run.json` has it, which names a probe only if one was given.
RunRecord described_input(const io::Recording& recording, const RunRecord& record) {
  RunRecord input = record["input"];
  const auto is_placed = [](const io::Column& column) { return column.position.has_value(); };
  if (input["probe"].is_null() && std::ranges::any_of(recording.columns, is_placed)) {
    input["probe"] = "from the metadata";
  }
  return input;
}

}  // namespace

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

Page::Page(const io::Recording& recording, const RunRecord& record, const Answer& answer,
           const std::vector<Check>& checks, const std::vector<std::string>& warnings)
    : recording_(recording), record_(record) {
  const std::filesystem::path& binary = recording.file;
  const std::string name = excerpt((binary.parent_path().filename() / binary.filename()).string());
  html_.reserve(std::size_t{1} << 21);
  append(html_,
         "<!DOCTYPE html>\n<html lang='en'><head><meta charset='utf-8'>"
         "<meta name='viewport' content='width=device-width, initial-scale=1'>"
         "<title>{} · spikefront</title><style>{}</style></head><body>\n",
         name, style);
  append(html_,
         "<header class='{}'><h1>{}</h1><p>{}</p><p class='source'><b>{}</b> · {} at {:g} kHz · "
         "spikefront {} {}</p></header>\n<div class='tiles'>",
         style_of(answer.grade), answer.headline, answer.advice, name,
         readable_time(record["counts"]["samples"].get<double>() / recording.sample_rate),
         recording.sample_rate / 1000, SPIKEFRONT_VERSION, record["command"].get<std::string>());
  for (const Check& check : checks) {
    append(html_, "<div class='tile {}'>{}<b>{}</b>{}</div>", style_of(check.grade), check.name,
           check.value, check.remark);
  }
  html_ += "</div>\n" + warnings_section(warnings);
}

void Page::add_section(std::string_view title, std::string_view caption, std::string_view figure) {
  if (figure.empty()) return;
  append(html_, "<section><h2>{}</h2><p>{}</p>", title, caption);
  html_.append(figure).append("</section>\n");
}

void Page::write(const std::filesystem::path& file) {
  html_ += values_section("Settings", record_["settings"]);
  html_ += values_section("Recording", described_input(recording_, record_));
  html_ += "</body></html>\n";
  write_text(file, html_);
}

}  // namespace spikefront::run
