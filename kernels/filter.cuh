#pragma once

// The zero-phase filter runs a thread for each channel and block of the grid. Its forward pass is
// too long to keep on the chip, and storing it would double the traffic. So it keeps only the state
// at the start of each segment, and works a segment out again just before going back over it.

#include <cstdint>

#include "common/shared_memory.cuh"
#include "common/warp.cuh"
#include "filter_strips.cuh"

namespace spikefront::kernels {

/// Samples that a thread has in shared memory, and the pitch that spreads its packs over the banks.
template <class T>
inline constexpr int segment_size = 4 * strip_size<T>;
template <class T>
inline constexpr int segment_pitch = segment_size<T> + pack_size<T>;

inline constexpr int max_filter_threads = 128;

/// `holds_padded` as a bit for each sample, so that a strip with none costs one load.
struct HeldBits {
  std::uint32_t* words;  ///< Null if nothing is blanked.
  SampleRange range;     ///< Whole segments, which cover every run.
};

/// A thread for each sample, in whole warps.
template <class In, class T>
__global__ void pack_held_bits(const __grid_constant__ detail::ZeroPhaseJob<In, T, Device> job,
                               HeldBits held, std::int64_t first_run) {
  if (grid_index() >= held.range.size()) return;
  const std::int64_t sample = held.range.start + grid_index();
  const unsigned word = __ballot_sync(all_lanes, sample < first_run || job.holds_padded(sample));
  if (lane_index() == 0) held.words[grid_index() / warp_size] = word;
}

/// One channel of one block. Positions count from the start of the first segment with output.
template <class In, class T, int Size>
class BlockFilter {
 public:
  using Job = detail::ZeroPhaseJob<In, T, Device>;
  using State = detail::CascadeState<T, Size>;

  /// If `warp_rows` is not 0, the warp has one block of adjoining channel-major rows, and writes
  /// together those of its lanes that it marks.
  __device__ BlockFilter(const Job& job, const HeldBits& held, std::int64_t block, int channel,
                         int column, unsigned warp_rows)
      : job_(job), held_(held), column_(column), warp_rows_(warp_rows), scale_(job.scale(channel)) {
    const SampleRange wanted = job.grid.block(block).within(job.output.range());
    const SampleRange run = job.grid.run_of(block, job.input.range());
    origin_ = detail::floor_div(wanted.start, segment_size<T>) * segment_size<T>;
    wanted_ = relative(wanted);
    run_ = relative(run);
    unpadded_ = relative(run.within(job.input.range()));
    input_ = &job.input(column, origin_);
    output_ = &job.output(warp_rows == 0 ? channel : channel / warp_size * warp_size, origin_);
  }

  /// `checkpoints` has this thread's values `stride` apart.
  __device__ void run(T* checkpoints, std::int64_t stride) {
    const int first = static_cast<int>(detail::floor_div(run_.start, segment_size<T>));
    const int last = (run_.stop - 1) / segment_size<T>;
    const auto checkpoint = [&](int segment, int index) -> T& {
      return checkpoints[(std::int64_t{segment} * state_values<Size> + index) * stride];
    };
    State state = State::resting_at(sample_at(run_.start));
    State waiting{};  // That of the other direction.
    start_loading(first * segment_size<T>);

    // Forwards up to the last segment; from there down, each segment forwards and then backwards.
    // It is all one loop, because two copies of the cascade would not fit the instruction cache.
    bool ascending = first < last;
    bool backwards = false;
    for (int segment = first; ascending || segment >= 0;) {
      if (ascending && segment >= 0) {
        for_each_state_value(state, [&](T& value, int i) { checkpoint(segment, i) = value; });
      }
      filter_segment(state, segment, backwards, ascending ? segment + 1 : segment - 1);
      if (ascending) {
        ascending = ++segment < last;
        continue;
      }
      const State paused = state;
      state = !backwards && segment == last ? rest_at_end() : waiting;
      if (backwards) {
        waiting = paused;
        if (warp_rows_ != 0) write_together(segment);
        --segment;
      } else if (segment > 0) {
        for_each_state_value(waiting, [&](T& value, int i) { value = checkpoint(segment - 1, i); });
      }
      backwards = !backwards;
    }
  }

