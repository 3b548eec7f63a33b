#pragma once

// A message names an option by its identity, `"chunk_ms"_option`, and the caller reads the name
// that it knows: `--chunk-ms` in the program, `chunk_ms` in C++ and Python.

#include <fmt/format.h>

#include <functional>
#include <string>
#include <string_view>

#include "spikefront/core/error.hpp"

namespace spikefront {
namespace detail {

struct Option {
  std::string_view name;  ///< Python's keyword.

  std::string flag() const;
  /// By the innermost `OptionNaming` of this thread, or else the field in C++.
  std::string for_caller() const;
};

/// While it lives, the messages that this thread writes name options by `rule`.
class OptionNaming {
 public:
  using Rule = std::function<std::string(std::string_view flag, std::string_view field)>;

  explicit OptionNaming(const Rule& rule);
  explicit OptionNaming(Rule&&) = delete;
  OptionNaming(const OptionNaming&) = delete;
  OptionNaming& operator=(const OptionNaming&) = delete;
  ~OptionNaming();

 private:
  const Rule* outer_;
};

}  // namespace detail

constexpr detail::Option operator""_option(const char* name, std::size_t size) {
  return {{name, size}};
}

}  // namespace spikefront

template <>
struct fmt::formatter<spikefront::detail::Option> : fmt::formatter<fmt::string_view> {
  auto format(spikefront::detail::Option option, fmt::format_context& context) const {
    return fmt::formatter<fmt::string_view>::format(option.for_caller(), context);
  }
};
