#include "spikefront/stream/detector.hpp"

#include <algorithm>
#include <utility>

#include "estimate/noise_tally.hpp"
#include "estimate/noise_windows.hpp"
#include "spikefront/blanking.hpp"
#include "stream/chain.hpp"
#include "stream/finders/search.hpp"
#include "stream/pipeline.hpp"
#include "support/instances.hpp"

namespace spikefront {
namespace {

using detail::require;

DetectorOptions checked(DetectorOptions options) {
  require(options.window >= 0 && options.before >= 0 && options.after >= 0,
          "window, before and after are {}, {} and {}, but must not be negative", options.window,
          options.before, options.after);
  detail::check_range("range", options.range);
  require(!options.live || options.range == SampleRange{},
          "range is [{}, {}), but live mode reports everything", options.range.start,
          options.range.stop);
  require(options.noise_samples >= 0 && options.noise_samples <= detail::longest_chunk,
          "noise_samples is {}, but must be 0 to 2^40", options.noise_samples);
  require(!options.matching || options.polarity != Polarity::both,
          "polarity is both, but matching takes a shape of one sign");
  require(options.live || options.noise_samples == 0,
          "noise_samples is for live mode: estimate_noise measures a recording");
  return options;
}

/// The traces are ahead of a score by the taps after its origin.
std::int64_t look_ahead_for(const DetectorOptions& options) {
  const std::int64_t lag =
      options.matching ? options.matching->shape.length - 1 - options.matching->shape.origin : 0;
  return std::max(options.window + std::int64_t{1}, options.after - 1 - lag);
}

}  // namespace

template <Stored In, class Space>
class Detector<In, Space>::State {
 public:
  using T = value_type;

  State(Context<Space>& context, int columns, std::int64_t max_chunk,
        const DetectorOptions& options, detail::Stages<T, Space> more)
      : live_(options.live),
        matched_(options.matching.has_value()),
        before_(options.before),
        after_(options.after),
        look_back_(std::max<std::int64_t>(options.window + std::int64_t{1}, options.before)),
        look_ahead_(look_ahead_for(options)),
        range_(detail::recordable(options.range)),
        pipeline_(context, {columns, max_chunk, look_back_ + look_ahead_, live_},
                  options.preprocess, std::move(more),
                  matched_ ? detail::stages_for<T>(context, *options.matching)
                           : detail::Stages<T, Space>{}),
        search_(context, pipeline_.channels(), longest_search(), options),
        stream_samples_(context, live_ ? search_.spikes().capacity : 0),
        recent_(context, options.noise_samples * pipeline_.channels()),
        recent_blanked_(context, options.noise_samples) {}

  const detail::Pipeline<In, Space>& pipeline() const { return pipeline_; }
  SampleRange input_range() const { return pipeline_.input_for(needed_traces()); }
  std::int64_t latency() const { return look_ahead_ + pipeline_.latency(); }
  std::int64_t capacity() const { return search_.spikes().capacity; }
  BlankMask<Space> blanked() { return pipeline_.blanked(); }
  Span<T, Space> heights() { return search_.heights(); }

  /// Pushes zeros in every class of sizes, so that the context has the scratch memory, the tuning
  /// and the kernels that live pushes need.
  void rehearse(Context<Space>& context, std::int64_t max_chunk) {
    const auto zeros = detail::zeros<In>(context, max_chunk * pipeline_.columns());
    reset(context, 0);
    for (std::int64_t samples = max_chunk;; samples = detail::ceil_div(samples, 2)) {
      push(context, time_major<Space>(zeros.data(), pipeline_.columns(), samples));
      if (samples == 1) break;
    }
    context.wait();
  }

  void reset(Context<Space>& context, std::int64_t first_sample) {
    detail::check_first_sample(first_sample);
    pipeline_.restart(context, needed_traces(), first_sample);
    unreported_ = range_.within({first_sample, INT64_MAX});
    search_.forget(context);
    gathered_ = search_.take_gathered(context);
  }

  Result push(Context<Space>& context, detail::Chunk<In, Space> chunk) {
    if (live_) {
      pipeline_.push(context, chunk);
      remember(context, chunk.traces.samples);
      return search_live(context, look_ahead_, chunk.traces.samples);
    }
    pipeline_.push(context, chunk, [&] { gather(context, look_ahead_); });
    return take_gathered(context);
  }

