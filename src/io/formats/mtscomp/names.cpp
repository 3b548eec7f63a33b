#include "io/formats/mtscomp/names.hpp"

#include <algorithm>
#include <array>

#include "io/base/text.hpp"

namespace spikefront::io::internal {
namespace {

bool is_uuid_extension(std::string_view extension) {
  const auto fits = [](char found, char wanted) {
    return wanted == 'x' ? contains("0123456789abcdef", {&found, 1}) : found == wanted;
  };
  return std::ranges::equal(extension, std::string_view(".xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx"),
                            fits);
}

}  // namespace

bool is_archive(const fs::path& file) {
  constexpr std::array extensions{".cbin", ".cdat", ".craw", ".cnpy"};
  return std::ranges::count(extensions, extension_of(file)) > 0;
}

fs::path bare_path(const fs::path& file) {
  fs::path bare = fs::path(file).replace_extension();
  return is_uuid_extension(extension_of(bare)) ? bare.replace_extension() : bare;
}

std::optional<fs::path> find_companion(const fs::path& file, std::string_view extension) {
  fs::path usual = fs::path(file).replace_extension(extension);
  std::error_code error;
  if (fs::is_regular_file(usual, error)) return usual;
  const auto bare_name = [](const fs::path& path) {
    return lowercase(bare_path(path.filename()).string());
  };
  const std::string wanted = bare_name(file);
  std::optional<fs::path> found;
  for (const auto& entry : fs::directory_iterator(fs::absolute(file).parent_path(), error)) {
    const fs::path& other = entry.path();
    if (extension_of(other) != extension || bare_name(other) != wanted) continue;
    if (found) {
      fail(file, "could belong with {} or with {}; move one of them away",
           found->filename().string(), other.filename().string());
    }
    found = other;
  }
  return found;
}

fs::path binary_or_archive(const fs::path& binary) {
  std::error_code ignored;
  if (!binary.has_extension() || fs::exists(binary, ignored)) return binary;
  const std::string own = ".c" + extension_of(binary).substr(1);
  auto archive = find_companion(binary, ".cbin");
  if (!archive && own != ".cbin") archive = find_companion(binary, own);
  return archive && is_archive(*archive) ? *archive : binary;
}

}  // namespace spikefront::io::internal
