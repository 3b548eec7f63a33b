#include "spikefront/artefacts.hpp"

#include <algorithm>
#include <cmath>

#include "support/fixture.hpp"
#include "support/interference.hpp"

namespace spikefront::test {
namespace {

class ArtefactsOf : public TargetTest {
 protected:
  static Signals referenced(const Signals& x) {
    return oracle::subtract_median(x, precision()).traces;
  }

  /// In two calls, each with no more input than it needs.
  Marks found(const Signals& x, const Artefacts& artefacts, const Marks& earlier,
              const Placement& placement = {}) {
    return on_target([&]<class T, class Space>(Context<Space>& context, T) {
      const Placed<T, Space> before(context, x, placement);
      const Placed<T, Space> after(context, referenced(x), placement);
      Guarded<std::int16_t, Space> marks(context, earlier);
      const auto mask =
          time_major<Space>(marks.span().data(), 1, x.samples).starting_at(placement.first_sample);
      const ArtefactFinder<T, Space> finder(context, artefacts);
      for (SampleRange part : {SampleRange{0, x.samples / 3}, {x.samples / 3, x.samples}}) {
        part = shifted(part, placement.first_sample);
        const SampleRange support = finder.support(part);
        finder.add_to(context, before.view().slice(support), after.view().slice(support),
                      mask.slice(part));
      }
      return marks.read();
    });
  }
};

TEST_P(ArtefactsOf, AnySizeAndPlacementFollowsTheOracle) {
  std::int64_t marked = 0;
  for (const int channels : {1, 7, 33, 70}) {
    for (const int samples : {0, 1, 257, 2500}) {
      Signals x = signals(channels, samples, Distribution::gaussian);
      add_artefacts(random, x);
      x = precision()(x);
      if (samples > 0) x(channels / 2, samples / 2) = nan;
      Artefacts artefacts = artefacts_in_line(channels, random.index(30));
      if (channels > 30) artefacts.noise[5] = 0;
      const Marks earlier = cast<std::int16_t>(random.choices({0, 0, 2, join_mark}, samples));
      const Marks expected = oracle::with_artefacts(earlier, x, referenced(x), artefacts);
      marked += std::ranges::count(expected, Blanked::artefact);
      for (const Placement& placement : one_of_each_layout(random)) {
        EXPECT_EQ(found(x, artefacts, earlier, placement), expected)
            << channels << " by " << samples << ", " << placement;
      }
    }
  }
  EXPECT_GT(marked, 200);
}

TEST_P(ArtefactsOf, OnlyOneWideWaveformThatTheReferenceLeavesIsOne) {
  Signals x(24, 500);
  const auto add = [&](int c, int start, double height) {
    for (int t = 0; t < 4; ++t) x(c, start + t) += height;
  };
  for (int c = 0; c < 24; ++c) {
    add(c, 100, -300);                               // The reference removes it.
    add(c, 200, -2000.0 / (1 + (c - 9) * (c - 9)));  // A giant neuron.
    add(c, 300 - c % 4, -150 - 10 * c);              // A burst, in which each has its own time.
    add(c, 400, -150 - 10 * c);
  }
  add(3, 102, -400);
  Marks expected(500);
  std::fill(&expected[395], &expected[409], Blanked::artefact);
  EXPECT_EQ(found(precision()(x), artefacts_in_line(24, 5), Marks(500)), expected);
}

SPIKEFRONT_ON_EVERY_TARGET(ArtefactsOf);

TEST(ArtefactRegions, ReachBeyondANeuronOnAnArrayThatIsWideEnough) {
  const auto in_line = [](int count, double pitch) {
    std::vector<Site> sites(count);
    for (int c = 0; c < count; ++c) sites[c] = {.y = pitch * c, .shank = c % 2};
    return sites;
  };
  const auto ends_of_first_row = [](const ChannelRows& rows) {
    return std::tuple(rows[0].size(), rows[0].front(), rows[0].back());
  };
  EXPECT_EQ(ends_of_first_row(artefact_regions(in_line(100, 10)).distant), std::tuple(25, 16, 40));
  EXPECT_EQ(ends_of_first_row(artefact_regions(in_line(100, 400)).distant), std::tuple(16, 1, 16));
  EXPECT_EQ(ends_of_first_row(artefact_regions(in_line(500, 1)).distant), std::tuple(64, 152, 399));
  EXPECT_EQ(ends_of_first_row(artefact_regions(in_line(100, 10)).nearby), std::tuple(16, 0, 15));
  EXPECT_TRUE(artefact_regions(in_line(31, 10)).distant.channels.empty());
  EXPECT_TRUE(artefact_regions(in_line(4, 400)).distant.channels.empty());
}

TEST(ArtefactFinder, BadArgumentsAreRefused) {
  auto host = make_context<Host>();
  const auto with = [&](const Artefacts& artefacts) {
    return [&host, artefacts] { ArtefactFinder<float, Host>(host, artefacts); };
  };
  EXPECT_TRUE(refused(with({each_alone(2), each_alone(2), {1}, {1, 1}}), {"noise", "1", "2"}));
  EXPECT_TRUE(refused(with({each_alone(1), each_alone(1), {1}, {-1}}), {"referenced_noise", "-1"}));
  EXPECT_TRUE(refused(with({each_alone(1), each_alone(1), {1}, {1}, -2}), {"margin", "-2"}));
  EXPECT_TRUE(
      refused(with({each_alone(1), channel_rows({{1}}), {1}, {1}}), {"distant", "channel 1"}));

  const ArtefactFinder<float, Host> finder(host, {each_alone(1), each_alone(1), {1}, {1}});
  const std::vector<float> values(8);
  Marks marks(8);
  const auto find = [&](int channels, int referenced, int marked) {
    return [&, channels, referenced, marked] {
      finder.add_to(host, time_major<Host>(values.data(), channels, 4),
                    time_major<Host>(values.data(), 1, referenced),
                    time_major<Host>(marks.data(), 1, marked));
    };
  };
  EXPECT_TRUE(refused(find(2, 4, 4), {"2 channels", "1"}));
  EXPECT_TRUE(refused(find(1, 3, 3), {"referenced", "[0, 4)"}));
  EXPECT_TRUE(refused(find(1, 4, 5), {"[0, 5)", "[0, 4)"}));
}

}  // namespace
}  // namespace spikefront::test
