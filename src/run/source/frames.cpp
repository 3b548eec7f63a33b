#include "run/source/frames.hpp"

#include <fmt/format.h>

#include <cmath>
#include <limits>
#include <span>

namespace spikefront::run {
namespace {

template <class T>
Frames<T> as_stored(const Plan& plan) {
  const int columns = plan.recording().column_count();
  return {columns, plan.input.frames->piece_frames(), [&plan, columns](SampleRange frames, T* out) {
            plan.input.frames->read(
                frames, std::as_writable_bytes(std::span(out, frames.size() * columns)));
          }};
}

template <class Stored, class T>
void read_converted(const Plan& plan, SampleRange frames, T* out) {
  const int columns = plan.recording().column_count();
  if constexpr (std::same_as<Stored, T>) {
    if (plan.offsets.empty()) return as_stored<T>(plan).read(frames, out);
  }
  constexpr int centre = std::is_unsigned_v<Stored> ? centre_of(io::Dtype::uint16) : 0;
  read_in_steps(as_stored<Stored>(plan), frames, [&](SampleRange step, const Stored* stored) {
    const Stored* const end = stored + step.size() * columns;
    if (plan.offsets.empty()) {
      out = std::transform(stored, end, out, [](Stored v) { return static_cast<T>(v - centre); });
      return;
    }
    for (; stored != end; stored += columns) {
      out = std::transform(
          stored, stored + columns, plan.offsets.begin(), out,
          [](Stored v, double offset) { return static_cast<T>(v - centre - offset); });
    }
  });
}

/// A filter's sections amplify by up to 10^18 before its gain is applied, and must not overflow.
template <class T>
T largest_value(double gain) {
  if constexpr (std::same_as<T, float>) return static_cast<T>(1e18 / std::max(std::abs(gain), 1.0));
  return std::numeric_limits<T>::max();
}

[[noreturn]] void refuse_value(const io::Recording& recording, double value, int column,
                               std::int64_t sample) {
  const std::string what = std::isnan(value) ? "NaN"
                           : std::isinf(value)
                               ? "an infinity"
                               : fmt::format("{:g}, which is too large to process,", value);
  throw io::FileError(recording.file,
                      fmt::format("column {0} holds {1} at sample {2}: check --dtype, or leave the "
                                  "column out with --bad {0}",
                                  column, what, sample));
}

}  // namespace

template <class T>
Frames<T> frames_of(const Plan& plan, const std::vector<std::int32_t>& checked) {
  const io::Recording& recording = plan.recording();
  const int columns = recording.column_count();
  std::vector<T> limits;
  limits.reserve(checked.size());
  for (const auto column : checked) {
    limits.push_back(largest_value<T>(recording.columns.at(column).gain));
  }
  const auto read = [&plan, &recording, checked, limits](SampleRange frames, T* out) {
    with_stored_type(recording.dtype, [&]<class Stored>(Stored) {
      if constexpr (std::is_floating_point_v<T> || sizeof(Stored) == 2) {
        read_converted<Stored>(plan, frames, out);
      }
    });
    if constexpr (std::is_floating_point_v<T>) {
      for (std::int64_t sample = frames.start; sample < frames.stop;
           ++sample, out += recording.column_count()) {
        for (std::size_t i = 0; i < checked.size(); ++i) {
          if (std::abs(out[checked[i]]) <= limits[i]) continue;
          refuse_value(recording, out[checked[i]], checked[i], sample);
        }
      }
    }
  };
  return {columns, plan.input.frames->piece_frames(), read};
}

template Frames<std::int16_t> frames_of(const Plan&, const std::vector<std::int32_t>&);
template Frames<float> frames_of(const Plan&, const std::vector<std::int32_t>&);
template Frames<double> frames_of(const Plan&, const std::vector<std::int32_t>&);

}  // namespace spikefront::run
