// Works tile by tile, so that memory is read once: find the centres of a tile, then subtract them
// while the next tile is on its way.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/reference.cpp"
#include <hwy/foreach_target.h>

#include <hwy/cache_control.h>
#include <algorithm>
#include "cpu/centres-inl.hpp"
#include "spikefront/detail/reference.hpp"

HWY_BEFORE_NAMESPACE();
namespace spikefront::detail::HWY_NAMESPACE {
namespace {

/// Writes `from - centre(d, index)`. With `streams`, whole cache lines bypass the cache, which
/// saves reading them before they are overwritten.
template <class T, class Centre>
HWY_INLINE void subtract_row(const T* from, T* to, std::int64_t size, bool streams, Centre centre) {
  const auto subtract = [=](std::int64_t first, std::int64_t last) HWY_ATTR {
    for_each_vector<T>(last - first, [=](auto d, std::int64_t i) HWY_ATTR {
      hn::StoreU(hn::Sub(hn::LoadU(d, from + first + i), centre(d, first + i)), d, to + first + i);
    });
  };
  constexpr std::int64_t line = whole_lines<T>(1);
  std::int64_t done = 0;
  if (streams && size >= 2 * line) {
    const Full<T> d;
    done = (-reinterpret_cast<std::intptr_t>(to) & (cache_line - 1)) / std::int64_t{sizeof(T)};
    subtract(0, done);
    for (const std::int64_t stop = size - (size - done) % line; done < stop; done += lanes<T>) {
      hn::Stream(hn::Sub(hn::LoadU(d, from + done), centre(d, done)), d, to + done);
    }
  }
  subtract(done, size);
}

/// Whether to work along time-major rows as they are. Else they are transposed there and back.
template <class T>
bool works_along_rows(const ReferenceJob<T, Host>& job) {
  constexpr int least_mean_run = 16;
  const GroupTable& groups = job.groups;
  if (!job.input.is_time_major()) return false;
  if (job.method == Reference::mean) {
    return groups.group_of == nullptr && groups.largest >= mean_partials;
  }
  int runs = 1;
  for (int c = 1; groups.group_of != nullptr && c < job.input.channels; ++c) {
    runs += groups.group_of[c] != groups.group_of[c - 1] ? 1 : 0;
  }
  return groups.largest > largest_sorted_group && runs * least_mean_run <= job.input.channels;
}

/// What one thread needs to reference tiles of up to `length` samples.
template <class T>
class Referencer {
 public:
  struct Plan {
    std::int64_t length;
    bool transposes;
    bool streams;
  };

  static std::int64_t scratch_size(const ReferenceJob<T, Host>& job, const Plan& plan) {
    return centres_scratch<T>(job.groups.largest) +
           tile_pitch<T>(plan.length) * (plan.transposes ? 1 + job.input.channels : 1);
  }

  Referencer(const ReferenceJob<T, Host>& job, const Plan& plan, T* scratch)
      : job_(job),
        plan_(plan),
        scratch_(scratch),
        centres_(scratch + centres_scratch<T>(job.groups.largest)) {}

  void reference_tile(std::int64_t index) {
    const SampleRange range = piece_of(job_.input.range(), plan_.length, index);
    const View<const T> input = job_.input.slice(range);
    const View<T> output = job_.output.slice(range);
    ahead_ = Lookahead(job_.input.slice({range.stop, range.stop + plan_.length}));
    if (!plan_.transposes) return reference_groups(input, output);
    const std::int64_t pitch = tile_pitch<T>(plan_.length);
    const View<T> tile =
        tile_at(centres_ + pitch, Layout::channel_major, input.channels, range, pitch);
    copy_tile(input, tile);
    reference_groups(tile, tile);
    copy_tile(read_only(tile), output);
  }

 private:
  void reference_groups(const View<const T>& input, const View<T>& output) {
    const GroupTable& groups = job_.groups;
    for (int group = 0; group < groups.count; ++group) {
      const Members members{
          groups.members == nullptr ? nullptr : groups.members + groups.offsets[group],
          groups.size(group)};
      find_centres(input, members);
      if (members.channels == nullptr) {
        subtract(input, output);
      } else {
        for_each_run(members.channels, members.size, [&](int first, int count) {
          subtract(channels_of(input, members[first], count),
                   channels_of(output, members[first], count));
        });
      }
      if (job_.reference.data == nullptr) continue;
      copy_tile(channel_major<Host, const T>(centres_, 1, input.samples),
                channels_of(job_.reference.slice(input.range()), group, 1));
    }
    if (groups.group_of == nullptr || input.data == output.data) return;
    for (int c = 0; c < input.channels; ++c) {
      if (groups.group_of[c] < 0) copy_tile(channels_of(input, c, 1), channels_of(output, c, 1));
    }
  }

