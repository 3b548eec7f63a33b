#pragma once

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <charconv>
#include <cmath>
#include <filesystem>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "spikefront/core/error.hpp"

namespace spikefront::cli {

/// Throws for wrong usage, which ends the program with status 2.
using detail::require;

/// The numbers that a flag takes, and how to say so.
template <class T>
struct Allowed {
  T least;
  T most;
  const char* in_words;
};

inline constexpr double largest = std::numeric_limits<double>::max();
inline constexpr Allowed<double> any_number{-largest, largest, "a number"};
inline constexpr Allowed<double> not_negative{0, largest, "a number, 0 or more"};
inline constexpr Allowed<double> positive{std::numeric_limits<double>::min(), largest,
                                          "a number above 0"};

/// Stricter than CLI11, which takes "nan" for a number and "064" for 52.
template <class T>
std::optional<T> parse_number(std::string_view text, const Allowed<T>& allowed) {
  if (text.starts_with('+')) text.remove_prefix(1);
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  const bool is_number = error == std::errc{} && end == text.data() + text.size();
  if (is_number && value >= allowed.least && value <= allowed.most) return value;
  return std::nullopt;
}

/// Adds flags to a command, under one heading of its help.
class Flags {
 public:
  using Store = std::function<void(const std::string&)>;

  Flags(CLI::App& command, std::string heading) : command_(command), heading_(std::move(heading)) {}

  CLI::Option* text(const std::string& name, const std::string& placeholder, const Store& store,
                    const std::string& help) {
    const auto store_unless_empty = [=](const std::string& value) {
      require(!value.empty(), "{} is empty, but must be given as {}", name, placeholder);
      store(value);
    };
    return command_.add_option_function<std::string>(name, store_unless_empty, help)
        ->type_name(placeholder)
        ->group(heading_);
  }

  /// For a string or a path.
  template <class Target>
  CLI::Option* name(const std::string& name, const std::string& placeholder, Target& target,
                    const std::string& help) {
    return text(name, placeholder, [&target](const std::string& value) { target = value; }, help);
  }

  /// For any number of positional arguments.
  CLI::Option* paths(const std::string& name, std::vector<std::filesystem::path>& target,
                     const std::string& help) {
    const auto store = [name, &target](const std::vector<std::string>& values) {
      for (const std::string& value : values) {
        require(!value.empty(), "{} is empty, but must be given as PATH", name);
      }
      target.assign(values.begin(), values.end());
    };
    return command_.add_option_function<std::vector<std::string>>(name, store, help)
        ->type_name("PATH")
        ->group(heading_);
  }

  template <class Target, class T>
  CLI::Option* number(const std::string& name, const std::string& placeholder, Target& target,
                      Allowed<T> allowed, const std::string& help) {
    const auto store = [=, &target](const std::string& value) {
      const std::optional<T> parsed = parse_number(value, allowed);
      require(parsed.has_value(), "{} is '{}', but must be {}", name, value, allowed.in_words);
      const T number = *parsed;
      target = number;
    };
    return text(name, placeholder, store, help);
  }

  template <class T, class Target>
  CLI::Option* choice(const std::string& name, Target& target,
                      const std::vector<std::pair<std::string, T>>& choices,
                      const std::string& help) {
    std::string words;
    for (const auto& [word, meaning] : choices) words += (words.empty() ? "" : "|") + word;
    const auto store = [=, &target](const std::string& value) {
      const auto chosen = std::ranges::find(choices, value, &std::pair<std::string, T>::first);
      require(chosen != choices.end(), "{} is '{}', but must be {}", name, value, words);
      target = chosen->second;
    };
    return text(name, words, store, help);
  }

  CLI::Option* toggle(const std::string& name, bool& target, const std::string& help) {
    return command_.add_flag(name, target, help)->group(heading_);
  }

 private:
  CLI::App& command_;
  std::string heading_;
};

}  // namespace spikefront::cli
