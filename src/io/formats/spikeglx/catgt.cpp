#include <algorithm>

#include "io/base/text.hpp"
#include "io/formats/spikeglx/meta.hpp"

namespace spikefront::io::internal {
namespace {

/// The first of the `wanted` options on a command line like "<CatGT -ap -loccar=2,8>", or "".
std::string_view first_option(std::string_view command,
                              std::initializer_list<std::string_view> wanted) {
  const std::string text = lowercase(command);
  const auto words = split(text, " \t<>='\"");
  const auto found = std::ranges::find_first_of(wanted, words);
  return found == wanted.end() ? "" : *found;
}

/// The shift is the default since CatGT 2.2. The metadata states no version, so an earlier one is
/// known only by the options that 2.2 retired.
bool shifts(std::string_view command) {
  if (!first_option(command, {"-tshift"}).empty()) return true;
  return first_option(command, {"-no_tshift", "-aphipass", "-aplopass", "-lfhipass", "-lflopass"})
      .empty();
}

}  // namespace

void apply_catgt_history(const Meta& meta, Recording& recording) {
  constexpr int most_passes = 100;
  // Joining runs leaves only its own command line, which is under the key with no number.
  const std::string_view unnumbered = meta.text("catGTCmdline");
  const bool is_joined = meta.has("catNRuns") || !first_option(unnumbered, {"-supercat"}).empty();
  std::vector<std::string_view> passes{is_joined ? "" : unnumbered};
  for (int pass = 0; pass < most_passes; ++pass) {
    passes.push_back(meta.text(fmt::format("catGTCmdline{}", pass)));
  }
  std::erase(passes, "");

  for (const std::string_view command : passes) {
    const auto option = first_option(command, {"-gblcar", "-gbldmx", "-loccar", "-loccar_um"});
    // CatGT references the AP band alone.
    if (!option.empty() && !recording.lf_band) {
      recording.referenced_by = fmt::format("CatGT {}", option);
    }
  }
  const bool is_shifted = std::ranges::any_of(passes, shifts);
  if (!is_shifted && !is_joined) return;
  for (Column& column : recording.columns) {
    if (column.kind == Kind::neural) column.delay = is_shifted ? std::optional(0.0) : std::nullopt;
  }
}

}  // namespace spikefront::io::internal
