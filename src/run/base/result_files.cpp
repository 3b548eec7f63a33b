#include "run/base/result_files.hpp"

#include <algorithm>

#include "io/base/text.hpp"

namespace spikefront::run {

using io::internal::split;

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

const ResultFile& result_file(std::string_view name) {
  const auto* file = std::ranges::find(result_files, name, &ResultFile::name);
  if (file == result_files.end()) throw std::logic_error(fmt::format("{} is no result", name));
  return *file;
}

}  // namespace spikefront::run
