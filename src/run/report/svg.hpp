#pragma once

// The little that the report's figures share: text, axes and colours.

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "support/median.hpp"

namespace spikefront::run {

template <class... Args>
void append(std::string& page, fmt::format_string<Args...> pattern, Args&&... args) {
  fmt::format_to(std::back_inserter(page), pattern, std::forward<Args>(args)...);
}

/// Any bytes as text in an element or an attribute.
std::string escaped(std::string_view text);

/// To three significant digits, with no exponent for everyday sizes.
std::string rounded(double value);

using detail::quantile;

/// Maps values from `low` to `high` onto pixels from `from` to `to`.
struct Scale {
  double low;
  double high;
  double from;
  double to;

  double operator()(double value) const { return from + share(value) * (to - from); }
  Scale spanning(double first, double last) const { return {first, last, from, to}; }
  double clamped(double value) const { return (*this)(std::max(low, std::min(value, high))); }
  double share(double value) const { return high > low ? (value - low) / (high - low) : 0.5; }
  /// About `count` round values, at least `least_step` apart.
  std::vector<double> ticks(int count, double least_step = 0) const;
};

/// The opening tag, with what a screen reader is to say.
std::string start_figure(double width, double height, std::string_view description);

/// Adds "x,y " to the points of a line.
void append_point(std::string& points, double x, double y);

void draw_label(std::string& svg, double x, double y, std::string_view text,
                std::string_view style = "middle");
void draw_x_axis(std::string& svg, const Scale& scale, double y, int ticks, std::string_view title);
void draw_y_axis(std::string& svg, const Scale& scale, double x, const std::vector<double>& ticks,
                 std::string_view title, double title_gap);
void draw_y_title(std::string& svg, double x, const Scale& scale, std::string_view title);
/// An x axis for a scale of powers of ten.
void draw_log_axis(std::string& svg, const Scale& scale, double y, std::string_view title);
void draw_frame(std::string& svg, const Scale& x, const Scale& y);
/// A frame with both its axes.
void draw_plot(std::string& svg, const Scale& x, const Scale& y, std::string_view x_title,
               std::string_view y_title);
/// A short line in `style`, and what it stands for.
void draw_key(std::string& svg, double x, double y, std::string_view style, std::string_view text);

struct Colour {
  double red;
  double green;
  double blue;
};

/// Colours at equal steps, from light to dark.
using Palette = std::span<const Colour>;

/// At `share` of the way along; the ends beyond them.
Colour mix(Palette palette, double share);
/// The same as "#rrggbb".
std::string colour_at(Palette palette, double share);

/// A strip of the palette under `scale`, with the values at its ends.
void draw_legend(std::string& svg, Palette palette, const Scale& scale, double y);
/// The same in one line of text, which ends where `scale` does.
void draw_inline_legend(std::string& svg, Palette palette, const Scale& scale, double y,
                        std::string_view before, std::string_view unit);

}  // namespace spikefront::run
