// For compare_archive.py: read-frames RECORDING THREADS PIECE_FRAMES [PLAIN_FILE]
// Prints the seconds that it takes to open and read a whole recording, as the threads take piece
// after piece. With a plain file, it fails unless that holds the same bytes.

#include <fmt/format.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <atomic>
#include <fstream>
#include <span>
#include <string>

#include "run/base/stopwatch.hpp"
#include "spikefront/io/frame_reader.hpp"

namespace {

using namespace spikefront;

void require_bytes(const char* file, std::int64_t offset, std::string_view bytes) {
  std::string plain(bytes.size(), '\0');
  std::ifstream input(file, std::ios::binary);
  input.seekg(offset).read(plain.data(), std::ssize(plain));
  detail::require(input && plain == bytes, "{} differs after byte {}", file, offset);
}

void read_all(const char* path, int threads, std::int64_t piece, const char* plain) {
  const io::Recording recording = io::open_recording(path);
  const io::FrameReader reader(recording);
  const std::int64_t frame = recording.frame_bytes();
  detail::require(plain == nullptr ||
                      std::cmp_equal(std::filesystem::file_size(plain), recording.samples * frame),
                  "the lengths differ");
  std::atomic<std::int64_t> next = 0;
  const auto take_pieces = [&](int) {
    std::string bytes;
    for (auto first = next.fetch_add(piece); first < recording.samples;
         first = next.fetch_add(piece)) {
      const std::int64_t count = std::min(piece, recording.samples - first);
      bytes.resize(count * frame);
      reader.read_bytes(first, count, std::as_writable_bytes(std::span(bytes)));
      if (plain != nullptr) require_bytes(plain, first * frame, bytes);
    }
  };
  tbb::task_arena(threads).execute([&] { tbb::parallel_for(0, threads, take_pieces); });
}

}  // namespace

int main(int argc, char** argv) try {
  detail::require(argc == 4 || argc == 5, "give RECORDING THREADS PIECE_FRAMES [PLAIN_FILE]");
  const run::Stopwatch stopwatch;
  read_all(argv[1], std::max(std::stoi(argv[2]), 1), std::max(std::stoi(argv[3]), 1), argv[4]);
  fmt::print("{}\n", stopwatch.seconds());
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
