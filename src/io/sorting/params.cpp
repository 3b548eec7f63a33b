#include <algorithm>
#include <cmath>
#include <spikefront/io/sorting.hpp>

#include "io/base/text.hpp"
#include "io/parse/literals.hpp"

namespace spikefront::io {

using namespace internal;

namespace {

/// Sorters are given the nominal rate, from which a calibrated one differs by far less than this.
constexpr double rate_tolerance = 1e-3;

std::optional<double> number_of(const PythonFile& params, const std::string& name,
                                std::vector<std::string>& warnings) {
  const auto variable = params.variables.find(name);
  if (variable == params.variables.end()) return std::nullopt;
  if (const auto& value = variable->second) {
    if (value->type == PythonValue::Type::number) return value->number;
    if (const auto number = parse_number(value->text)) return number;
  }
  warnings.push_back(fmt::format(
      "{} in the sorting's params.py is not a plain number, so it is not checked against the "
      "recording; write it as one",
      name));
  return std::nullopt;
}

/// Whether the sorter says that it read a file of the recording's name.
bool names_file(const PythonFile& params, const fs::path& file) {
  const auto variable = params.variables.find("dat_path");
  if (variable == params.variables.end() || !variable->second) return false;
  const PythonValue& value = *variable->second;
  const auto parts = split(value.items.empty() ? value.text : value.items[0].text, "/\\");
  return !parts.empty() && parts.back() == file.filename().native();
}

void compare(const PythonFile& params, const Recording& recording,
             std::vector<std::string>& warnings) {
  const auto rate = number_of(params, "sample_rate", warnings);
  if (rate && !(std::abs(*rate / recording.sample_rate - 1) <= rate_tolerance)) {
    warnings.push_back(fmt::format(
        "the sorting's params.py has a sample_rate of {} Hz, but the recording has {} Hz, so its "
        "spikes may be those of another recording; check --sorting and --rate",
        *rate, recording.sample_rate));
  }

  const auto columns = number_of(params, "n_channels_dat", warnings);
  if (!columns || *columns == recording.column_count()) return;
  // Sorters often work on a copy that has only the neural columns, or only the good ones.
  const auto is_count = [&](std::ptrdiff_t count) {
    return *columns == static_cast<double>(count);
  };
  const bool fits_copy =
      is_count(std::ranges::count(recording.columns, Kind::neural, &Column::kind)) ||
      is_count(std::ranges::count_if(recording.columns, &Column::is_good_neural));
  if (fits_copy && !names_file(params, recording.file)) return;
  warnings.push_back(fmt::format(
      "the sorting's params.py has {} columns (n_channels_dat), but the recording has {}, so its "
      "spikes may be those of another recording; check --sorting and --columns",
      *columns, recording.column_count()));
}

}  // namespace

Sorting read_sorting(const std::filesystem::path& folder, const Recording& recording) {
  Sorting sorting = read_sorting(folder, recording.samples);
  const auto file = find_file(folder / "params.py");
  if (!file) return sorting;
  try {
    compare(parse_python_literals(read_metadata_text(*file), *file), recording, sorting.warnings);
    sorting.files.push_back(*file);
  } catch (const FileError& damage) {
    sorting.warnings.push_back(
        fmt::format("the sorting is not checked against the recording: {}", damage.what()));
  }
  return sorting;
}

}  // namespace spikefront::io
