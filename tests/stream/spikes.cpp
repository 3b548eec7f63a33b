// The fits to a recording's spikes, and spikes that are described inside a captured graph.

#if SPIKEFRONT_HAS_CUDA
#include <cuda_runtime_api.h>
#endif

#include <algorithm>
#include <numbers>
#include <numeric>

#include "runs.hpp"
#include "spikefront/features.hpp"
#include "spikefront/stream/detector.hpp"
#include "spikefront/stream/spike_fits.hpp"
#include "support/spikes.hpp"

namespace spikefront::test::spike_fits {
namespace {

using Values = std::vector<double>;

constexpr int channels = 6;
constexpr std::int64_t rate = 8000;

class SpikeFitsTest : public StreamTest {
 protected:
  struct Fits {
    FeatureBasis<double> basis;
    SpikeShape shape;

    bool operator==(const Fits&) const = default;
  };

  template <class T, class Space>
  Fits fits_on(Context<Space>& context, T, const Signals& x, int components,
               std::int64_t max_chunk) {
    const std::vector<T> values = cast<T>(x.values);
    const auto all = channel_major<Host>(values.data(), x.channels, x.samples);
    const Source<T> source{x.channels, x.samples, rate,
                           [&](SampleRange range) { return all.slice(range); }, max_chunk};
    const auto basis = fit_feature_basis(context, source, cast<T>(heights), options, components);
    return {{{cast<double>(basis.values), basis.values.before, basis.values.width}, basis.spikes},
            fit_spike_shape(context, source, cast<T>(heights), options)};
  }

  Fits fits(const Signals& x, int components = 3) {
    return on_target(
        [&](auto& context, auto type) { return fits_on(context, type, x, components, 5000); });
  }

  /// A basis is rounded to the type of the traces.
  static double rounding() { return precision().single ? 1e-6 : 1e-12; }

  /// Of the whole run's spikes in the noise windows, on their own channels.
  std::vector<Values> waveforms_in_windows(const Signals& x, int before, int width) {
    const Signals traces = preprocessed_whole(x, options.preprocess);
    std::vector<Values> waveforms;
    for (const Hit& spike : detect(x, chunks_of(x.samples), {heights, options}).spikes) {
      for (int i = 0; i < 5; ++i) {
        const std::int64_t start = (x.samples - rate) * i / 4;
        if (spike.sample < start || spike.sample >= start + rate) continue;
        waveforms.push_back(oracle::waveforms(traces, {spike}, {line(channels, 0), before, width}));
      }
    }
    return waveforms;
  }

  static double dot(const double* a, const double* b) {
    return std::inner_product(a, a + 24, b, 0.0);
  }

  static void expect_orthonormal(const Values& basis) {
    for (std::size_t a = 0; a < basis.size(); a += 24) {
      for (std::size_t b = 0; b < basis.size(); b += 24) {
        ASSERT_NEAR(dot(&basis[a], &basis[b]), a == b ? 1 : 0, rounding());
      }
    }
  }