 private:
  struct Positions {
    int start;
    int stop;
    __device__ bool hold_strip(int first) const {
      return first >= start && first + strip_size<T> <= stop;
    }
  };

  __device__ Positions relative(SampleRange range) const {
    return {static_cast<int>(range.start - origin_), static_cast<int>(range.stop - origin_)};
  }

  __device__ static T* segment_values() {
    return dynamic_shared<T>() + thread_index() * segment_pitch<T>;
  }

  /// Repeating the run's first sample before it leaves a resting state exactly as it is.
  __device__ T sample_at(int position) const {
    const int inside = lesser(greater(position, run_.start), run_.stop - 1);
    return detail::padded_sample<T>(job_.input, column_, origin_ + inside);
  }

  /// One strip ahead does not quite hide the wait for memory. Two fit a warp's limit on loads in
  /// flight only if they come in packs, along channel-major rows.
  __device__ bool loads_pairs() const { return !job_.input.is_time_major(); }

  __device__ void start_loading(int position) {
    const std::int64_t stride = job_.input.sample_stride();
    if (unpadded_.hold_strip(position)) loader_.start(input_ + position * stride, stride);
    position += strip_size<T>;
    if (loads_pairs() && unpadded_.hold_strip(position)) second_loader_.start(input_ + position, 1);
  }

  __device__ void filter_segment(State& state, int segment, bool backwards, int next_segment) {
#pragma unroll 1
    for (int done = 0; done < segment_size<T>; done += strip_size<T>) {
      const int offset = backwards ? segment_size<T> - strip_size<T> - done : done;
      T* const strip = segment_values() + offset;
      T values[strip_size<T>];
      if (backwards) {
        load_strip(strip, values);
        reverse_and_scale(values, job_.cascade.gain);
      } else {
        const std::uint32_t held = held_bits(segment * segment_size<T> + offset);
        take_input(segment, offset, next_segment, values);
        if (held != 0) {
          store_strip(values, strip);
#pragma unroll 1
          for (int i = 0; i < strip_size<T>; ++i) {
            strip[i] = state.step(job_.cascade, strip[i], (held >> i & 1) != 0);
          }
          continue;
        }
      }
#pragma unroll
      for (T& value : values) value = state.step(job_.cascade, value);
      if (backwards) {
        reverse_and_scale(values, scale_);
        put_output(segment * segment_size<T> + offset, strip, values);
      } else {
        store_strip(values, strip);
      }
    }
  }

  /// From the strip's first sample up.
  __device__ std::uint32_t held_bits(int position) const {
    if (held_.words == nullptr) return 0;
    const std::uint64_t index = origin_ + position - held_.range.start;
    return held_.words[index / warp_size] >> index % warp_size;
  }

  __device__ void take_input(int segment, int offset, int next_segment,
                             T (&values)[strip_size<T>]) {
    const int position = segment * segment_size<T> + offset;
    T* const strip = segment_values() + offset;
    if (loads_pairs() && offset / strip_size<T> % 2 == 1) {
      load_strip(strip, values);
    } else {
      if (loads_pairs()) {
        second_loader_.finish(values);
        store_strip(values, strip + strip_size<T>);
      }
      loader_.finish(values);
      const int taken = (loads_pairs() ? 2 : 1) * strip_size<T>;
      start_loading(offset + taken < segment_size<T> ? position + taken
                                                     : next_segment * segment_size<T>);
    }
    if (unpadded_.hold_strip(position)) return;
#pragma unroll 1
    for (int i = 0; i < strip_size<T>; ++i) strip[i] = sample_at(position + i);
    load_strip(strip, values);
  }

  /// Fills the last segment with the run's last result, on which the backward pass then rests.
  __device__ State rest_at_end() const {
    T* const values = segment_values();
    const int end = (run_.stop - 1) % segment_size<T>;
#pragma unroll 1
    for (int i = end + 1; i < segment_size<T>; ++i) values[i] = values[end];
    return State::resting_at(values[end] * job_.cascade.gain);
  }

