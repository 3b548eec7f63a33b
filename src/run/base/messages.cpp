#include "run/base/messages.hpp"

#include <algorithm>
#include <array>

namespace spikefront::run {
namespace {

/// The flags whose field is not simply the flag with underscores.
constexpr std::array<std::array<std::string_view, 2>, 2> other_fields{
    {{"--rate", "sample_rate"}, {"--output", "folder"}}};

std::string field_of(std::string_view flag) {
  for (const auto& [known, field] : other_fields) {
    if (flag == known) return std::string(field);
  }
  std::string field(flag.substr(2));
  std::ranges::replace(field, '-', '_');
  return field;
}

/// The length of the flag at `start`, or 0. A flag is a word of its own, which no part of a path
/// is.
std::size_t flag_length(std::string_view message, std::size_t start) {
  if (start > 0 && message[start - 1] != ' ' && message[start - 1] != '(') return 0;
  const std::string_view word = message.substr(start, message.find_first_of(" \n", start) - start);
  const std::string_view flag = word.substr(0, word.find_last_not_of(",.:;)") + 1);
  const bool is_name = flag.find_first_not_of("abcdefghijklmnopqrstuvwxyz-") == flag.npos;
  return is_name && flag.size() > 2 && flag[2] != '-' ? flag.size() : 0;
}

}  // namespace

std::string reworded(std::string_view message, const Observer& observer) {
  std::string result;
  std::size_t done = 0;
  for (auto start = message.find("--"); start != message.npos;
       start = message.find("--", std::max(done, start + 2))) {
    const std::string_view flag = message.substr(start, flag_length(message, start));
    if (flag.empty()) continue;
    const std::string field = field_of(flag);
    result += message.substr(done, start - done);
    result += observer.option_name ? observer.option_name(flag, field) : '`' + field + '`';
    done = start + flag.size();
  }
  return result += message.substr(done);
}

}  // namespace spikefront::run
