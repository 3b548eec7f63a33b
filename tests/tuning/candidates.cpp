// Every candidate of either back end gives what the CPU's default gives, which the tests of the
// operations hold against the oracle.

#include <gtest/gtest.h>

#include <vector>

#include "spikefront/crossings.hpp"
#include "spikefront/filter.hpp"
#include "spikefront/match.hpp"
#include "spikefront/noise.hpp"
#include "spikefront/peaks.hpp"
#include "spikefront/reference.hpp"
#include "spikefront/templates.hpp"
#include "support/fixture.hpp"
#include "tuning/signal.hpp"
#include "tuning/tuner.hpp"
#include "tuning/units.hpp"

namespace spikefront::test {
namespace {

using detail::TuningOf;
using detail::TuningTable;
using detail::Variant;
using Numbers = std::vector<double>;

void append(Numbers& numbers, const auto& values) {
  numbers.insert(numbers.end(), values.begin(), values.end());
}

void append_hits(Numbers& numbers, const Hits& hits) {
  for (const Hit& hit : hits) {
    append(numbers, Numbers{static_cast<double>(hit.sample), 1.0 * hit.channel, hit.value});
  }
}

/// One operation on one input, with all of its results as a row of numbers.
template <class T, class Space>
class Subject {
 public:
  Subject(Context<Space>& context, const Signals& signals, const Placement& placement)
      : context_(context),
        placement_(placement),
        placed_(context, signals, placement),
        heights_(upload(context, std::vector<T>(signals.channels, 15))) {}

  std::vector<Variant> variants(const TuningTable& table) {
    return detail::variants_of(detail::problem_of(table, placed_.view()));
  }

  Numbers results(const TuningTable& table, Variant variant) {
    using Tables = TuningOf<Space>;
    detail::force_variant(context_, table, variant);
    if (&table == &Tables::mean) return referenced(Reference::mean);
    if (&table == &Tables::median) return referenced(Reference::median);
    if (&table == &Tables::peaks || &table == &Tables::crossings) return lists(table);
    if (&table == &Tables::templates) return templates();
    if (&table == &Tables::filter) return filtered();
    if (&table == &Tables::noise) return cast<double>(measure_noise(context_, placed_.view()));
    if constexpr (std::same_as<T, float>) {
      if (&table == &Tables::match) return matches();
    }
    ADD_FAILURE() << "no call for " << table.operation;
    return {};
  }

 private:
  Placed<T, Space> output() {
    return {context_, placed_.view().channels, placed_.view().samples, placement_};
  }

  Numbers referenced(Reference method) {
    const auto whole = output();
    subtract_reference(context_, placed_.view(), whole.view(), {.method = method});
    std::vector<std::int32_t> group_of(placed_.view().channels);
    for (int c = 0; c < std::ssize(group_of); ++c) group_of[c] = c % 7 == 6 ? -1 : c % 3;
    const Groups groups(context_, group_of);
    const auto grouped = output();
    subtract_reference(context_, placed_.view(), grouped.view(),
                       {.method = method, .groups = &groups});
    Numbers numbers = whole.read().values;
    append(numbers, grouped.read().values);
    return numbers;
  }

  Numbers lists(const TuningTable& table) {
    const auto traces = placed_.view();
    Numbers numbers;
    const auto take = [&](const auto& list) {
      append_hits(numbers, hits_of(download(context_, list)));
    };
    for (const Order order : {Order::by_time, Order::by_channel}) {
      if (&table == &TuningOf<Space>::peaks) {
        take(find_peaks(context_, traces, heights_, {.order = order}));
      } else {
        take(find_crossings(context_, traces, heights_, {.order = order}));
      }
    }
    return numbers;
  }