  __device__ void put_output(int position, T* strip, const T (&values)[strip_size<T>]) const {
    if (position >= wanted_.stop) return;
    const std::int64_t stride = job_.output.sample_stride();
    T* output = output_ + position * stride;
    if (warp_rows_ == 0 && wanted_.hold_strip(position)) {
      if (stride == 1 && misalignment(output) == 0) return store_strip(values, output);
#pragma unroll
      for (int i = 0; i < strip_size<T>; ++i, output += stride) *output = values[i];
      return;
    }
    store_strip(values, strip);
    if (warp_rows_ != 0) return;
    const int stop = lesser(strip_size<T>, wanted_.stop - position);
#pragma unroll 1
    for (int i = greater(0, wanted_.start - position); i < stop; ++i) output[i * stride] = strip[i];
  }

  /// Lanes that each wrote their own row would touch 32 cache lines at a time.
  __device__ void write_together(int segment) const {
    const int first = segment * segment_size<T>;
    if (first >= wanted_.stop) return;
    const T* const values = segment_values() - lane_index() * segment_pitch<T>;
    T* output = output_ + first;
    const std::int64_t pitch = job_.output.pitch;
    __syncwarp();
    if (warp_rows_ == all_lanes && first >= wanted_.start &&
        first + segment_size<T> <= wanted_.stop && misalignment(output) == 0 &&
        pitch % pack_size<T> == 0) {
      static_assert(segment_size<T> == warp_size * pack_size<T>);
      const int own = lane_index() * pack_size<T>;
#pragma unroll 8
      for (int row = 0; row < warp_size; ++row, output += pitch) {
        Pack<T>::load(values + row * segment_pitch<T> + own).store(output + own);
      }
    } else {
#pragma unroll 4
      for (int row = 0; row < warp_size; ++row, output += pitch) {
#pragma unroll
        for (int part = 0; part < segment_size<T>; part += warp_size) {
          const int i = part + lane_index();
          if ((warp_rows_ >> row & 1) != 0 && first + i >= wanted_.start &&
              first + i < wanted_.stop) {
            output[i] = values[row * segment_pitch<T> + i];
          }
        }
      }
    }
    __syncwarp();
  }

  const Job& job_;
  const HeldBits& held_;
  int column_;
  unsigned warp_rows_;
  T scale_;
  std::int64_t origin_;
  Positions wanted_;
  Positions run_;
  Positions unpadded_;
  const In* input_;
  T* output_;
  StripLoader<In, T> loader_;
  StripLoader<In, T> second_loader_;
};

/// Whether each warp takes adjoining channels of one block, to write their rows together.
template <class T>
__host__ __device__ bool writes_together(const Traces<T, Device>& output) {
  return !output.is_time_major() && output.channels >= warp_size / 2;
}

/// Threads for each block of the grid: the channels, filled up to whole warps if need be.
template <class T>
__host__ __device__ int threads_across(const Traces<T, Device>& output) {
  const int whole_warps = (output.channels + warp_size - 1) / warp_size * warp_size;
  return writes_together(output) ? whole_warps : output.channels;
}

template <class In, class T, int Size>
__global__ __launch_bounds__(max_filter_threads) void filter_zero_phase(
    const __grid_constant__ detail::ZeroPhaseJob<In, T, Device> job,
    const __grid_constant__ HeldBits held, std::int64_t first_block, std::int64_t threads,
    T* checkpoints) {
  if (grid_index() >= threads) return;
  const int across = threads_across(job.output);
  const int place = static_cast<int>(grid_index() % across);
  const int channel = lesser(place, job.output.channels - 1);
  const std::int64_t block = first_block + grid_index() / across;
  const int column = detail::column_of(job.columns, channel, job.input.channels);
  if (column < 0 && place == channel) {
    const SampleRange wanted = job.grid.block(block).within(job.output.range());
    for (std::int64_t t = wanted.start; t < wanted.stop; ++t) job.output(channel, t) = 0;
  }
  // A lane with nothing to filter still has to help its warp write.
  const bool has_work = column >= 0 && place == channel;
  const unsigned warp_rows = writes_together(job.output) ? __ballot_sync(all_lanes, has_work) : 0;
  if (!has_work && warp_rows == 0) return;
  BlockFilter<In, T, Size>(job, held, block, channel, greater(column, 0), warp_rows)
      .run(checkpoints + grid_index(), grid_threads());
}

}  // namespace spikefront::kernels
