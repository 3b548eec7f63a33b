// An input is a file with no metadata, and also the sample numbers of an Open Ephys recording.

#include <spikefront/io/recording.hpp>

#include "scratch.hpp"

namespace spikefront::fuzz {
namespace {

void check_sample_numbers(std::string_view input) {
  static const auto binary = [] {
    write_scratch("node/structure.oebin", R"({"continuous": [{"folder_name": "a", "sample_rate": 1,
                                              "num_channels": 1, "channels": [{}]}]})");
    return write_scratch("node/continuous/a/continuous.dat", std::string(80, '\0'));
  }();
  write_scratch("node/continuous/a/sample_numbers.npy", input);
  const io::Recording recording = io::open_recording(binary, {.columns = 1});
  std::int64_t previous = 0;
  for (const io::Gap& gap : recording.gaps) {
    check(gap.sample > previous && gap.sample < recording.samples && gap.missing != 0,
          "gaps lie in order within the recording");
    previous = gap.sample;
  }
}

/// Whether a refusal names flags for the file, which then have to open it.
bool names_flags_that_fit(const std::filesystem::path& file, const std::string& message) {
  const auto after = [&](const std::string& flag) {
    const std::size_t start = message.find(flag) + flag.size() + 1;
    return message.substr(start, message.find(' ', start) - start);
  };
  if (message.find("To open its samples as raw") == std::string::npos) return false;
  const io::Recording raw =
      io::open_recording(file, {.columns = std::stoi(after("`columns`")),
                                .sample_rate = 1,
                                .dtype = io::parse_dtype(after("`dtype`")),
                                .header_bytes = std::stoll(after("`header_bytes`"))});
  check(raw.samples > 0, "the flags that are named fit");
  return true;
}

}  // namespace

bool accepts(std::string_view input) {
  check_sample_numbers(input);
  const auto file = write_scratch("alone/samples", input);
  try {
    const io::Recording recording = io::open_recording(file, {.sample_rate = 1});
    check(recording.header_bytes + recording.samples * recording.frame_bytes() <= std::ssize(input),
          "the frames lie within the file");
    return true;
  } catch (const io::FileError& refusal) {
    // The refusal of an npy file names no flags, and may quote any text from its header.
    return !input.starts_with("\x93NUMPY") && names_flags_that_fit(file, refusal.what());
  } catch (const std::invalid_argument&) {
    return false;  // A raw file needs --columns.
  }
}

}  // namespace spikefront::fuzz
