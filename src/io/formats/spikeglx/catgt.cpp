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

}  // namespace

void apply_catgt_history(const Meta& meta, Recording& recording) {
  constexpr int most_passes = 100;
  // Joining runs leaves only its own command line, which is under the key with no number.
  const std::string_view unnumbered = meta.text("catGTCmdline");
  const bool is_joined = meta.has("catNRuns") || has_option(unnumbered, "-supercat");
  std::vector<std::string_view> passes{is_joined ? "" : unnumbered};
  for (int pass = 0; pass < most_passes; ++pass) {
    passes.push_back(meta.text(fmt::format("catGTCmdline{}", pass)));
  }
  std::erase(passes, "");

  const bool is_shifted = std::ranges::any_of(passes, shifts);
  if (is_shifted) recording.steps.push_back(Step::delay);
  // CatGT references the AP band alone.
  if (!recording.lf_band && std::ranges::any_of(passes, references)) {
    recording.steps.push_back(Step::reference);
  }
  if (!is_shifted && !is_joined) return;
  for (Column& column : recording.columns) {
    if (column.kind == Kind::neural) column.delay = is_shifted ? std::optional(0.0) : std::nullopt;
  }
}

}  // namespace spikefront::io::internal
