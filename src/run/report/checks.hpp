#pragma once

// Whether a recording is good, in words.

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "run/report/report.hpp"

namespace spikefront::run {

/// From best to worst.
enum class Grade : std::uint8_t {
  unknown,  ///< It was not looked at.
  good,
  cleaned,    ///< There was a fault, and the result is free of it.
  caution,    ///< The user should know of it.
  uncleaned,  ///< The result has a fault that the default cleaning removes.
  poor,       ///< No cleaning makes up for it.
  misread,    ///< The run has looked for the wrong thing.
};

/// One aspect of a recording. None of its texts comes from the user unescaped.
struct Check {
  std::string_view name;
  Grade grade;
  std::string value;
  std::string remark;
  std::string finding{};    ///< Its part of the answer, unless the grade is good.
  std::string advice{};     ///< A sentence, if there is something that would help.
  bool is_notable = false;  ///< Then the headline names it, although it is cleaned.
};

struct Answer {
  Grade grade;
  std::string headline;
  std::string advice;
};

/// Those that apply.
std::vector<Check> check_recording(const Report& report);
/// Whether there are more than noise would give, and of the polarity that was looked for.
Check check_spikes(const Report& report);
Check check_units(const UnitSummaries& units);
Answer answer_from(const std::vector<Check>& checks);

std::vector<int> columns_with(const std::vector<ChannelState>& labels, ChannelState wanted);

/// Why a channel may be left out. The last is no finding, since it was known before the run.
inline constexpr std::array faulty_states{
    ChannelState::dead,     ChannelState::noisy, ChannelState::stuck, ChannelState::popping,
    ChannelState::unsteady, ChannelState::flat,  ChannelState::bad};

/// The parts of the intervals that lie in the report's range, by their start.
std::vector<Fault> intervals_shown(const Report& report);

}  // namespace spikefront::run
