#include "run/source/sampling.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "run/source/frames.hpp"
#include "spikefront/detail/math.hpp"
#include "spikefront/stream/noise.hpp"

namespace spikefront::run {
namespace {

double median(std::vector<double>& values) {
  if (values.empty()) return 0;
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

}  // namespace

std::vector<SampleRange> glimpse_places(const io::Recording& recording) {
  constexpr std::int64_t values_per_glimpse = 1 << 12;
  constexpr std::int64_t widest_type_in_frames = 4;
  const std::int64_t length =
      std::max<std::int64_t>(values_per_glimpse / recording.column_count(), 32);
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

std::vector<std::vector<std::byte>> take_glimpses(const Plan& plan) {
  const io::Recording& recording = plan.recording();
  std::vector<std::vector<std::byte>> glimpses;
  for (const SampleRange frames : glimpse_places(recording)) {
    plan.input.frames->read(frames, glimpses.emplace_back(frames.size() * recording.frame_bytes()));
  }
  return glimpses;
}

std::vector<ColumnLook> look_at_columns(const Plan& plan) {
  const int columns = plan.recording().column_count();
  std::vector<std::vector<double>> glimpses;
  for (const std::vector<std::byte>& bytes : take_glimpses(plan)) {
    glimpses.push_back(values_of(bytes, plan.recording().dtype));
  }
  std::vector<ColumnLook> looks;
  for (int column = 0; column < columns; ++column) {
    std::vector<double> levels;
    std::vector<double> steps;
    double pairs = 0;
    for (const std::vector<double>& values : glimpses) {
      for (std::int64_t i = column; i < std::ssize(values); i += columns) {
        if (!std::isfinite(values[i])) continue;
        if (values[i] != 0) levels.push_back(values[i]);
        if (i < columns || !std::isfinite(values[i - columns])) continue;
        ++pairs;
        if (values[i] != values[i - columns])
          steps.push_back(std::abs(values[i] - values[i - columns]));
      }
    }
    looks.push_back(
        {median(levels), median(steps), static_cast<double>(steps.size()) / std::max(pairs, 1.0)});
  }
  return looks;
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
