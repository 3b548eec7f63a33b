#include "run/source/sampling.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "run/source/frames.hpp"
#include "spikefront/detail/math.hpp"
#include "spikefront/stream/noise.hpp"
#include "support/digest.hpp"
#include "support/median.hpp"

namespace spikefront::run {

std::vector<SampleRange> sampled_ranges(const io::Recording& recording) {
  constexpr std::int64_t values_per_block = 1 << 12;
  constexpr std::int64_t widest_type_in_frames = 4;
  const std::int64_t length =
      std::max<std::int64_t>(values_per_block / recording.column_count(), 32);
  const auto windows = detail::noise_windows(recording.samples, recording.sample_rate);
  std::vector<SampleRange> places = windows;
  // A short recording is one window, and is looked at in five places too.
  if (windows.size() == 1)
    places = detail::noise_windows(recording.samples, static_cast<double>(length));

  for (SampleRange& place : places) {
    const std::int64_t start =
        detail::ceil_div(place.start, widest_type_in_frames) * widest_type_in_frames;
    place = SampleRange{start, start + length}.within(place);
  }
  std::erase_if(places, [](SampleRange place) { return place.empty(); });
  return places;
}

std::vector<SampleRange> windows_with_run_in(const io::Recording& recording) {
  constexpr std::int64_t run_in = 2048;
  auto windows = detail::noise_windows(recording.samples, recording.sample_rate);
  for (SampleRange& window : windows) window = {window.start - run_in, window.stop + run_in};
  return windows;
}

std::vector<std::vector<std::byte>> sample_blocks(const Plan& plan) {
  const io::Recording& recording = plan.recording();
  std::vector<std::vector<std::byte>> blocks;
  for (const SampleRange frames : sampled_ranges(recording)) {
    plan.input.frames->read(frames, blocks.emplace_back(frames.size() * recording.frame_bytes()));
  }
  return blocks;
}

std::vector<ColumnLook> look_at_columns(const Plan& plan) {
  const int columns = plan.recording().column_count();
  std::vector<std::vector<double>> blocks;
  for (const std::vector<std::byte>& bytes : sample_blocks(plan)) {
    blocks.push_back(values_of(bytes, plan.recording().dtype));
  }
  std::vector<ColumnLook> looks;
  for (int column = 0; column < columns; ++column) {
    std::vector<double> levels;
    std::vector<double> steps;
    double pairs = 0;
    for (const std::vector<double>& values : blocks) {
      for (std::int64_t i = column; i < std::ssize(values); i += columns) {
        if (!std::isfinite(values[i])) continue;
        if (values[i] != 0) levels.push_back(values[i]);
        if (i < columns || !std::isfinite(values[i - columns])) continue;
        ++pairs;
        if (values[i] != values[i - columns])
          steps.push_back(std::abs(values[i] - values[i - columns]));
      }
    }
    looks.push_back({detail::quantile(levels, 0.5), detail::quantile(steps, 0.5),
                     static_cast<double>(steps.size()) / std::max(pairs, 1.0)});
  }
  return looks;
}

std::string digest_of_samples(const Plan& plan) {
  detail::Digest digest;
  for (const std::vector<std::byte>& block : sample_blocks(plan)) digest.add(block);
  return digest.text();
}

std::vector<double> values_of(const std::vector<std::byte>& bytes, io::Dtype dtype) {
  std::vector<double> values(bytes.size() / io::size_of(dtype));
  with_stored_type(dtype, [&]<class Stored>(Stored stored) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      std::memcpy(&stored, &bytes[i * sizeof stored], sizeof stored);
      values[i] = static_cast<double>(stored) - centre_of(dtype);
    }
  });
  return values;
}

}  // namespace spikefront::run
