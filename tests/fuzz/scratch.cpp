#include "scratch.hpp"

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <fstream>

namespace spikefront::fuzz {
namespace {

struct Folder {
  std::string path = std::filesystem::temp_directory_path() / "spikefront-fuzz-XXXXXX";

  Folder() { check(mkdtemp(path.data()) != nullptr, "a temporary folder can be made"); }
  ~Folder() { std::filesystem::remove_all(path); }
};

}  // namespace

std::filesystem::path write_scratch(const std::filesystem::path& name, std::string_view bytes) {
  static const Folder folder;
  std::filesystem::path file = folder.path / name;
  std::filesystem::create_directories(file.parent_path());
  std::ofstream stream(file, std::ios::binary);
  check((stream << bytes).flush().good(), "a temporary file can be written");
  return file;
}

void check(bool holds, const char* promise) {
  if (holds) return;
  std::fprintf(stderr, "broken promise: %s\n", promise);
  std::abort();
}

}  // namespace spikefront::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  spikefront::fuzz::accepts({reinterpret_cast<const char*>(data), size});
  return 0;
}
