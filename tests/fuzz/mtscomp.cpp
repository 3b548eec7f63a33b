// An input is a .ch file, a zero byte, and the .cbin.

#include <algorithm>
#include <spikefront/io/frame_reader.hpp>
#include <vector>

#include "recording.hpp"

bool spikefront::fuzz::accepts(std::string_view input) {
  const std::size_t split = std::min(input.find('\0'), input.size());
  write_scratch("a.ch", input.substr(0, split));
  const auto recording =
      check_opening(write_scratch("a.cbin", input.substr(std::min(split + 1, input.size()))));
  if (!recording) return false;
  const std::int64_t frame = recording->frame_bytes();
  check(recording->samples * frame <= 1100 * std::ssize(input), "the frames could be in the file");
  std::vector<std::byte> whole(recording->samples * frame);
  const io::FrameReader reader(*recording);
  try {
    reader.read_bytes(0, recording->samples, whole);
  } catch (const io::FileError&) {
    return false;
  }
  const std::int64_t first = recording->samples / 3;
  std::vector<std::byte> middle(2 * first * frame);
  reader.read_bytes(first, 2 * first, middle);
  check(std::equal(middle.begin(), middle.end(), whole.begin() + first * frame),
        "a range is as in the whole");
  return true;
}
