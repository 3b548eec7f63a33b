#include "io/formats/openephys/sample_numbers.hpp"

#include <algorithm>

#include "io/open/stream.hpp"
#include "io/open/timing.hpp"
#include "io/parse/npy_header.hpp"

namespace spikefront::io::internal {
namespace {

/// Finds the jumps in a list that can be gigabytes long. A short list is read whole. Of a long one,
/// an interval is read only if its ends lie further apart, or less far, than its length, so two
/// jumps that cancel within one interval are missed.
class GapSearch {
 public:
  GapSearch(const File& file, std::int64_t data_offset) : file_(file), data_offset_(data_offset) {}

  /// Stops at one more than `most_gaps`.
  std::vector<Gap> search(std::int64_t count) {
    constexpr std::int64_t short_list = 1 << 20;
    constexpr std::int64_t intervals = 128;
    const std::int64_t step = count <= short_list ? piece : count / intervals;
    for (std::int64_t first = 0; first < count - 1; first += step) {
      const std::int64_t last = std::min(first + step, count - 1);
      if (count <= short_list) {
        scan(first, last);
      } else {
        bisect(first, last, missing(first, last));
      }
    }
    return std::move(gaps_);
  }

  /// How many numbers are left out between two samples.
  std::int64_t missing(std::int64_t first, std::int64_t last) const {
    return static_cast<std::int64_t>(read(last, 1)[0] - read(first, 1)[0] - (last - first));
  }

  /// Unsigned, so that the differences of damaged numbers wrap.
  std::vector<std::uint64_t> read(std::int64_t first, std::int64_t count) const {
    std::vector<std::uint64_t> numbers(count);
    file_.read(data_offset_ + 8 * first, std::as_writable_bytes(std::span(numbers)));
    return numbers;
  }

 private:
  static constexpr std::int64_t piece = 4096;

  void scan(std::int64_t first, std::int64_t last) {
    const auto numbers = read(first, last - first + 1);
    for (std::int64_t i = 1; i < std::ssize(numbers) && gaps_.size() <= most_gaps; ++i) {
      const auto lost = static_cast<std::int64_t>(numbers[i] - numbers[i - 1] - 1);
      if (lost != 0) gaps_.push_back({first + i, lost});
    }
  }

  void bisect(std::int64_t first, std::int64_t last, std::int64_t lost) {
    if (lost == 0 || gaps_.size() > most_gaps) return;
    if (last - first <= piece) return scan(first, last);
    const std::int64_t middle = first + (last - first) / 2;
    bisect(first, middle, missing(first, middle));
    bisect(middle, last, missing(middle, last));
  }

  const File& file_;
  std::int64_t data_offset_;
  std::vector<Gap> gaps_;
};

void check_columns(const std::string& name, std::int64_t count, std::int64_t data_bytes,
                   Recording& recording) {
  const std::int64_t column_bytes = count * size_of(recording.dtype);
  if (count == 0 || data_bytes % column_bytes != 0) return;
  const std::int64_t columns = data_bytes / column_bytes;
  if (columns < 1 || columns > max_channels || columns == recording.column_count()) return;
  recording.warnings.push_back(fmt::format(
      "{0} numbers {1} samples, which fill {2} exactly with {3} columns, not {4}. Read with the "
      "wrong number, every channel is a mix of all; unless a file was cut short, pass {5} {3}",
      name, count, recording.file.filename().string(), columns, recording.column_count(),
      "columns"_option));
}

void check_gaps(const std::string& name, GapSearch search, std::int64_t count,
                Recording& recording) {
  recording.gaps = search.search(count);
  if (recording.gaps.empty()) return;
  const std::size_t found = recording.gaps.size();
  recording.gaps.resize(std::min(found, most_gaps));
  const auto amount = [&](std::int64_t samples) {
    const auto size = samples < 0 ? -static_cast<std::uint64_t>(samples) : samples;
    return fmt::format("{} samples ({:.3g} s) {}", size,
                       static_cast<double>(size) / recording.sample_rate,
                       samples < 0 ? "repeated" : "missing");
  };
  const Gap& first = recording.gaps[0];
  std::string figures = fmt::format("at sample {}, with {}", first.sample, amount(first.missing));
  figures = found == 1 ? "a gap " + figures
                       : fmt::format("{}{} gaps, and {} in all. The first is {}",
                                     found > most_gaps ? "over " : "", recording.gaps.size(),
                                     amount(search.missing(0, count - 1)), figures);
  recording.warnings.push_back(fmt::format(
      "{0} has {1}. Results count the stored samples, so later times are off by that much; look "
      "them up in {0} before aligning them with other streams",
      name, figures));
}

/// Since GUI 0.6, timestamps.npy holds seconds.
bool counts_samples(const NpyHeader& header) {
  return header.type == npy_type<std::int64_t>() || header.type == npy_type<std::uint64_t>();
}

/// After a crash the header states fewer numbers than were written.
std::int64_t numbers_in(const File& file, const NpyHeader& header) {
  return (file.size() - header.data_offset) / element_bytes(header.type);
}

}  // namespace

std::optional<fs::path> find_sample_numbers(const fs::path& binary) {
  const auto file = find_file(binary.parent_path() / "sample_numbers.npy");
  return file ? file : find_file(binary.parent_path() / "timestamps.npy");
}

std::optional<Timing> openephys_timing(const Part& part) {
  const auto list =
      part.file.stem() == "continuous" ? find_sample_numbers(part.file) : std::nullopt;
  if (!list) return std::nullopt;
  const File input(*list);
  const NpyHeader header = read_npy_header(input);
  const std::int64_t count = std::min(numbers_in(input, header), part.samples);
  if (!counts_samples(header) || count < 1) return std::nullopt;
  const GapSearch numbers(input, header.data_offset);
  const std::uint64_t first = numbers.read(0, 1)[0];
  const std::uint64_t last = numbers.read(count - 1, 1)[0];
  if (std::cmp_greater(std::max(first, last), largest_count)) return std::nullopt;

  // Each experiment counts from 0 again. The folder is EXPERIMENT/RECORDING/continuous/STREAM.
  const fs::path stream = part.file.parent_path();
  const fs::path experiment = stream.parent_path().parent_path().parent_path();
  return Timing{(experiment / stream.filename()).string(), static_cast<std::int64_t>(first),
                static_cast<std::int64_t>(last) + 1 + (part.samples - count)};
}

void check_sample_numbers(const fs::path& file, std::int64_t data_bytes, Recording& recording) {
  const File input(file);
  const NpyHeader header = read_npy_header(input);
  const std::int64_t count = numbers_in(input, header);
  const std::string name = file.filename().string();
  check_columns(name, count, data_bytes, recording);
  if (!counts_samples(header)) return;
  check_gaps(name, {input, header.data_offset}, std::min(count, recording.samples), recording);
}

}  // namespace spikefront::io::internal
