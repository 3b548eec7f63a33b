#pragma once

// The word for each enumerator, as flags, Python and `run.json` spell it.

#include <algorithm>
#include <optional>
#include <string_view>

#include "io/base/text.hpp"
#include "spikefront/run/detect.hpp"

namespace spikefront::run {

/// In the order of the enumerators.
struct Words {
  std::string_view list;
  int first = 0;  ///< The value of the first enumerator.
};

constexpr Words words_of(Polarity) { return {"negative|both|positive", -1}; }
constexpr Words words_of(Direction) { return {"falling|both|rising", -1}; }
constexpr Words words_of(Edges) { return {"repeat|skip"}; }
constexpr Words words_of(Reference) { return {"mean|median"}; }
constexpr Words words_of(ReferenceChoice) { return {"median|mean|none"}; }
constexpr Words words_of(Locate) { return {"centre|point"}; }
constexpr Words words_of(LocateChoice) { return {"point|centre|none"}; }
constexpr Words words_of(PhaseShift) { return {"auto|np1|np2|none"}; }
constexpr Words words_of(Method) { return {"threshold|matched"}; }
constexpr Words words_of(Preset) { return {"spikeinterface", 1}; }
constexpr Words words_of(io::Dtype) { return {"int16|uint16|int32|float32|float64"}; }

/// Empty for an enumerator that has none.
template <class Enum>
std::string_view word_for(Enum value) {
  const auto words = io::internal::split(words_of(value).list, "|");
  const auto index = static_cast<std::size_t>(static_cast<int>(value) - words_of(value).first);
  return index < words.size() ? words[index] : "";
}

template <class Enum>
std::optional<Enum> meaning_of(std::string_view word) {
  const auto words = io::internal::split(words_of(Enum{}).list, "|");
  const auto found = std::ranges::find(words, word);
  if (found == words.end()) return std::nullopt;
  return static_cast<Enum>(found - words.begin() + words_of(Enum{}).first);
}

}  // namespace spikefront::run