  Result finish(Context<Space>& context) {
    if (live_) {
      pipeline_.catch_up(context);
      pipeline_.finish(context);
      const Result rest = search_live(context, 0, 0);
      context.wait();
      return rest;
    }
    pipeline_.finish(context, [&] { gather(context, look_ahead_); });
    gather(context, 0);
    return take_gathered(context);
  }

  Result latest_for(const TemplateOptions& span) {
    detail::check_span_covers(before_, after_, span);
    return live_ ? relative() : Result{gathered_, pipeline_.output()};
  }

  Result relative() {
    require(live_, "relative() is for live mode");
    return {search_.spikes(), pipeline_.output().starting_at(0)};
  }

  Result catch_up(Context<Space>& context) {
    require(live_, "catch_up() is for live mode");
    pipeline_.catch_up(context);
    return live_result();
  }

  std::optional<NoiseEstimate<T>> running_noise(Context<Space>& context) {
    require(recent_.size() != 0, "running_noise() needs live mode, and noise_samples above 0");
    const detail::LivePosition position = pipeline_.catch_up(context);
    if (position.next - position.first - pipeline_.latency() < ring().samples) return std::nullopt;
    const auto marks = time_major<Space>(recent_blanked_.data(), 1, ring().samples);
    Buffer<T, Space> room;
    const Traces<const T, Space> left =
        detail::without_blanks(context, ring(), blanked_stretches(context, marks), room);
    if (!detail::has_enough(left.samples, ring().range())) return std::nullopt;
    std::vector<detail::NoiseTally<T>> tallies(pipeline_.channels());
    const auto windows = detail::measure_window<T>(context, left);
    for (std::size_t c = 0; c < tallies.size(); ++c) tallies[c].add(windows[c]);
    return detail::estimate_from(tallies);
  }

 private:
  std::int64_t longest_search() const {
    return std::max(pipeline_.max_slice(), look_ahead_ + (live_ ? pipeline_.latency() : 0));
  }

  SampleRange needed_traces() const {
    if (range_.empty()) return range_;
    return {range_.start - look_back_, range_.stop + look_ahead_};
  }

  /// Offline, searches all but the last `margin` samples of what is new.
  void gather(Context<Space>& context, std::int64_t margin) {
    const Traces<T, Space> traces = pipeline_.score();
    const SampleRange report{unreported_.start, unreported_.clamp(traces.range().stop - margin)};
    search_.gather(context, traces, report);
    unreported_.start = report.stop;
  }

  Result take_gathered(Context<Space>& context) {
    gathered_ = search_.take_gathered(context);
    if (matched_ && gathered_.capacity > 0) {
      detail::run(context, detail::AmplitudesJob<T, Space>{pipeline_.output(), gathered_});
      context.wait();
    }
    return {gathered_, pipeline_.output()};
  }

  Result search_live(Context<Space>& context, std::int64_t margin, std::int64_t pushed) {
    const Traces<T, Space> traces = pipeline_.output();
    const Traces<T, Space> score =
        pipeline_.score().starting_at(pipeline_.score().first_sample - traces.first_sample);
    search_.find(context, score, {score.first_sample + look_back_, score.range().stop - margin},
                 search_.spikes());
    if (matched_) {
      detail::run(context,
                  detail::AmplitudesJob<T, Space>{traces.starting_at(0), search_.spikes()});
    }
    detail::run(context,
                detail::AdvanceJob<T, Space>{pipeline_.output_from_push(), pushed, search_.spikes(),
                                             stream_samples_.data(), pipeline_.position()});
    return live_result();
  }

  Result live_result() {
    ListRef<T, Space> spikes = search_.spikes();
    spikes.samples = stream_samples_.data();
    return {spikes, pipeline_.output()};
  }

  Traces<T, Space> ring() {
    const int channels = pipeline_.channels();
    return time_major<Space>(recent_.data(), channels, recent_.size() / channels);
  }

