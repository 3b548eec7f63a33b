// Buffers of more than 2^31 values. A short pattern is repeated along time by copies on the GPU,
// so the right answer for any interval follows from the oracle's for the pattern.

#include <optional>

#include "spikefront/convert.hpp"
#include "spikefront/crossings.hpp"
#include "spikefront/filter.hpp"
#include "spikefront/noise.hpp"
#include "spikefront/peaks.hpp"
#include "spikefront/reference.hpp"
#include "spikefront/templates.hpp"
#include "support/fixture.hpp"

namespace spikefront::test {
namespace {

constexpr int channels = 384;
constexpr std::int64_t period = 1001;
constexpr std::int64_t periods = 5610;
constexpr std::int64_t samples = period * periods;
static_assert((channels - 1) * samples > std::int64_t{1} << 31);

class HugeDeviceTest : public testing::TestWithParam<Layout> {
 protected:
  void SetUp() override {
    SPIKEFRONT_SKIP_WITHOUT_GPU();
    gpu.emplace(make_context<Device>());
    if (gpu->free_memory() < std::size_t{15} << 30) GTEST_SKIP() << "needs 15 GiB on the card";
    x = allocate(values_);
  }

  template <class T>
  Traces<T, Device> allocate(Buffer<T, Device>& buffer) {
    buffer = Buffer<T, Device>(*gpu, channels * samples);
    return GetParam() == Layout::time_major
               ? time_major<Device>(buffer.data(), channels, samples)
               : channel_major<Device>(buffer.data(), channels, samples);
  }

  template <class T>
  void fill(Traces<T, Device> traces) {
    const Placed<T, Device> placed(*gpu, pattern, {GetParam()});
    for (std::int64_t start = 0; start < samples; start += period) {
      copy(*gpu, placed.view(), traces.slice({start, start + period}));
    }
    gpu->wait();
  }

  /// One period of `x`.
  Signals read(std::int64_t index) {
    const Placed<float, Device> part(*gpu, channels, period, {GetParam()});
    copy(*gpu, x.slice({index * period, (index + 1) * period}), part.view());
    return part.read();
  }

  void expect_periods(const Signals& expected) {
    const std::int64_t at_the_limit = (std::int64_t{1} << 31) / channels / period;
    for (const std::int64_t index : {std::int64_t{0}, at_the_limit, periods - 1}) {
      EXPECT_TRUE(same(read(index), expected)) << "period " << index;
    }
  }

  static Hits repeated(const Hits& hits, Order order) {
    Hits all;
    for (std::int64_t start = 0; start < samples; start += period) {
      for (const Hit& hit : hits) all.push_back({start + hit.sample, hit.channel, hit.value});
    }
    return order == Order::by_time ? all : oracle::by_channel(all);
  }

  std::optional<Context<Device>> gpu;
  Signals pattern = Random(1).recording(channels, period);
  Traces<float, Device> x;

 private:
  Buffer<float, Device> values_;
};
INSTANTIATE_TEST_SUITE_P(, HugeDeviceTest,
                         testing::Values(Layout::time_major, Layout::channel_major),
                         [](const auto& each) {
                           return each.param == Layout::time_major ? "TimeMajor" : "ChannelMajor";
                         });

TEST_P(HugeDeviceTest, ReferenceAndNoise) {
  fill(x);
  EXPECT_TRUE(same(cast<double>(measure_noise(*gpu, x)), oracle::noise(pattern, in_float)));

  subtract_reference(*gpu, x, x, {.method = Reference::median});
  Signals expected = oracle::subtract_median(pattern, in_float).traces;
  expect_periods(expected);

  subtract_reference(*gpu, x, x, {.method = Reference::mean});
  expected = oracle::subtract_mean(expected, in_float).traces;
  expect_periods(expected);

  std::vector<std::int32_t> shanks(channels);
  for (int c = 0; c < channels; ++c) shanks[c] = c / 96;
  const Groups<Device> groups(*gpu, shanks);
  subtract_reference(*gpu, x, x, {.groups = &groups});
  expect_periods(oracle::subtract_median(expected, in_float, shanks).traces);
}

TEST_P(HugeDeviceTest, PeaksCrossingsAndTemplates) {
  pattern(0, 500) = pattern(200, 1) = pattern(channels - 1, period - 2) = 9000;
  fill(x);
  const std::vector<double> heights(channels, 5000);
  const auto placed_heights = upload(*gpu, cast<float>(heights));
  for (const Order order : {Order::by_time, Order::by_channel}) {
    const auto peaks =
        find_peaks(*gpu, x, placed_heights, {.polarity = Polarity::positive, .order = order});
    EXPECT_TRUE(
        same(hits_of(download(*gpu, peaks)), repeated(oracle::peaks(pattern, heights, 1), order)));
    const auto crossings = find_crossings(*gpu, x, placed_heights, {.order = order});
    EXPECT_TRUE(same(hits_of(download(*gpu, crossings)),
                     repeated(oracle::crossings(pattern, heights, 1), order)));
  }

  const auto stretch =
      upload(*gpu, std::vector<Stretch>{{channels - 1, samples - period, samples}});
  Guarded<Extremum<float>, Device> extremum(*gpu, 1);
  find_extrema(*gpu, x, stretch, extremum.span());
  EXPECT_EQ(extremum.read().front().sample, samples - 2);

  Templates<Device> templates(*gpu, channels, 1);
  const auto spikes =
      upload(*gpu, std::vector<std::int64_t>{100, samples - period + 300, samples - 1});
  const auto labels = upload(*gpu, std::vector<std::int32_t>(3));
  templates.add(*gpu, x, spikes.span(), labels);
  oracle::Templates expected{{line(channels, channels).front()}};
  expected.add(pattern, {100, 300, period - 1}, {0, 0, 0});
  EXPECT_TRUE(same(download(*gpu, templates.means()), expected.means));
}

TEST_P(HugeDeviceTest, ConvertAndFilter) {
  Buffer<std::int16_t, Device> raw_values;
  const auto raw = allocate(raw_values);
  fill(raw);
  convert(*gpu, raw, x);
  expect_periods(pattern);

  // The end of the whole equals a piece that is filtered in a small buffer.
  const Butterworth filter({30000});
  const SampleRange last{samples - period, samples};
  const SampleRange support = filter.support(last).within(raw.range());
  const Placed<std::int16_t, Device> input(*gpu, channels, support.size(),
                                           {.layout = GetParam(), .first_sample = support.start});
  const Placed<float, Device> output(*gpu, channels, period, {.first_sample = last.start});
  copy(*gpu, raw.slice(support), input.view());
  filter_zero_phase(*gpu, input.view(), filter, output.view());
  filter_zero_phase(*gpu, raw, filter, x);
  EXPECT_TRUE(same(read(periods - 1), output.read()));
}

}  // namespace
}  // namespace spikefront::test
