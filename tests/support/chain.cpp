#include "support/chain.hpp"

#include "spikefront/convert.hpp"
#include "spikefront/crossings.hpp"
#include "spikefront/noise.hpp"
#include "spikefront/peaks.hpp"

namespace spikefront::test {
namespace {

std::vector<std::int32_t> odd_and_even(int channels) {
  std::vector<std::int32_t> group_of(channels);
  for (int c = 0; c < channels; ++c) group_of[c] = c % 2;
  return group_of;
}

}  // namespace

template <class Space>
Chain<Space>::Chain(Context<Space>& context, const Signals& recording, Layout layout)
    : raw_(context, recording),
      filtered_(context, recording.channels, recording.samples, {layout}),
      converted_(context, recording.channels, recording.samples, {layout}),
      causal_(context, Butterworth({30000}), recording.channels),
      groups_(context, odd_and_even(recording.channels)),
      neighbours_(context, channel_rows(line(recording.channels, 2))),
      noise_(context, recording.channels),
      heights_(upload(context, std::vector<float>(recording.channels, 25))),
      candidates_(context, std::ssize(recording.values) / 8),
      spikes_(context, candidates_.capacity()),
      crossings_(context, candidates_.capacity()),
      templates_(context, recording.channels, neighbours_.rows()) {}

template <class Space>
void Chain<Space>::run(Context<Space>& context) {
  const auto x = filtered_.view();
  filter_zero_phase(context, raw_.view(), Butterworth({30000}), x);
  subtract_reference(context, x, x);
  measure_noise(context, x, noise_);
  find_peaks(context, x, heights_, candidates_);
  deduplicate(context, candidates_, neighbours_, spikes_);
  templates_.reset(context);
  templates_.add(context, x, spikes_, {spikes_.ref().channels, spikes_.capacity()});

  const auto y = converted_.view();
  convert(context, raw_.view(), y);
  causal_.reset(context);
  causal_.apply(context, y, y);
  subtract_reference(context, y, y, {.method = Reference::mean, .groups = &groups_});
  find_crossings(context, y, heights_, crossings_, {.order = Order::by_channel});
}

template <class Space>
std::vector<double> Chain<Space>::results(Context<Space>& context) const {
  std::vector<double> numbers = cast<double>(download(context, noise_));
  const auto append = [&](const std::vector<double>& more) {
    numbers.insert(numbers.end(), more.begin(), more.end());
  };
  for (const Hits& hits :
       {hits_of(download(context, spikes_)), hits_of(download(context, crossings_))}) {
    EXPECT_FALSE(hits.empty());
    for (const auto [sample, channel, value] : hits) {
      append({static_cast<double>(sample), static_cast<double>(channel), value});
    }
  }
  append(download(context, templates_.means()));
  append(download(context, templates_.m2()));
  append(filtered_.read().values);
  append(converted_.read().values);
  return numbers;
}

template class Chain<Host>;
#if SPIKEFRONT_HAS_CUDA
template class Chain<Device>;
#endif

}  // namespace spikefront::test
