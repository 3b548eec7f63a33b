#include "support/option_name.hpp"

#include <algorithm>
#include <utility>

namespace spikefront::detail {
namespace {

thread_local const OptionNaming::Rule* current_rule = nullptr;

}  // namespace

std::string Option::flag() const {
  std::string flag = "--" + std::string(name);
  std::ranges::replace(flag, '_', '-');
  return flag;
}

std::string Option::for_caller() const {
  const std::string_view field = name == "rate"     ? "sample_rate"
                                 : name == "output" ? "folder"
                                                    : name;
  return current_rule && *current_rule ? (*current_rule)(flag(), field) : text("`{}`", field);
}

OptionNaming::OptionNaming(const Rule& rule) : outer_(std::exchange(current_rule, &rule)) {}

OptionNaming::~OptionNaming() { current_rule = outer_; }

}  // namespace spikefront::detail