  Values heights = Values(channels, 30);
  DetectorOptions options{.neighbours = channel_rows(line(channels, 1)), .before = 8, .after = 16};
};
SPIKEFRONT_ON_EVERY_TARGET(SpikeFitsTest);

TEST_P(SpikeFitsTest, TheyAreTheSingularVectorsAndTheMedianOfTheWindowsSpikes) {
  const Signals x = random.recording(channels, 7 * rate);
  options.preprocess = {.band = Band{rate, 300, 3000}};
  const auto [basis, shape] = fits(x);

  // Each is an eigenvector of the products, with more than the mean of the power that is left.
  const std::vector<Values> waveforms = waveforms_in_windows(x, 8, 24);
  ASSERT_EQ(basis.spikes, std::ssize(waveforms));
  ASSERT_GT(basis.spikes, 50);
  expect_orthonormal(basis.values);
  double previous_power = inf;
  double power_left = 0;
  for (const Values& waveform : waveforms) power_left += dot(waveform.data(), waveform.data());
  for (std::size_t row = 0; row < basis.values.size(); row += 24) {
    const double* const vector = &basis.values[row];
    Values image(24);
    for (const Values& waveform : waveforms) {
      const double score = dot(waveform.data(), vector);
      for (int k = 0; k < 24; ++k) image[k] += score * waveform[k];
    }
    const double power = dot(image.data(), vector);
    for (int k = 0; k < 24; ++k) EXPECT_NEAR(image[k] / power, vector[k], 10 * rounding());
    EXPECT_LT(power, previous_power);
    EXPECT_GT(power, power_left / (24 - static_cast<double>(row) / 24));
    EXPECT_GT(*std::max_element(vector, vector + 24), -*std::min_element(vector, vector + 24));
    previous_power = power;
    power_left -= power;
  }

  Values medians;
  const std::vector<Values> brief = waveforms_in_windows(x, 4, 12);
  for (int k = 0; k < 12; ++k) {
    Values scaled;
    for (const Values& waveform : brief) scaled.push_back(waveform[k] / -waveform[4]);
    medians.push_back(oracle::median(scaled, in_double));
  }
  EXPECT_EQ(shape.peak, 4);
  EXPECT_TRUE(same(shape.values, medians));

  auto cpu = make_context<Host>();
  options.range = {100, 200};
  const Fits again =
      precision().single ? fits_on(cpu, 0.F, x, 3, 777) : fits_on(cpu, 0.0, x, 3, 777);
  EXPECT_TRUE(again == (Fits{basis, shape}));
}

TEST_P(SpikeFitsTest, ACausalFilterSettlesBeforeEachWindow) {
  const Signals x = random.recording(channels, 7 * rate);
  options.preprocess = {.band = Band{rate, 300, 3000}, .causal = true};
  const Fits causal = fits(x);
  EXPECT_EQ(causal.basis.spikes, std::ssize(waveforms_in_windows(x, 8, 24)));
  EXPECT_GT(causal.basis.spikes, 50);
  options.preprocess.causal = false;
  options.live = true;
  EXPECT_TRUE(fits(x) == causal);
}

TEST_P(SpikeFitsTest, TheShapeFollowsThePolarityAndNeedsTwentySpikes) {
  for (const Polarity polarity : {Polarity::negative, Polarity::positive}) {
    options.polarity = polarity;
    const double sign = static_cast<int>(polarity);
    Signals x(channels, 3000);
    for (std::int64_t spike = 1; spike < 20; ++spike) x(2, 100 * spike) = 50 * sign;
    const SpikeShape built_in = fits(x).shape;
    EXPECT_EQ(built_in, fits(Signals(channels, 0)).shape);
    EXPECT_EQ(built_in.values[built_in.peak], sign);
    EXPECT_LT(sign * built_in.values[built_in.peak + 4], -0.2);
    x(2, 2500) = 70 * sign;
    EXPECT_TRUE(same(fits(x).shape.values, {0, 0, 0, 0, sign, 0, 0, 0, 0, 0, 0, 0}));
  }
}

TEST_P(SpikeFitsTest, CosinesCompleteABasisOfTooFewSpikes) {
  Signals x(channels, 500);
  const FeatureBasis<double> none = fits(x).basis;
  EXPECT_EQ(none.spikes, 0);
  EXPECT_NEAR(none.values[5], std::sqrt(1.0 / 24), rounding());
  EXPECT_NEAR(std::abs(none.values[24]), std::cos(std::numbers::pi / 48) / std::sqrt(12),
              rounding());

  x(1, 100) = x(4, 300) = -50;
  x(4, 310) = nan;
  const FeatureBasis<double> one = fits(x, 24).basis;
  EXPECT_EQ(one.spikes, 1);
  EXPECT_NEAR(one.values[8], 1, rounding());
  expect_orthonormal(one.values);
}

TEST_P(SpikeFitsTest, BadArgumentsAreRefused) {
  const Signals x(channels, 100);
  EXPECT_TRUE(refused([&] { fits(x, 25); }, {"24", "25"}));
  EXPECT_TRUE(refused([&] { fits(x, 0); }, {"components"}));
  EXPECT_TRUE(refused([&] { fits(Signals(channels + 1, 100)); }, {"7"}));
  options.polarity = Polarity::both;
  EXPECT_TRUE(refused([&] { fits(x); }, {"polarity"}));
  options.after = 2000;
  EXPECT_TRUE(refused([&] { fits(x); }, {"1024", "2008"}));
}

#if SPIKEFRONT_HAS_CUDA
TEST(SpikesOnDevice, AReplayDescribesThoseOfTheLatestPush) {
  SPIKEFRONT_SKIP_WITHOUT_GPU();
  constexpr std::int64_t samples = 200;
  Random random(1);
  const Signals x = random.recording(channels, 20 * samples);
  auto gpu = make_context<Device>();
  Detector<float, Device> detector(gpu, channels, samples, std::vector<float>(channels, 20),
                                   {.preprocess = usual_preprocessing(),
                                    .neighbours = channel_rows(line(channels, 1)),
                                    .live = true});
  const Describing calls[] = {
      {line(channels, 1)},
      {line(channels, 1), {}, random.signals(2, 90, Distribution::ties).values},
      {.sites = columns_of_sites(channels, 2)}};
  const ChannelTable table(gpu, channel_rows(calls[0].rows));
  const auto basis = upload(gpu, Basis{cast<float>(calls[1].basis), 30, 90});
  const Geometry geometry(gpu, calls[2].sites);
  Buffer<float, Host> chunk(gpu, channels * samples);
  Buffer<float, Device> results[] = {{gpu, detector.capacity() * 90 * 3},
                                     {gpu, detector.capacity() * 2 * 3},
                                     {gpu, detector.capacity() * 3}};
  const auto enqueue = [&] {
    const auto [spikes, traces] = detector.relative();
    cut_waveforms(gpu, traces, spikes, table, results[0]);
    extract_features(gpu, traces, spikes, table, basis, results[1]);
    locate_spikes(gpu, traces, spikes, geometry,
                  {reinterpret_cast<Location<float>*>(results[2].data()), detector.capacity()});
  };
  enqueue();
  const std::size_t scratch_blocks = gpu.resources().scratch_blocks.size();
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t replay = nullptr;
  ASSERT_EQ(cudaStreamBeginCapture(gpu.stream(), cudaStreamCaptureModeGlobal), cudaSuccess);
  static_cast<void>(detector.push(gpu, channel_major<Host>(chunk.data(), channels, samples)));
  enqueue();
  ASSERT_EQ(cudaStreamEndCapture(gpu.stream(), &graph), cudaSuccess);
  ASSERT_EQ(cudaGraphInstantiateWithFlags(&replay, graph, 0), cudaSuccess);
  EXPECT_EQ(gpu.resources().scratch_blocks.size(), scratch_blocks);

  auto cpu = make_context<Host>();
  std::size_t total = 0;
  for (std::int64_t start = 0; start < x.samples; start += samples) {
    std::ranges::copy(cast<float>(x.slice(start, start + samples).values), chunk.begin());
    ASSERT_EQ(cudaGraphLaunch(replay, gpu.stream()), cudaSuccess);
    const auto [spikes, traces] = detector.catch_up(gpu);
    const Hits hits = hits_of(download(gpu, spikes), traces.first_sample);
    const std::vector<float> frames = download(gpu, traces);
    Signals window(channels, traces.samples);
    for (int i = 0; i < std::ssize(frames); ++i) window(i % channels, i / channels) = frames[i];
    for (int call = 0; call < 3; ++call) {
      const Values expected =
          describe(cpu, in_float, window, {hits, std::ssize(hits)}, calls[call], {});
      const auto found = download(gpu, results[call].span().subspan(0, std::ssize(expected)));
      EXPECT_TRUE(same(cast<double>(found), expected)) << "call " << call << " at " << start;
    }
    total += hits.size();
  }
  EXPECT_GT(total, 10U);
  cudaGraphExecDestroy(replay);
  cudaGraphDestroy(graph);
}
#endif

}  // namespace
}  // namespace spikefront::test::spike_fits
