#include "run/plan/steps.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>

namespace spikefront::run {
namespace {

struct Applied {
  io::Step step;
  std::string_view participle;
};

constexpr auto chain = std::to_array<Applied>({{io::Step::filter, "filtered"},
                                               {io::Step::delay, "phase-shifted"},
                                               {io::Step::reference, "referenced"},
                                               {io::Step::interpolate, "interpolated"},
                                               {io::Step::whiten, "whitened"}});

/// The last such step, or nothing.
std::string_view applied_after(const io::Recording& recording, io::Step step) {
  std::string_view found;
  for (const auto& [later, participle] : chain) {
    if (later > step && recording.has_applied(later)) found = participle;
  }
  return found;
}

}  // namespace

bool is_too_late(const io::Recording& recording, io::Step step) {
  return !applied_after(recording, step).empty();
}

void refuse_if_too_late(const io::Recording& recording, io::Step step, std::string_view flag) {
  require(!is_too_late(recording, step),
          "{} comes too late, because the recording is {} already: give the original", flag,
          applied_after(recording, step));
}

void warn_of_skipping(const io::Recording& recording, io::Step step, std::string_view what,
                      const Warner& warn) {
  warn(fmt::format("{} is skipped, because the recording is {} already: start from the original",
                   what, applied_after(recording, step)));
}

}  // namespace spikefront::run