  void remember(Context<Space>& context, std::int64_t pushed) {
    const std::int64_t samples = std::min(pushed, ring().samples);
    if (samples == 0) return;
    const Traces<T, Space> score = pipeline_.score_from_push();
    const std::int64_t stop = score.range().stop;
    const BlankMask<Space> marks = pipeline_.blanked();
    const std::int64_t push_start = pipeline_.next_sample() - pushed;
    detail::run(context,
                detail::RememberJob<T, Space>{
                    score.slice({stop - samples, stop}), ring(), pipeline_.position(),
                    marks.starting_at(marks.first_sample - push_start), recent_blanked_.data()});
  }

  bool live_;
  bool matched_;
  int before_;
  int after_;
  std::int64_t look_back_;   ///< The samples before a spike that its rivals and waveform need.
  std::int64_t look_ahead_;  ///< The samples after a spike that its rivals and waveform need.
  SampleRange range_;
  SampleRange unreported_;
  detail::Pipeline<In, Space> pipeline_;
  detail::SpikeSearch<T, Space> search_;
  ListRef<T, Space> gathered_;                  ///< Offline: the spikes that were last returned.
  Buffer<std::int64_t, Space> stream_samples_;  ///< Live: the spikes' numbers in the recording.
  Buffer<T, Space> recent_;  ///< Live: the samples of the running noise, as a ring.
  Buffer<std::int16_t, Space> recent_blanked_;
};

template <Stored In, class Space>
Detector<In, Space>::Detector(Context<Space>& context, int columns, std::int64_t max_chunk,
                              Span<const value_type, Host> heights, const DetectorOptions& options,
                              detail::Stages<value_type, Space> more)
    : state_(std::in_place, context, columns, max_chunk, checked(options), std::move(more)) {
  set_heights(context, heights);
  if (options.live) state_->rehearse(context, max_chunk);
  reset(context);
}

template <Stored In, class Space>
int Detector<In, Space>::channels() const {
  return state_->pipeline().channels();
}

template <Stored In, class Space>
SampleRange Detector<In, Space>::input_range() const {
  return state_->input_range();
}

template <Stored In, class Space>
std::int64_t Detector<In, Space>::next_sample() const {
  return state_->pipeline().next_sample();
}

template <Stored In, class Space>
std::int64_t Detector<In, Space>::latency() const {
  return state_->latency();
}

template <Stored In, class Space>
std::int64_t Detector<In, Space>::capacity() const {
  return state_->capacity();
}

template <Stored In, class Space>
auto Detector<In, Space>::finish(Context<Space>& context) -> Result {
  return state_->finish(context);
}

template <Stored In, class Space>
void Detector<In, Space>::reset(Context<Space>& context, std::int64_t first_sample) {
  state_->reset(context, first_sample);
}

template <Stored In, class Space>
std::vector<std::int32_t> Detector<In, Space>::spoilt_channels(Context<Space>& context) const {
  return state_->pipeline().head().spoilt_channels(context);
}

template <Stored In, class Space>
auto Detector<In, Space>::running_noise(Context<Space>& context)
    -> std::optional<NoiseEstimate<value_type>> {
  return state_->running_noise(context);
}

template <Stored In, class Space>
BlankMask<Space> Detector<In, Space>::blanked() {
  return state_->blanked();
}

template <Stored In, class Space>
auto Detector<In, Space>::relative() -> Result {
  return state_->relative();
}

template <Stored In, class Space>
auto Detector<In, Space>::catch_up(Context<Space>& context) -> Result {
  return state_->catch_up(context);
}

template <Stored In, class Space>
auto Detector<In, Space>::own_heights() -> Span<value_type, Space> {
  return state_->heights();
}

template <Stored In, class Space>
auto Detector<In, Space>::push_chunk(Context<Space>& context, detail::Chunk<In, Space> chunk)
    -> Result {
  return state_->push(context, chunk);
}

template <Stored In, class Space>
auto Detector<In, Space>::latest_for(const TemplateOptions& span) -> Result {
  return state_->latest_for(span);
}

#define SPIKEFRONT_INSTANTIATE(In, Space) template class Detector<In, Space>;
SPIKEFRONT_FOR_EACH_STREAM(SPIKEFRONT_INSTANTIATE)
#undef SPIKEFRONT_INSTANTIATE

}  // namespace spikefront
