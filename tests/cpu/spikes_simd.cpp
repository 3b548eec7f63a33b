// Spikes and their drift have the same bits with every instruction set and number of threads.

#include <hwy/targets.h>

#include "spikefront/stream/matcher.hpp"
#include "support/matching.hpp"
#include "support/spikes.hpp"

namespace spikefront::test {
namespace {

/// A context that finds only `target`, or else the build's baseline.
Context<Host> limited_to(std::int64_t target, int threads) {
  hwy::SetSupportedTargetsForTest(target);
  Context<Host> context({.threads = threads, .tuning = {.use_cache = false}});
  hwy::SetSupportedTargetsForTest(0);
  return context;
}

TEST(SpikesOnEverySimdTarget, HaveTheBaselinesBits) {
  Random random(1);
  const std::vector<Site> sites = columns_of_sites(60, 3);
  PointSources made = point_sources(random, sites, 203, 0.3);
  made.traces(7, 500) = nan;
  made.traces(40, 900) = inf;
  const Listed spikes{made.spikes, std::ssize(made.spikes)};
  const std::vector<double> basis = random.signals(7, 20, Distribution::gaussian).values;
  const SpikeTrain train = spikes_of(random, {.seconds = 12, .length = 800, .units = 40});
  const auto results = [&](Context<Host> context) {
    std::vector<double> all = train.drift(context).displacement;
    EXPECT_EQ(all.size(), 24U);
    for (const Precision precision : {in_float, in_double}) {
      for (const Describing& call :
           {Describing{line(60, 9), {5, 20}}, Describing{line(60, 9), {5, 20}, basis},
            Describing{.sites = sites}, Describing{.sites = sites, .locate = {Locate::centre}}}) {
        const auto values = describe(context, precision, made.traces, spikes, call, {});
        all.insert(all.end(), values.begin(), values.end());
      }
    }
    return all;
  };
  const std::vector<double> expected = results(limited_to(HWY_SCALAR, 1));
  for (const std::int64_t target : {HWY_NEON, HWY_AVX2, HWY_AVX3}) {
    if ((hwy::SupportedTargets() & target) == 0) continue;
    EXPECT_TRUE(same(results(limited_to(target, 3)), expected)) << hwy::TargetName(target);
  }
}

TEST(SpikesOnEverySimdTarget, SoHaveTheirMatches) {
  Random random(2);
  const UnitBank bank = made_up_units(20, 8, 1);
  const Signals x = firing(random, bank, 2500, 200).traces;
  const auto results = [&](Context<Host> context) {
    const Placed<float, Host> traces(context, x);
    const TemplateMatcher matcher(context, bank, {.motion = {{0, {{0}, {0}, {3}}}}});
    Matcher<float, Host> live(context, x.channels, 600, bank, {.live = true});
    return std::pair(download(context, matcher.find(context, traces.view())),
                     download(context, live.push(context, traces.view().slice({0, 600})).spikes));
  };
  const auto expected = results(limited_to(HWY_SCALAR, 1));
  ASSERT_GT(expected.second.size(), 10);
  for (const std::int64_t target : {HWY_NEON, HWY_AVX2, HWY_AVX3}) {
    if ((hwy::SupportedTargets() & target) == 0) continue;
    EXPECT_TRUE(results(limited_to(target, 3)) == expected) << hwy::TargetName(target);
  }
}

}  // namespace
}  // namespace spikefront::test
