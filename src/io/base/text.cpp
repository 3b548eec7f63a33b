#include "io/base/text.hpp"

#include <utf8.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <spikefront/io/column.hpp>

namespace spikefront::io::internal {
namespace {

template <class T>
std::optional<T> parse(std::string_view text) {
  text = trim(text);
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

}  // namespace

std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n\f\v";
  const auto first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return "";
  return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::string lowercase(std::string_view text) {
  std::string result(text);
  for (char& c : result) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return result;
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> parts;
  for (std::size_t start = 0; start < text.size();) {
    const auto end = std::min(text.find_first_of(separators, start), text.size());
    const auto part = trim(text.substr(start, end - start));
    if (!part.empty()) parts.push_back(part);
    start = end + 1;
  }
  return parts;
}

std::string_view first_word(std::string_view text, std::string_view wanted,
                            std::string_view separators) {
  const std::string lower = lowercase(text);
  const auto choices = split(wanted, " ");
  const auto found = std::ranges::find_first_of(choices, split(lower, separators));
  return found == choices.end() ? "" : *found;
}

std::int64_t count_separators(std::string_view text, std::string_view separators) {
  std::array<bool, 256> separates{};
  for (const unsigned char c : separators) separates[c] = true;
  std::int64_t count = 0;
  unsigned char previous = 0;
  for (const unsigned char c : text) {
    if (separates[c] && (c != ' ' || previous != ' ')) ++count;
    previous = c;
  }
  return count;
}

bool is_utf8(std::string_view text) { return utf8::is_valid(text.begin(), text.end()); }

std::optional<double> parse_number(std::string_view text) {
  const auto value = parse<double>(text);
  return value && std::isfinite(*value) ? value : std::nullopt;
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
  return parse<std::int64_t>(text);
}

bool is_earlier_version(std::string_view text, const std::vector<std::int64_t>& other) {
  std::vector<std::int64_t> numbers;
  for (const std::string_view part : split(text, ".-")) {
    if (const auto number = parse_integer(part)) numbers.push_back(*number);
  }
  return !numbers.empty() && numbers < other;
}

std::optional<int> trailing_number(std::string_view name) {
  return parse<int>(name.substr(name.find_last_not_of(digits) + 1));
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 60;
  std::string result = "\"";
  for (const char c : text.substr(0, longest)) {
    result += static_cast<unsigned char>(c) < ' ' ? ' ' : c;
  }
  result += text.size() > longest ? "...\"" : "\"";
  return result;
}

std::string name_columns(const std::vector<int>& columns) {
  return (columns.size() == 1 ? "column " : "columns ") + format_column_list(columns);
}

}  // namespace spikefront::io::internal
