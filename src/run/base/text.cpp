#include "run/base/text.hpp"

#include <fmt/ranges.h>

#include <array>
#include <cmath>

#include "io/base/text.hpp"

namespace spikefront::run {

std::string with_commas(std::int64_t number) {
  std::string text = std::to_string(number);
  const std::size_t sign = number < 0 ? 1 : 0;
  for (std::size_t end = text.size(); end > sign + 3; end -= 3) text.insert(end - 3, 1, ',');
  return text;
}

std::string counted(std::int64_t number, std::string_view noun) {
  return fmt::format("{} {}{}", with_commas(number), noun, number == 1 ? "" : "s");
}

std::string readable_time(double seconds) {
  if (seconds < 100) return fmt::format("{:.3g} s", seconds);
  const auto whole = std::llround(seconds);
  if (whole < 3600) return fmt::format("{} min {:02} s", whole / 60, whole % 60);
  return fmt::format("{} h {:02} min", whole / 3600, whole / 60 % 60);
}

std::string readable_size(double bytes) {
  if (bytes < 1024) return fmt::format("{:.0f} bytes", bytes);
  constexpr std::array units{"KiB", "MiB", "GiB", "TiB", "PiB"};
  std::size_t unit = 0;
  for (bytes /= 1024; bytes >= 1024 && unit + 1 < units.size(); ++unit) bytes /= 1024;
  return fmt::format("{:.1f} {}", bytes, units[unit]);
}

std::string brief_time(double seconds) {
  return seconds < 0.9995 ? fmt::format("{:.3g} ms", 1000 * seconds) : readable_time(seconds);
}

std::string percentage(double share) {
  if (share < 1e-4) return "under 0.01%";
  return fmt::format("{:.{}f}%", 100 * share, share < 0.01 ? 2 : share < 0.1 ? 1 : 0);
}

std::string listed(std::vector<std::string> items) {
  if (items.size() < 2) return items.empty() ? "" : items[0];
  const std::string last = items.back();
  items.pop_back();
  return fmt::format("{} and {}", fmt::join(items, ", "), last);
}

std::string columns_are(const std::vector<std::int32_t>& columns) {
  return io::internal::name_columns(columns) + (columns.size() == 1 ? " is" : " are");
}

std::string_view participle_of(io::Step step) {
  constexpr std::array words{"blanked",      "filtered", "phase-shifted",      "referenced",
                             "interpolated", "whitened", "corrected for drift"};
  return words.at(static_cast<std::size_t>(step));
}

}  // namespace spikefront::run
