#include "spikefront/stream/events.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "stream/columns.hpp"
#include "stream/window.hpp"
#include "support/instances.hpp"

namespace spikefront {

template <Stored In, class Space>
class EventTracker<In, Space>::State {
 public:
  State(Context<Space>& context, int columns, const std::vector<double>& levels,
        const EventOptions& options)
      : min_duration_(options.min_duration),
        refractory_(options.refractory),
        columns_(context, columns, options.columns, options.gains),
        levels_(detail::upload_per_channel<value_type>(context, "levels", levels, channels())),
        releases_(detail::upload_per_channel<value_type>(context, "releases", options.releases,
                                                         channels())),
        window_(context, channels(), 0, {.aligned = true}),
        crossings_(context, 4096) {
    check(levels, options);
    window_.restart(options.first_sample);
    for (const Direction direction : {Direction::rising, Direction::falling}) {
      if (options.direction != direction && options.direction != Direction::both) continue;
      sides_.push_back({direction, std::vector<Track>(channels())});
    }
  }

  int channels() const { return columns_.channels(); }
  std::int64_t next_sample() const { return window_.range().stop; }

  Events open_events() const {
    Events events;
    for (const Side& side : sides_) {
      for (const Track& track : side.tracks) {
        if (track.open) events.push_back(track.event);
      }
    }
    return events;
  }

  Events push(Context<Space>& context, detail::Chunk<In, Space> chunk) {
    detail::check_chunk(chunk.traces, columns_.columns(), finished_);
    detail::check_chunk_is_next(chunk.traces, next_sample());
    if (chunk.traces.samples == 0) return {};
    window_.keep_last(1);
    const auto added = window_.extend(context, chunk.traces.samples);
    convert(context, columns_.input(inbox_.fetch(context, chunk)), added,
            columns_.template options<ConvertOptions>());
    Events closed;
    for (Side& side : sides_) follow(context, side, added.range(), closed);
    return sorted_by(&Event<value_type>::offset, std::move(closed));
  }

  Events finish() {
    detail::require(!finished_, "the stream is finished already");
    finished_ = true;
    Events open = open_events();
    sides_.clear();
    return sorted_by(&Event<value_type>::onset, std::move(open));
  }

 private:
  struct Track {
    bool open = false;
    Event<value_type> event{};      ///< The open one, with its peak so far.
    std::int64_t last_offset = -1;  ///< Of the last event that was kept, if any.
  };

  struct Side {
    Direction direction;
    std::vector<Track> tracks;
  };

  static void check(const std::vector<double>& levels, const EventOptions& options) {
    detail::require(!levels.empty(), "levels is empty, but needs a value per channel");
    for (std::size_t c = 0; c < levels.size(); ++c) {
      const double release = options.releases.empty() ? levels[c] : options.releases[c];
      detail::require(release <= levels[c],
                      "channel {} has the release {}, which must be at most its level, {}", c,
                      release, levels[c]);
    }
    detail::require(options.min_duration >= 0 && options.refractory >= 0,
                    "min_duration and refractory are {} and {}, but must not be negative",
                    options.min_duration, options.refractory);
    detail::check_first_sample(options.first_sample);
  }

  static Events sorted_by(std::int64_t Event<value_type>::* sample, Events events) {
    std::sort(events.begin(), events.end(), [&](const auto& a, const auto& b) {
      return std::tie(a.*sample, a.channel, b.direction) <
             std::tie(b.*sample, b.channel, a.direction);
    });
    return events;
  }

