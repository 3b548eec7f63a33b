#include "spikefront/sampler.hpp"

#include <cmath>
#include <utility>

#include "support/fixture.hpp"

namespace spikefront::test {
namespace {

class Sampler : public TargetTest {
 protected:
  static constexpr int channels = 3;
  static constexpr int samples = 100;

  /// Channel `c` has the value `1000 c + t`, and the features are two samples in a row. Channel 0
  /// fires at every sample, and channel 2, which is far from the others, at every twentieth.
  SpikeSample sampled(int spikes_at_once, int not_a_number_at = -1) {
    std::vector<float> values;
    std::vector<Entry<float>> spikes;
    for (int t = 0; t < samples; ++t) {
      for (int c = 0; c < channels; ++c)
        values.push_back(t == not_a_number_at ? NAN : static_cast<float>(1000 * c + t));
      spikes.push_back({t, 0, 1});
      if (t % 20 == 1) spikes.push_back({t, 2, 1});
    }
    return on_back_end([&]<class Space>(Context<Space>& context) {
      const auto traces = upload(context, values);
      SpikeSampler<Space> sampler(context, {{0, 0}, {0, 20}, {0, 500}}, {{1, 0, 0, 1}, 0, 2},
                                  {.most_spikes = 8});
      for (auto first = spikes.begin(); first != spikes.end();) {
        const auto last = first + std::min<std::int64_t>(spikes_at_once, spikes.end() - first);
        const auto list = upload(context, std::vector(std::exchange(first, last), last));
        sampler.add(context, time_major<Space>(traces.data(), channels, samples), list);
      }
      return std::move(sampler).sample();
    });
  }
};

TEST_P(Sampler, KeepsABoundedEvenShareOfEachHomeHoweverTheSpikesCome) {
  const SpikeSample sample = sampled(1);
  EXPECT_EQ(sample.homes[0].samples, (std::vector<std::int64_t>{0, 16, 32, 48, 64, 80, 96}));
  EXPECT_EQ(sample.homes[0].channels, (std::vector{0, 1}));
  EXPECT_EQ(std::vector(sample.homes[0].features.end() - 4, sample.homes[0].features.end()),
            (std::vector<float>{96, 97, 1096, 1097}));
  EXPECT_TRUE(sample.homes[1].samples.empty());
  EXPECT_EQ(sample.homes[2].features,
            (std::vector<float>{2001, 2002, 2021, 2022, 2041, 2042, 2061, 2062, 2081, 2082}));
  for (const int spikes_at_once : {7, 1000}) EXPECT_EQ(sampled(spikes_at_once), sample);
}

TEST_P(Sampler, PassesOverASpikeWhoseFeaturesAreNoNumbers) {
  EXPECT_EQ(sampled(1000, 22).homes[2].samples, (std::vector<std::int64_t>{1, 41, 61, 81}));
}

SPIKEFRONT_ON_EVERY_BACK_END(Sampler);

}  // namespace
}  // namespace spikefront::test
