// Stands in for libFuzzer: runs a fuzz target once on each file named. A file whose name starts
// with "refused" must be refused, and any other must be accepted.

#include <cstdio>
#include <fstream>
#include <iterator>
#include <string>

#include "scratch.hpp"

using namespace spikefront::fuzz;

int main(int argc, char** argv) {
  check(argc > 1, "there are inputs to replay");
  for (int i = 1; i < argc; ++i) {
    std::fprintf(stderr, "%s\n", argv[i]);
    std::ifstream file(argv[i], std::ios::binary);
    check(file.is_open(), "the input can be read");
    const bool is_sound =
        !std::filesystem::path(argv[i]).filename().string().starts_with("refused");
    check(accepts(std::string(std::istreambuf_iterator<char>(file), {})) == is_sound,
          is_sound ? "a sound seed is accepted" : "a damaged seed is refused");
  }
}