  Numbers templates() {
    const auto traces = placed_.view();
    const ChannelRows sparse = detail::two_column_neighbours(std::min(traces.channels, 3));
    detail::LabelledSpikes spikes(23, traces.samples, 3);
    for (std::int64_t& sample : spikes.samples) sample += traces.first_sample;
    const auto samples = upload(context_, spikes.samples);
    const auto labels = upload(context_, spikes.labels);
    Numbers numbers;
    const auto take = [&](auto&& accumulator) {
      accumulator.add(context_, traces, samples.span(), labels.span());
      append(numbers, download(context_, accumulator.means()));
      append(numbers, download(context_, accumulator.m2()));
    };
    take(Templates<Space, T>(context_, traces.channels, 3, {.before = 11, .width = 37}));
    take(Templates<Space, T>(context_, traces.channels, sparse));
    return numbers;
  }

  Numbers filtered() {
    const auto result = output();
    filter_zero_phase(context_, placed_.view(), Butterworth(Band{30000}), result.view());
    return result.read().values;
  }

  Numbers matches() {
    const auto traces = placed_.view();
    const TemplateMatcher matcher(context_, detail::made_up_units(traces.channels, 13),
                                  {.threshold = 10});
    Numbers numbers;
    for (const auto& [sample, unit, fit] : download(context_, matcher.find(context_, traces)))
      append(numbers, Numbers{static_cast<double>(sample), 1.0 * unit, fit.amplitude, fit.gain});
    return numbers;
  }

  Context<Space>& context_;
  Placement placement_;
  Placed<T, Space> placed_;
  Buffer<T, Space> heights_;
};

class EveryCandidate : public TargetTest {
 protected:
  /// `table_in(TuningOf<Space>{})` names the operation.
  template <class Name>
  void expect_one_result(Name table_in) {
    auto cpu = make_context<Host>();
    for (const auto& size : {std::pair{1, 1}, {3, 8203}, {33, 517}, {385, 67}, {1030, 9}}) {
      const Signals input = signals(size.first, size.second, Distribution::gaussian);
      for (const Placement& placement : one_of_each_layout(random)) {
        on_target([&]<class T, class Space>(Context<Space>& context, T) {
          const Numbers expected =
              Subject<T, Host>(cpu, input, placement).results(*table_in(TuningOf<Host>{}), {});
          const TuningTable& table = *table_in(TuningOf<Space>{});
          Subject<T, Space> subject(context, input, placement);
          const std::vector<Variant> variants = subject.variants(table);
          // The CPU takes channel-major noise a row at a time.
          const bool has_one_way =
              &table == &TuningOf<Host>::noise && placement.layout == Layout::channel_major;
          ASSERT_EQ(variants.size() > 1, !has_one_way) << placement;
          for (const Variant& variant : variants) {
            ASSERT_TRUE(same(subject.results(table, variant), expected))
                << input.channels << " x " << input.samples << ", " << placement << ": threads "
                << variant.threads << ", work " << variant.work << ", tile " << variant.tile;
          }
        });
      }
    }
  }
};

TEST_P(EveryCandidate, GivesTheSameMean) {
  expect_one_result([](auto tables) { return &tables.mean; });
}
TEST_P(EveryCandidate, GivesTheSameMedian) {
  expect_one_result([](auto tables) { return &tables.median; });
}
TEST_P(EveryCandidate, GivesTheSamePeaks) {
  expect_one_result([](auto tables) { return &tables.peaks; });
}
TEST_P(EveryCandidate, GivesTheSameCrossings) {
  expect_one_result([](auto tables) { return &tables.crossings; });
}
TEST_P(EveryCandidate, GivesTheSameTemplates) {
  expect_one_result([](auto tables) { return &tables.templates; });
}
TEST_P(EveryCandidate, GivesTheSameFilteredTraces) {
  expect_one_result([](auto tables) { return &tables.filter; });
}
TEST_P(EveryCandidate, GivesTheSameNoise) {
  expect_one_result([](auto tables) { return &tables.noise; });
}
TEST_P(EveryCandidate, GivesTheSameMatches) {
  if (!precision().single) GTEST_SKIP() << "templates are float";
  expect_one_result([](auto tables) { return &tables.match; });
}

SPIKEFRONT_ON_EVERY_TARGET(EveryCandidate);

}  // namespace
}  // namespace spikefront::test