  void find_centres(const View<const T>& input, Members members) {
    if (members.size == 0) {
      std::fill_n(centres_, input.samples, not_a_number<T>);
      return;
    }
    const bool mean = job_.method == Reference::mean;
    const bool by_rows = input.is_time_major() || (!mean && members.size > largest_sorted_group);
    const std::int64_t length = by_rows ? select_batch : chunk_samples;
    for (std::int64_t i = 0; i * length < input.samples; ++i) {
      const View<const T> chunk = input.slice(piece_of(input.range(), length, i));
      T* const centres = centres_ + i * length;
      if (mean && by_rows) {
        means_of_rows(chunk, scratch_, centres);
      } else if (mean) {
        means_of_channels(chunk, members, scratch_, centres, ahead_);
      } else if (by_rows) {
        medians_by_search(chunk, members, scratch_, centres, ahead_);
      } else {
        medians_by_sorting(chunk, members, scratch_, centres);
      }
    }
  }

  void subtract(View<const T> input, View<T> output) {
    const std::int64_t size = input.row_length();
    const std::int64_t lines = std::min(ceil_div(size * std::int64_t{sizeof(T)}, cache_line),
                                        ceil_div(ahead_.lines(), input.rows()));
    const T* const centres = centres_;
    Lookahead ahead = ahead_;
    for (std::int64_t row = 0; row < input.rows(); ++row) {
      const T* const from = input.data + row * input.pitch;
      T* const to = output.data + row * output.pitch;
      ahead.fetch(lines);
      if (input.is_time_major()) {
        subtract_row(from, to, size, plan_.streams,
                     [centre = centres[row]](auto d, std::int64_t)
                         HWY_ATTR { return hn::Set(d, centre); });
      } else {
        subtract_row(from, to, size, plan_.streams,
                     [=](auto d, std::int64_t i) HWY_ATTR { return hn::LoadU(d, centres + i); });
      }
    }
    ahead_ = ahead;
  }

  const ReferenceJob<T, Host>& job_;
  Plan plan_;
  T* scratch_;
  T* centres_;
  Lookahead ahead_;
};

template <class T>
typename Referencer<T>::Plan plan_for(Context<Host>& context, const ReferenceJob<T, Host>& job) {
  constexpr std::int64_t beyond_cache = 32 << 20;
  constexpr std::int64_t longest_tile = 2048;
  const View<const T>& input = job.input;
  const std::int64_t sample_bytes = input.channels * std::int64_t{sizeof(T)};
  const bool along_rows = works_along_rows(job);
  const bool transposes = input.is_time_major() && !along_rows;
  // Channel-major rows must be long enough for memory to deliver them at full speed.
  const std::int64_t least = along_rows ? select_batch : transposes ? chunk_samples : 256;
  const TuningTable& table =
      job.method == Reference::mean ? TuningOf<Host>::mean : TuningOf<Host>::median;
  const std::int64_t usual =
      round_up(std::min(table.in(input.layout).usual_tile(sample_bytes), longest_tile), least);
  return {.length = std::min(choose_tile(context, table, input, usual), input.samples),
          .transposes = transposes,
          .streams = !transposes && input.data != job.output.data &&
                     input.samples * sample_bytes > beyond_cache};
}

template <class T>
void execute(Context<Host>& context, const ReferenceJob<T, Host>& job) {
  const auto plan = plan_for(context, job);
  const std::int64_t size = Referencer<T>::scratch_size(job, plan);
  const Team team(context, ceil_div(job.input.samples, plan.length),
                  plan.length * job.input.channels * std::int64_t{sizeof(T)});
  const auto [scratch] = scratch_arrays<T>(context, size * team.size());
  team.share([&](std::int64_t first, std::int64_t last, int worker) {
    Referencer<T> referencer(job, plan, scratch + worker * size);
    for (std::int64_t tile = first; tile < last; ++tile) referencer.reference_tile(tile);
    if (plan.streams) hwy::FlushStream();
  });
}

}  // namespace
}  // namespace spikefront::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spikefront::detail {

// Tiles are in samples, and their budget in bytes: a part of the first-level cache.
constinit const TuningTable TuningOf<Host>::mean{
    .operation = "mean",
    .time_major = {.usual = {.tile = 1}, .tile_budget = 16 << 10, .tiles = {8, 16, 32, 64, 256}},
    .channel_major = {
        .usual = {.tile = 1}, .tile_budget = 16 << 10, .tiles = {64, 128, 256, 512, 1024}}};
constinit const TuningTable TuningOf<Host>::median{
    .operation = "median",
    .time_major = {.usual = {.tile = 1}, .tile_budget = 16 << 10, .tiles = {8, 16, 32, 64, 256}},
    .channel_major = {
        .usual = {.tile = 1}, .tile_budget = 16 << 10, .tiles = {64, 128, 256, 512, 1024}}};

}  // namespace spikefront::detail
SPIKEFRONT_RUN_FLOAT_AND_DOUBLE(ReferenceJob)
#endif
