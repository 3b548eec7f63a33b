#include "run/report/svg.hpp"

#include <utf8.h>

#include <algorithm>
#include <cmath>

#include "run/base/text.hpp"

namespace spikefront::run {
namespace {

std::string tick_text(double value) {
  return fmt::format("{}{:.10g}", value < 0 ? "−" : "", std::abs(value));
}

void draw_strip(std::string& svg, Palette palette, double left, double right, double y) {
  constexpr int steps = 24;
  const double width = (right - left) / steps;
  for (int i = 0; i < steps; ++i) {
    append(svg, "<rect x='{:.1f}' y='{:.1f}' width='{:.1f}' height='7' fill='{}'/>",
           left + i * width, y, width + 0.5, colour_at(palette, i / (steps - 1.0)));
  }
}

}  // namespace

std::string escaped(std::string_view text) {
  std::string valid;
  utf8::replace_invalid(text.begin(), text.end(), std::back_inserter(valid));
  std::string result;
  for (const char byte : valid) {
    if (static_cast<unsigned char>(byte) < ' ') {
      result += "�";
    } else if (byte == '<' || byte == '>' || byte == '&' || byte == '"' || byte == '\'') {
      append(result, "&#{};", int{byte});
    } else {
      result += byte;
    }
  }
  return result;
}

std::string rounded(double value) {
  const bool whole = std::abs(value) >= 100 && std::abs(value) < 1e7;
  return whole ? fmt::format("{:.0f}", value) : fmt::format("{:.3g}", value);
}

std::vector<double> Scale::ticks(int count, double least_step) const {
  if (!std::isfinite(high - low) || high <= low) return {};
  const double rough = std::max((high - low) / count, least_step);
  const double decade = std::pow(10, std::floor(std::log10(rough)));
  const double size = rough / decade;
  const double step = decade * (size < 1.5 ? 1 : size < 3.5 ? 2 : size < 7.5 ? 5 : 10);
  std::vector<double> values;
  for (int i = 0; i <= 2 * count; ++i) {
    const double value = (std::ceil(low / step - 1e-9) + i) * step;
    if (value <= high + 1e-9 * step) values.push_back(value);
  }
  return values;
}

std::string start_figure(double width, double height, std::string_view description) {
  return fmt::format("<svg viewBox='0 0 {} {}' role='img' aria-label='{}'>", width, height,
                     description);
}

void append_point(std::string& points, double x, double y) {
  // In whole tenths, since a page has some ten thousand points and integers print much faster.
  for (const auto& [value, separator] : {std::pair(x, ','), std::pair(y, ' ')}) {
    const int tenths = value > 0 ? static_cast<int>(std::lround(10 * std::min(value, 1e6))) : 0;
    points += fmt::format_int(tenths / 10).c_str();
    points += {'.', static_cast<char>('0' + tenths % 10), separator};
  }
}

void draw_label(std::string& svg, double x, double y, std::string_view text,
                std::string_view style) {
  append(svg, "<text x='{:.1f}' y='{:.1f}' class='{}'>{}</text>", x, y, style, text);
}

void draw_x_axis(std::string& svg, const Scale& scale, double y, int ticks,
                 std::string_view title) {
  append(svg, "<path class='axis' d='M{:.1f} {:.1f}H{:.1f}'/>", scale.from, y, scale.to);
  for (const double value : scale.ticks(ticks)) {
    append(svg, "<path class='axis' d='M{:.1f} {:.1f}v4'/>", scale(value), y);
    draw_label(svg, scale(value), y + 16, tick_text(value));
  }
  draw_label(svg, (scale.from + scale.to) / 2, y + 32, title);
}

void draw_y_axis(std::string& svg, const Scale& scale, double x, const std::vector<double>& ticks,
                 std::string_view title, double title_gap) {
  append(svg, "<path class='axis' d='M{:.1f} {:.1f}V{:.1f}'/>", x, scale.from, scale.to);
  for (const double value : ticks) {
    append(svg, "<path class='axis' d='M{:.1f} {:.1f}h-4'/>", x, scale(value));
    draw_label(svg, x - 7, scale(value) + 4, tick_text(value), "end");
  }
  draw_y_title(svg, x - title_gap, scale, title);
}

void draw_y_title(std::string& svg, double x, const Scale& scale, std::string_view title) {
  append(svg, "<text class='middle' transform='translate({:.1f} {:.1f}) rotate(-90)'>{}</text>", x,
         (scale.from + scale.to) / 2, title);
}

void draw_log_axis(std::string& svg, const Scale& scale, double y, std::string_view title) {
  draw_x_axis(svg, {0, 0, scale.from, scale.to}, y, 1, title);
  for (auto power = static_cast<int>(std::floor(scale.low)); power <= scale.high; ++power) {
    for (int digit = 1; digit < 10; ++digit) {
      const double place = power + std::log10(digit);
      if (place < scale.low || place > scale.high) continue;
      const bool is_labelled = digit == 1 || digit == 3;
      append(svg, "<path class='axis' d='M{:.1f} {:.1f}v{}'/>", scale(place), y,
             is_labelled ? 4 : 2);
      if (is_labelled)
        draw_label(svg, scale(place), y + 16, tick_text(digit * std::pow(10, power)));
    }
  }
}

void draw_frame(std::string& svg, const Scale& x, const Scale& y) {
  append(svg, "<rect class='plot' x='{}' y='{}' width='{}' height='{}'/>", x.from, y.to,
         x.to - x.from, y.from - y.to);
}

void draw_plot(std::string& svg, const Scale& x, const Scale& y, std::string_view x_title,
               std::string_view y_title) {
  draw_frame(svg, x, y);
  draw_x_axis(svg, x, y.from, 6, x_title);
  draw_y_axis(svg, y, x.from, y.ticks(5), y_title, 46);
}

void draw_key(std::string& svg, double x, double y, std::string_view style, std::string_view text) {
  append(svg, "<path class='{}' d='M{:.1f} {:.1f}h18'/>", style, x, y - 4);
  draw_label(svg, x + 24, y, text, "start");
}

Colour mix(Palette palette, double share) {
  const double bounded = share > 0 ? std::min(share, 1.0) : 0;
  const double place = bounded * static_cast<double>(palette.size() - 1);
  const std::size_t lower = std::min(static_cast<std::size_t>(place), palette.size() - 2);
  const auto between = [&](double Colour::* part) {
    return std::lerp(palette[lower].*part, palette[lower + 1].*part,
                     place - static_cast<double>(lower));
  };
  return {between(&Colour::red), between(&Colour::green), between(&Colour::blue)};
}

std::string colour_at(Palette palette, double share) {
  const auto [red, green, blue] = mix(palette, share);
  return fmt::format("#{:02x}{:02x}{:02x}", std::lround(red), std::lround(green),
                     std::lround(blue));
}

void draw_legend(std::string& svg, Palette palette, const Scale& scale, double y) {
  draw_strip(svg, palette, scale.from, scale.to, y);
  draw_label(svg, scale.from, y + 20, rounded(scale.low), "start");
  draw_label(svg, scale.to, y + 20, rounded(scale.high), "end");
}

void draw_inline_legend(std::string& svg, Palette palette, const Scale& scale, double y,
                        std::string_view before, std::string_view unit) {
  const std::string end = fmt::format("{} {}", rounded(scale.high), unit);
  const double right = scale.to - 6 * static_cast<double>(end.size());
  draw_label(svg, scale.from - 5, y,
             fmt::format("{} {}{}", before, scale.low < 0 ? "−" : "", rounded(std::abs(scale.low))),
             "end");
  draw_strip(svg, palette, scale.from, right - 5, y - 7);
  draw_label(svg, right, y, end, "start");
}

}  // namespace spikefront::run
