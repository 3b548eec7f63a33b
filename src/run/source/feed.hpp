#pragma once

#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <deque>
#include <exception>
#include <functional>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include "run/base/messages.hpp"
#include "run/source/frames.hpp"
#include "run/source/uploaders.hpp"
#include "spikefront/core/buffer.hpp"
#include "spikefront/detail/math.hpp"
#include "support/arena.hpp"

namespace spikefront::run {

/// Brings frames into the context's memory space, ahead of the work on them.
///
/// A ring of slots is filled block by block. Each block is a task in the arena of `readers`, so on
/// the CPU reading shares the threads that compute, and the caller helps when it would else wait.
template <class T, class Space>
class Feed {
 public:
  using Chunk = Traces<const T, Space>;

  /// For a GPU, `pinned` has `upload_bytes` for each thread of `readers`.
  Feed(Context<Space>& context, Context<Host>& readers, Frames<T> source,
       [[maybe_unused]] Span<std::byte, Host> pinned, const Observer& observer)
      : context_(context),
        arena_(detail::arena_of(readers)),
        threads_(readers.threads()),
        source_(std::move(source)),
        block_frames_(source_.piece_frames > 0 ? source_.piece_frames : usual_block_frames()),
        observer_(observer) {
    if constexpr (on_gpu) uploaders_.emplace(context.device(), pinned);
  }

  /// Calls `use(chunk)` for all of `range`, in order, with up to `chunk_frames` at a time. A chunk
  /// is valid for the work that `use` enqueues on the context. Of several failures to read, the
  /// earliest is thrown.
  void for_each_chunk(SampleRange range, std::int64_t chunk_frames,
                      const std::function<void(Chunk)>& use) {
    // A slot holds whole blocks of a source that has its own.
    const std::int64_t unit = std::max<std::int64_t>(source_.piece_frames, 1);
    const std::int64_t length = std::max(chunk_frames / unit * unit, unit);
    const std::int64_t origin = range.start / unit * unit;
    const std::int64_t loads = range.empty() ? 0 : detail::ceil_div(range.stop - origin, length);
    std::deque<Slot> slots(ring_size(length));
    const auto start_load = [&](std::int64_t index) {
      if (index >= loads) return;
      const std::int64_t first = origin + index * length;
      const SampleRange frames = SampleRange{first, first + length}.within(range);
      Slot& slot = slots[index % slots.size()];
      start(slot, frames, room_in(slot, frames));
    };
    try {
      for (std::int64_t index = 0; index < std::ssize(slots); ++index) start_load(index);
      for (std::int64_t index = 0; index < loads; ++index) {
        const Chunk loaded = finish(slots[index % slots.size()]);
        for (auto first = loaded.first_sample; first < loaded.range().stop; first += chunk_frames) {
          use(loaded.slice({first, first + chunk_frames}));
        }
        start_load(index + std::ssize(slots));
      }
    } catch (...) {
      // No task may outlive the memory that it fills.
      stopping_ = true;
      for (Slot& slot : slots) arena_.execute([&] { slot.reading.wait(); });
      throw;
    }
    context_.wait();
  }

  /// Reads one interval into the caller's memory.
  Chunk load(SampleRange frames, T* out) {
    Slot slot;
    start(slot, frames, out);
    return finish(slot);
  }

 private:
  static constexpr bool on_gpu = std::same_as<Space, Device>;

  struct Slot {
    Buffer<T, Space> buffer;
    T* values = nullptr;
    SampleRange frames;
    tbb::task_group reading;
    std::atomic<std::int64_t> next_block;
    std::vector<std::exception_ptr> failures;  ///< One for each block.
  };

  std::int64_t usual_block_frames() const {
    return (on_gpu ? upload_bytes : 1 << 20) / std::int64_t{sizeof(T)} / source_.columns;
  }

  std::int64_t ring_size(std::int64_t slot_frames) const {
    // A lone thread has nobody to read ahead for it.
    const int usual = on_gpu ? 3 : threads_ == 1 ? 1 : 2;
    if (source_.piece_frames == 0) return usual;
    // Blocks may be slow, and end out of order. The spare ones keep the threads busy while the
    // oldest is awaited and used.
    const std::int64_t blocks = threads_ + threads_ / 2;
    return std::max<std::int64_t>(usual, detail::ceil_div(blocks, slot_frames / block_frames_));
  }

  T* room_in(Slot& slot, SampleRange frames) {
    // Kernels may still be reading the chunk that was here, and uploads go by other streams.
    context_.wait();
    const std::int64_t values = frames.size() * source_.columns;
    if (slot.buffer.size() < values) slot.buffer = Buffer<T, Space>(context_, values);
    return slot.buffer.data();
  }

  /// Where the blocks of some frames are counted from.
  std::int64_t block_origin(SampleRange frames) const {
    return source_.piece_frames > 0 ? frames.start / block_frames_ * block_frames_ : frames.start;
  }

  void start(Slot& slot, SampleRange frames, T* out) {
    const std::int64_t blocks = detail::ceil_div(frames.stop - block_origin(frames), block_frames_);
    slot.values = out;
    slot.frames = frames;
    slot.next_block = 0;
    slot.failures.assign(blocks, nullptr);
    arena_.execute([&] {
      for (std::int64_t i = 0; i < blocks; ++i) {
        slot.reading.run([this, &slot] { read_block(slot); });
      }
    });
  }

  /// Takes the slot's next block, so that the file is read forwards however tasks are scheduled.
  void read_block(Slot& slot) {
    const std::int64_t block = slot.next_block++;
    const std::int64_t first = block_origin(slot.frames) + block * block_frames_;
    const SampleRange frames = SampleRange{first, first + block_frames_}.within(slot.frames);
    T* const destination = slot.values + (frames.start - slot.frames.start) * source_.columns;
    try {
      if (stopping_) return;
      if (std::this_thread::get_id() == caller_) stop_if_caller_cancels();
      if constexpr (on_gpu) {
        uploaders_->load(tbb::this_task_arena::current_thread_index(), source_, frames,
                         destination);
      } else {
        source_.read(frames, destination);
      }
    } catch (...) {
      slot.failures[block] = std::current_exception();
    }
  }

  /// The observer may be asked only on the caller's thread, which then tells the others.
  void stop_if_caller_cancels() {
    try {
      stop_if_cancelled(observer_);
    } catch (...) {
      cancellation_ = std::current_exception();
      stopping_ = true;
    }
  }

  Chunk finish(Slot& slot) {
    arena_.execute([&] { slot.reading.wait(); });
    if (cancellation_) std::rethrow_exception(cancellation_);
    stop_if_cancelled(observer_);
    for (const std::exception_ptr& failure : slot.failures) {
      if (failure) std::rethrow_exception(failure);
    }
    return time_major<Space, const T>(slot.values, source_.columns, slot.frames.size())
        .starting_at(slot.frames.start);
  }

  Context<Space>& context_;
  tbb::task_arena& arena_;
  int threads_;
  Frames<T> source_;
  std::int64_t block_frames_;
  std::conditional_t<on_gpu, std::optional<Uploaders<T>>, std::nullptr_t> uploaders_{};
  const Observer& observer_;
  std::thread::id caller_ = std::this_thread::get_id();
  std::exception_ptr cancellation_;
  std::atomic<bool> stopping_ = false;  ///< Blocks that have not begun are no longer read.
};

}  // namespace spikefront::run
