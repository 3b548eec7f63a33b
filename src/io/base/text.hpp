#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Text helpers. None of them depends on the locale.
namespace spikefront::io::internal {

inline constexpr std::string_view digits = "0123456789";

std::string_view trim(std::string_view text);

/// Changes ASCII letters alone.
std::string lowercase(std::string_view text);

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

/// The parts between any of the separators, trimmed, without the empty ones.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);

inline constexpr std::string_view word_separators = " _-./,;:=()[]{}<>'";

/// The first of the `wanted` words, which blanks separate, that `text` has in any case; or "".
std::string_view first_word(std::string_view text, std::string_view wanted,
                            std::string_view separators = word_separators);

/// How many of these characters the text holds. Blanks in a row count as one.
std::int64_t count_separators(std::string_view text, std::string_view separators);

bool is_utf8(std::string_view text);

/// The whole text as a finite number.
std::optional<double> parse_number(std::string_view text);

std::optional<std::int64_t> parse_integer(std::string_view text);

/// Whether a text like "3.70.3" is a version, and comes before `other`.
bool is_earlier_version(std::string_view text, const std::vector<std::int64_t>& other);

/// The number that ends a name: 12 for "CH12".
std::optional<int> trailing_number(std::string_view name);

/// Text from a file, made fit for a message: in quotes, short, and with no control characters.
std::string excerpt(std::string_view text);

/// "column 3" or "columns 3,17,40-47".
std::string name_columns(const std::vector<int>& columns);

}  // namespace spikefront::io::internal
