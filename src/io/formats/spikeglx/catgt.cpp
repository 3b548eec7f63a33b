#include <algorithm>

#include "io/base/text.hpp"
#include "io/formats/spikeglx/meta.hpp"

namespace spikefront::io::internal {
namespace {

/// Whether a command line like "<CatGT -ap -loccar=2,8>" has one of the options.
bool has_option(std::string_view command, std::string_view options) {
  return !first_word(command, options, " \t<>='\"").empty();
}

/// The shift is the default since CatGT 2.2. The metadata states no version, so an earlier one is
/// known only by the options that 2.2 retired.
bool shifts(std::string_view command) {
  return has_option(command, "-tshift") ||
         !has_option(command, "-no_tshift -aphipass -aplopass -lfhipass -lflopass");
}

bool references(std::string_view command) {
  return has_option(command, "-gblcar -gbldmx -loccar -loccar_um");
}

/// For -apfilter=TYPE,ORDER,LOW,HIGH. A biquad, or a lower edge, leaves the field potential in.
bool filters(std::string_view command) {
  constexpr double lowest_edge = 100;
  const auto words = split(command, " \t<>=,'\"");
  const auto option = std::ranges::find(words, "-apfilter");
  return words.end() - option > 3 && option[1] == "butter" &&
         parse_number(option[3]) >= lowest_edge;
}

}  // namespace

int apply_catgt_history(const Meta& meta, Recording& recording) {
  // Joining runs leaves only its own command line.
  std::vector<std::string_view> passes = meta.texts("catGTCmdline", "");
  std::erase(passes, "");
  const auto joins = [](std::string_view command) { return has_option(command, "-supercat"); };
  const bool is_joined = std::erase_if(passes, joins) > 0 || meta.has("catNRuns");

  if (!recording.lf_band && std::ranges::any_of(passes, filters))
    recording.steps.push_back(Step::filter);

  const bool is_shifted = std::ranges::any_of(passes, shifts);
  if (is_shifted) recording.steps.push_back(Step::delay);
  // CatGT references the AP band alone.
  if (!recording.lf_band && std::ranges::any_of(passes, references)) {
    recording.steps.push_back(Step::reference);
  }
  for (Column& column : recording.columns) {
    if (column.kind != Kind::neural || (!is_shifted && !is_joined)) continue;
    column.delay = is_shifted ? std::optional(0.0) : std::nullopt;
  }
  return std::max(static_cast<int>(passes.size()), int{is_joined});
}

}  // namespace spikefront::io::internal
