#include <algorithm>
#include <array>

#include "run/base/text.hpp"
#include "run/report/checks.hpp"
#include "run/report/figures.hpp"

namespace spikefront::run {
namespace {

constexpr double lane_height = 38;
constexpr double least_width = 2;

/// Intervals that would touch on the page become one mark, so there are only so many.
void draw_marks(std::string& svg, const Report& report, const std::vector<SampleRange>& intervals,
                const Scale& time, double y, std::string_view style) {
  const auto x = [&](std::int64_t sample) { return time(seconds_at(report, sample)); };
  for (auto next = intervals.begin(); next != intervals.end();) {
    const auto first = next;
    SampleRange mark = *next++;
    const auto right = [&] { return std::max(x(mark.stop), x(mark.start) + least_width); };
    for (; next != intervals.end() && x(next->start) <= right() + 1; ++next) {
      mark.stop = std::max(mark.stop, next->stop);
    }
    append(svg,
           "<rect class='{}' x='{:.1f}' y='{}' width='{:.1f}' height='16'><title>{} from {:.4f} to "
           "{:.4f} s</title></rect>",
           style, x(mark.start), y, right() - x(mark.start), with_commas(next - first),
           seconds_at(report, mark.start), seconds_at(report, mark.stop));
  }
}

std::string first_times(const Report& report, const std::vector<SampleRange>& intervals) {
  constexpr std::size_t most = 3;
  std::string text;
  for (std::size_t i = 0; i < std::min(intervals.size(), most); ++i) {
    append(text, "{}{:.3f}–{:.3f}", i == 0 ? "" : ", ", seconds_at(report, intervals[i].start),
           seconds_at(report, intervals[i].stop));
  }
  return text + " s" + (intervals.size() > most ? ", and so on" : "");
}

}  // namespace

std::string interval_figure(const Report& report) {
  constexpr std::array names{"Saturated", "Gaps", "Artefacts", "Excluded"};
  const std::vector<Fault> intervals = intervals_shown(report);
  if (intervals.empty()) return "";
  const Scale time = time_scale(report, timeline);
  std::string lanes;
  double top = 0;
  for (const bool blanked : {false, true}) {
    for (std::size_t cause = 0; cause < names.size(); ++cause) {
      std::vector<SampleRange> chosen;
      std::int64_t samples = 0;
      for (const Fault& interval : intervals) {
        if (static_cast<std::size_t>(interval.cause()) != cause || interval.blanked != blanked)
          continue;
        chosen.push_back(interval.samples);
        samples += interval.samples.size();
      }
      if (chosen.empty()) continue;
      draw_label(lanes, 0, top + 11, names[cause], "heading");
      draw_label(lanes, 76, top + 11,
                 fmt::format("{}, {} in all, {}", counted(std::ssize(chosen), "episode"),
                             brief_time(seconds_at(report, samples)),
                             blanked ? "blanked" : "<tspan class='alarm'>not blanked</tspan>"),
                 "start");
      draw_label(lanes, 76, top + 26, first_times(report, chosen), "start");
      draw_frame(lanes, time, {0, 1, top + 28, top});
      draw_marks(lanes, report, chosen, time, top + 6, blanked ? "blanked" : "alarm");
      top += lane_height;
    }
  }
  draw_x_axis(lanes, time, top - 10, 8, "Time (s)");
  return start_figure(figure_width, top + 28, "Blanked intervals") + lanes + "</svg>";
}

}  // namespace spikefront::run