  /// Appends to `closed` what one direction closes within `range`.
  void follow(Context<Space>& context, Side& side, SampleRange range, Events& closed) {
    Events events;
    for (const auto [sample, channel, kind] : all_crossings(context, side.direction, range)) {
      Track& track = side.tracks[channel];
      if (kind == Crossing::up) {
        const bool refractory = track.last_offset >= 0 && sample - track.last_offset < refractory_;
        if (track.open || refractory) continue;
        track.open = true;
        track.event = {sample,        -1, channel, sample, detail::not_a_number<value_type>,
                       side.direction};
      } else if (std::exchange(track.open, false) && sample - track.event.onset >= min_duration_) {
        track.last_offset = track.event.offset = sample;
        events.push_back(track.event);
      }
    }
    for (const Track& track : side.tracks) {
      if (track.open) events.push_back(track.event);
    }
    update_peaks(context, side.direction, range, events);
    for (const auto& event : events) {
      (event.offset < 0 ? side.tracks[event.channel].event : closed.emplace_back()) = event;
    }
  }

  std::vector<Entry<Crossing>> all_crossings(Context<Space>& context, Direction direction,
                                             SampleRange range) {
    while (true) {
      find_crossings(context, window_.traces(), levels_, crossings_,
                     {.direction = direction, .releases = releases_, .range = range});
      const ListCounts result = counts(context, crossings_);
      if (result.whole()) return detail::download_entries(context, crossings_.ref(), result.found);
      crossings_ = CrossingList<Space>(context, result.found + result.found / 2);
    }
  }

  /// Takes into each event's peak its samples within `range`.
  void update_peaks(Context<Space>& context, Direction direction, SampleRange range,
                    Events& events) {
    std::vector<Stretch> intervals;
    intervals.reserve(events.size());
    for (const auto& event : events) {
      intervals.push_back({event.channel, std::max(event.onset, range.start),
                           event.offset < 0 ? range.stop : event.offset});
    }
    const std::int64_t count = std::ssize(intervals);
    detail::reserve(context, extrema_, count);
    const auto extrema = extrema_.span().subspan(0, count);
    find_extrema(context, window_.traces(),
                 detail::upload_into(context, intervals.data(), count, intervals_), extrema,
                 {direction});
    const auto sign = detail::sign_of<value_type>(direction);
    auto event = events.begin();
    for (const auto [sample, value] : download(context, extrema)) {
      if (std::isnan(event->value) || sign * value > sign * event->value) {
        event->peak = sample;
        event->value = value;
      }
      ++event;
    }
  }

  std::int64_t min_duration_;
  std::int64_t refractory_;
  detail::Columns<value_type, Space> columns_;
  Buffer<value_type, Space> levels_;
  Buffer<value_type, Space> releases_;
  detail::Inbox<In, Space> inbox_;
  detail::Window<value_type, Space> window_;
  CrossingList<Space> crossings_;
  Buffer<Stretch, Space> intervals_;
  Buffer<Extremum<value_type>, Space> extrema_;
  std::vector<Side> sides_;
  bool finished_ = false;
};

template <Stored In, class Space>
EventTracker<In, Space>::EventTracker(Context<Space>& context, int columns,
                                      const std::vector<double>& levels,
                                      const EventOptions& options)
    : state_(std::in_place, context, columns, levels, options) {}

template <Stored In, class Space>
int EventTracker<In, Space>::channels() const {
  return state_->channels();
}

template <Stored In, class Space>
std::int64_t EventTracker<In, Space>::next_sample() const {
  return state_->next_sample();
}

template <Stored In, class Space>
auto EventTracker<In, Space>::open_events() const -> Events {
  return state_->open_events();
}

template <Stored In, class Space>
auto EventTracker<In, Space>::push_chunk(Context<Space>& context, detail::Chunk<In, Space> chunk)
    -> Events {
  return state_->push(context, chunk);
}

template <Stored In, class Space>
auto EventTracker<In, Space>::finish() -> Events {
  return state_->finish();
}

#define SPIKEFRONT_INSTANTIATE(Space)               \
  template class EventTracker<std::int16_t, Space>; \
  template class EventTracker<float, Space>;        \
  template class EventTracker<double, Space>;
SPIKEFRONT_FOR_EACH_SPACE(SPIKEFRONT_INSTANTIATE)
#undef SPIKEFRONT_INSTANTIATE

}  // namespace spikefront
