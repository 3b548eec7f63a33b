#include "io/parse/header.hpp"

#include <algorithm>

#include "io/base/text.hpp"

namespace spikefront::io::internal {
namespace {

/// In lower case, with a blank wherever a small letter met a capital.
std::string spaced(std::string_view name) {
  std::string text;
  for (const char c : name) {
    if (c >= 'A' && c <= 'Z' && !text.empty() && text.back() >= 'a') text += ' ';
    text += c;
  }
  return lowercase(text);
}

}  // namespace

Header::Header(const Row& row) : line(row.line) {
  for (const std::string& field : row.fields) {
    // With blanks for a delimiter, "x (um)" has come apart.
    if (names.empty() || field.find_first_of("([") != 0) names.emplace_back();
    names.back() += field;
  }
}

std::vector<NamedColumn> Header::find(std::string_view wanted,
                                      bool (*is_qualifier)(std::string_view)) const {
  constexpr std::size_t shortest_stem = 4;  // A shorter word begins too many others.
  std::vector<NamedColumn> holding;
  for (const std::string_view key : split(wanted, " ")) {
    for (std::size_t field = 0; field < names.size(); ++field) {
      const std::string name = spaced(names[field]);
      for (const std::string_view word : split(name, word_separators)) {
        if (!word.starts_with(key)) continue;
        if (word != key && key.size() < shortest_stem && !is_qualifier(word.substr(key.size())))
          continue;
        const std::size_t at = word.data() - name.data();
        NamedColumn column{field, name.substr(0, at), name.substr(at + key.size())};
        const std::string rest = column.before + column.after;
        column.is_exact = std::ranges::all_of(split(rest, word_separators), is_qualifier);
        if (column.is_exact) return {column};
        if (std::ranges::count(holding, field, &NamedColumn::field) == 0) holding.push_back(column);
      }
    }
  }
  return holding;
}

std::optional<NamedColumn> Header::only(const std::vector<NamedColumn>& found,
                                        std::string_view name, const fs::path& file) const {
  if (found.size() < 2) return found.empty() ? std::nullopt : std::optional(found[0]);
  fail(file, "line {0}: both {1} and {2} could be the {3}; name the right one just {3}", line,
       excerpt(names[found[0].field]), excerpt(names[found[1].field]), name);
}

}  // namespace spikefront::io::internal
