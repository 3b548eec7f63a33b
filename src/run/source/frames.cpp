#include "run/source/frames.hpp"

#include <cmath>
#include <limits>

#include "io/base/file.hpp"
#include "support/intervals.hpp"

namespace spikefront::run {
namespace {

/// A filter's sections amplify by up to 10^18 before its gain is applied, and must not overflow.
template <class T>
T largest_value(double gain) {
  if constexpr (std::same_as<T, float>) return static_cast<T>(1e18 / std::max(std::abs(gain), 1.0));
  return std::numeric_limits<T>::max();
}

std::string in_words(double value) {
  if (std::isfinite(value)) return fmt::format("{:g}, which is too large to process,", value);
  return std::isnan(value) ? "NaN" : "an infinity";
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
  // Worded here, since the threads that read do not know the caller's names for options.
  const std::string advice =
      fmt::format("check {}, list the interval in {}, or leave the column out with {}",
                  "dtype"_option, "exclude"_option, "bad"_option);
  const FrameSource& source = *plan.input.frames;
  const auto read = [=, &plan, &recording, &source](SampleRange frames, T* out) {
    io::internal::read_converted(recording, std::bind_front(&FrameSource::read, &source), frames,
                                 out, plan.offsets, source.piece_frames() > 0);
    if constexpr (std::is_floating_point_v<T>) {
      for (std::int64_t sample = frames.start; sample < frames.stop; ++sample, out += columns) {
        for (std::size_t i = 0; i < checked.size(); ++i) {
          T& value = out[checked[i]];
          if (std::abs(value) <= limits[i]) continue;
          if (!detail::meets(plan.excluded, {sample, sample + 1})) {
            io::internal::fail(recording.file, "column {0} holds {1} at sample {2}: {3} {0}",
                               checked[i], in_words(value), sample, advice);
          }
          value = 0;
        }
      }
    }
  };
  return {columns, source.piece_frames(), read};
}

template Frames<std::int16_t> frames_of(const Plan&, const std::vector<std::int32_t>&);
template Frames<float> frames_of(const Plan&, const std::vector<std::int32_t>&);
template Frames<double> frames_of(const Plan&, const std::vector<std::int32_t>&);

}  // namespace spikefront::run
