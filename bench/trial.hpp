#pragma once

// One run of one case: its buffers, its timing beside a yardstick, and the checks of its results.

#include <algorithm>
#include <any>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "harness.hpp"
#include "machine.hpp"
#include "spikefront/core/channel_rows.hpp"
#include "spikefront/core/list.hpp"
#include "spikefront/io/npy.hpp"

namespace spikefront::bench {

/// The recording that a case runs on.
struct Shape {
  Layout layout = Layout::time_major;
  int channels = 384;
  std::int64_t samples = usual_samples;
  int values_per_spike = detail::Signal::usual_values_per_spike;
  Texture texture = Texture::usual;
  bool unaligned = false;  ///< The rows start one value late, and lie one value further apart.

  friend bool operator==(const Shape&, const Shape&) = default;
};

enum class Yardstick { copy, read };

struct Measurement {
  double seconds = 0;        ///< The median call.
  double limit_seconds = 0;  ///< The median of the yardstick, timed in turn with the calls.
  std::int64_t entries = 0;  ///< In the resulting list, if there is one.
};

/// Owns traces of a given shape.
template <class T, class Space>
class OwnedTraces {
 public:
  OwnedTraces(Context<Space>& context, const Shape& shape)
      : view_{nullptr, shape.channels, shape.samples, 0, shape.layout} {
    const int shift = shape.unaligned ? 1 : 0;
    view_.pitch = view_.row_length() + shift;
    buffer_ = Buffer<T, Space>(context, view_.rows() * view_.pitch);
    view_.data = buffer_.data() + shift;
  }

  Traces<T, Space> view() const { return view_; }
  Buffer<T, Space>& buffer() { return buffer_; }

 private:
  Traces<T, Space> view_;
  Buffer<T, Space> buffer_;
};

/// The recording of the case before, which the next can often use again.
inline std::any last_recording;

template <class T, class Space>
class Trial {
 public:
  /// Results are saved under `name`, unless that is empty.
  Trial(Context<Space>& context, const Shape& shape, std::string name)
      : context(context), shape(shape), name_(std::move(name)), input_(recording()) {}

  Context<Space>& context;
  const Shape shape;

  Traces<const T, Space> input() const { return input_->view(); }

  Traces<T, Space> output() {
    if (!output_) output_ = std::make_unique<OwnedTraces<T, Space>>(context, shape);
    return output_->view();
  }

  void time(Yardstick yardstick, const std::function<void()>& work) {
    constexpr int repeats = std::same_as<Space, Device> ? 11 : 5;
    const std::function<void()> limit = yardstick_call(yardstick);
    // The first calls load code, allocate scratch memory and fault pages in.
    limit();
    work();
    std::vector<double> limits;
    std::vector<double> calls;
    for (int repeat = 0; repeat < repeats; ++repeat) {
      limits.push_back(seconds_of(context, limit));
      calls.push_back(seconds_of(context, work));
    }
    measurement_ = {median(calls), median(limits)};
  }

  /// Throws unless the timed call wrote all that it found.
  template <class V>
  void check_whole(const List<V, Space>& list) {
    const ListCounts result = counts(context, list);
    if (!result.whole()) throw ListOverflow(result.found, result.stored);
    measurement_.entries = result.stored;
  }

  const Measurement& measurement() const { return measurement_; }

  /// Writes `NAME.PART.npy` into the folder for answers.
  template <class V>
  void save(const std::string& part, const std::vector<V>& values,
            std::vector<std::int64_t> axes = {}) {
    if (name_.empty()) return;
    io::write_npy(settings().answers / (name_ + "." + part + ".npy"), values, std::move(axes));
  }

  template <class V>
  void save(const std::string& part, Span<V, Space> values, std::vector<std::int64_t> axes = {}) {
    if (!name_.empty()) save(part, download(context, values), std::move(axes));
  }

  void save(const ChannelRows& rows) {
    save("row_offsets", rows.offsets);
    save("row_channels", rows.channels);
  }

  template <class V>
  void save(const std::string& part, Traces<V, Space> traces) {
    save(part, Span<V, Space>(traces.data, traces.rows() * traces.pitch),
         {traces.rows(), traces.pitch});
  }

  template <class V>
  void save(const List<V, Space>& list) {
    save("samples", Span<std::int64_t, Space>(list.ref().samples, measurement_.entries));
    save("channels", Span<std::int32_t, Space>(list.ref().channels, measurement_.entries));
  }

 private:
  using Recording = std::shared_ptr<OwnedTraces<T, Space>>;

  Recording recording() {
    using Kept = std::pair<Shape, Recording>;
    if (const auto* kept = std::any_cast<Kept>(&last_recording); kept && kept->first == shape) {
      return kept->second;
    }
    last_recording.reset();
    auto made = std::make_shared<OwnedTraces<T, Space>>(context, shape);
    fill(context, made->view(),
         {detail::Signal(shape.channels, shape.values_per_spike), shape.texture});
    context.wait();
    last_recording = Kept{shape, made};
    return made;
  }

  std::function<void()> yardstick_call(Yardstick yardstick) {
    const void* const from = input_->buffer().data();
    const std::size_t bytes = sizeof(T) * shape.channels * shape.samples;
    if (yardstick == Yardstick::read) return [=, this] { read_once(context, from, bytes); };
    output();
    return [=, this] { copy_once(context, from, output_->buffer().data(), bytes); };
  }

  static double median(std::vector<double>& values) {
    std::sort(values.begin(), values.end());
    return values[values.size() / 2];
  }

  std::string name_;
  Recording input_;
  std::unique_ptr<OwnedTraces<T, Space>> output_;
  Measurement measurement_;
};

}  // namespace spikefront::bench
