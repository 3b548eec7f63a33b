#include "run/base/result_files.hpp"

#include <algorithm>

#include "io/base/text.hpp"

namespace spikefront::run {

using io::internal::split;

namespace {

/// Null if it is none.
const ResultFile* find_listed(std::string_view name) {
  const auto* file = std::ranges::find(result_files, name, &ResultFile::name);
  return file == result_files.end() ? nullptr : file;
}

const ResultFile* find_of_a_shank(std::string_view name) {
  constexpr std::string_view prefix = "motion/shank";
  const std::size_t slash = name.find_first_not_of("0123456789", prefix.size());
  if (!name.starts_with(prefix) || slash == prefix.size() || slash == name.npos ||
      name[slash] != '/')
    return nullptr;
  return find_listed(fmt::format("motion{}", name.substr(slash)));
}

}  // namespace

bool ResultFile::is_of(std::string_view command) const {
  return std::ranges::count(split(commands, "? "), command) > 0;
}

io::NpyType ResultFile::npy_type() const {
  io::NpyType fields;
  std::string field;
  for (const std::string_view word : split(type, " ")) {
    if (word.starts_with('<')) fields.push_back({field, std::string(word)});
    field = word;
  }
  return fields;
}

std::vector<std::int64_t> ResultFile::shape(const Lengths& lengths) const {
  std::vector<std::int64_t> result;
  for (const std::string_view axis : split(axes, " ")) {
    result.push_back(lengths.contains(axis) ? lengths.at(axis) : any_length);
  }
  return result;
}

bool is_file_of_a_shank(std::string_view name) { return find_of_a_shank(name) != nullptr; }

std::vector<std::string> files_of_shanks_in(const std::filesystem::path& folder) {
  namespace fs = std::filesystem;
  std::vector<std::string> names;
  std::error_code absent;
  for (const fs::path& shank : fs::directory_iterator(folder / "motion", absent)) {
    for (const fs::path& file : fs::directory_iterator(shank, absent)) {
      const std::string name = "motion" / shank.filename() / file.filename();
      if (is_file_of_a_shank(name)) names.push_back(name);
    }
  }
  std::ranges::sort(names);
  return names;
}

const ResultFile& result_file(std::string_view name) {
  const ResultFile* file = find_listed(name);
  if (file == nullptr) file = find_of_a_shank(name);
  if (file == nullptr) throw std::logic_error(fmt::format("{} is no result", name));
  return *file;
}

}  // namespace spikefront::run
