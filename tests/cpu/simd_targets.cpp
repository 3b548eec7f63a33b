// The CPU back end gives the same bits with every instruction set and number of threads.

#include <gtest/gtest.h>
#include <hwy/targets.h>
#include <oneapi/tbb/global_control.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <functional>
#include <numeric>
#include <set>
#include <string>
#include <vector>

#include "spikefront/artefacts.hpp"
#include "spikefront/blanking.hpp"
#include "spikefront/convert.hpp"
#include "spikefront/correction.hpp"
#include "spikefront/covariance.hpp"
#include "spikefront/crossings.hpp"
#include "spikefront/dedup.hpp"
#include "spikefront/filter.hpp"
#include "spikefront/fir.hpp"
#include "spikefront/hum.hpp"
#include "spikefront/local_reference.hpp"
#include "spikefront/matrix.hpp"
#include "spikefront/noise.hpp"
#include "spikefront/peaks.hpp"
#include "spikefront/reference.hpp"
#include "spikefront/templates.hpp"
#include "support/blanking.hpp"
#include "support/cleaning.hpp"
#include "support/fixture.hpp"
#include "support/interference.hpp"

namespace spikefront::test {
namespace {

using Cpu = Context<Host>;
using Values = std::vector<double>;
constexpr int most_threads = 7;

/// A context that finds only `target`, and the build's baseline.
Cpu forced_to(std::int64_t target, int threads) {
  hwy::SetSupportedTargetsForTest(target);
  Cpu context({.threads = threads, .tuning = {.use_cache = false}});
  hwy::SetSupportedTargetsForTest(0);
  return context;
}

/// The baseline on one thread, then each target that this machine has, alone and on many threads.
std::vector<Cpu>& contexts() {
  // Lets the threads be real on a machine with fewer cores.
  static const tbb::global_control allowed(tbb::global_control::max_allowed_parallelism,
                                           most_threads);
  static std::vector<Cpu> all = [] {
    std::vector<Cpu> made;
    made.push_back(forced_to(HWY_SCALAR, 1));
    made.push_back(forced_to(HWY_SCALAR, 3));
    for (const std::int64_t target : {HWY_NEON, HWY_AVX2, HWY_AVX3}) {
      if ((hwy::SupportedTargets() & HWY_TARGETS & target) == 0) continue;
      made.push_back(forced_to(target, 1));
      made.push_back(forced_to(target, most_threads));
    }
    return made;
  }();
  return all;
}

/// Unlike `==` this tells the zeros apart. Only the payload of a NaN may differ.
testing::AssertionResult same_bits(const Values& actual, const Values& expected) {
  const auto [a, b] = std::ranges::mismatch(actual, expected, [](double x, double y) {
    return std::bit_cast<std::uint64_t>(x) == std::bit_cast<std::uint64_t>(y) ||
           (std::isnan(x) && std::isnan(y));
  });
  if (actual.size() != expected.size()) return same(actual, expected);
  if (a == actual.end()) return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << "value " << a - actual.begin() << " is " << *a << ", not " << *b;
}

/// `expected` is by default what the baseline gives on one thread.
void expect_same_everywhere(const std::function<Values(Cpu&, const Placement&)>& compute,
                            Values expected = {}) {
  const Placement layouts[] = {{.layout = Layout::time_major},
                               {.layout = Layout::channel_major, .row_gap = 3, .misalignment = 1}};
  if (expected.empty()) expected = compute(contexts().front(), layouts[0]);
  ASSERT_FALSE(expected.empty());
  for (Cpu& context : contexts()) {
    for (const Placement& placement : layouts) {
      ASSERT_TRUE(same_bits(compute(context, placement), expected))
          << context.name() << ", " << context.threads() << " threads, " << placement;
    }
  }
}

template <class Value>
Values flattened(const std::vector<Entry<Value>>& entries) {
  Values values;
  for (const auto& [sample, channel, value] : entries) {
    values.insert(values.end(), {static_cast<double>(sample), static_cast<double>(channel),
                                 static_cast<double>(value)});
  }
  return values;
}

/// The filters one value at a time, with the steps that the CUDA kernels take too.
template <class T>
struct PlainFilter {
  using State = detail::CascadeState<T, detail::max_filter_order>;

  explicit PlainFilter(const Butterworth& filter)
      : cascade(detail::rounded<T>(filter.cascade())), grid(filter.grid()) {}

  /// Filters from rest. The cascade's unused sections pass their input through.
  void pass(std::vector<T>& values, bool flushes) const {
    State state = State::resting_at(values.front());
    for (std::size_t i = 0; i < values.size(); ++i) {
      values[i] = state.step(cascade, values[i]) * cascade.gain;
      if (!flushes || (i + 1) % detail::flush_period != 0) continue;
      detail::flush_if_dead(state);
      detail::restart_if_non_finite(state);
    }
  }

  Values causal(const Signals& input) const {
    Values output;
    for (int c = 0; c < input.channels; ++c) {
      std::vector<T> values = cast<T>(input.channel(c));
      pass(values, true);
      output.insert(output.end(), values.begin(), values.end());
    }
    return output;
  }

  Values zero_phase(const Signals& input) const {
    const auto traces = channel_major<Host>(input.values.data(), input.channels, input.samples);
    Signals output(input.channels, input.samples);
    for (std::int64_t block = 0; block * grid.length < input.samples; ++block) {
      const SampleRange run = grid.run_of(block, traces.range());
      const SampleRange kept = grid.block(block).within(traces.range());
      for (int c = 0; c < input.channels; ++c) {
        std::vector<T> values;
        for (std::int64_t t = run.start; t < run.stop; ++t) {
          values.push_back(detail::padded_sample<T>(traces, c, t));
        }
        pass(values, false);
        std::ranges::reverse(values);
        pass(values, false);
        for (std::int64_t t = kept.start; t < kept.stop; ++t)
          output(c, t) = values[run.stop - 1 - t];
      }
    }
    return output.values;
  }

  detail::Cascade<T> cascade;
  detail::BlockGrid grid;
};

template <class T>
class SimdTargets : public testing::Test {
 protected:
  Signals signals(int channels, std::int64_t samples, Distribution distribution) {
    return random.signals(channels, samples, distribution, {std::same_as<T, float>});
  }

  Random random{5};
};
using Types = testing::Types<float, double>;
TYPED_TEST_SUITE(SimdTargets, Types);

TEST(SimdDispatch, ForcingATargetChangesWhatRuns) {
  std::set<std::string> names;
  for (const Cpu& context : contexts()) names.insert(context.name());
  EXPECT_TRUE(names.contains(make_context<Host>().name()));
  if ((HWY_STATIC_TARGET & (HWY_NEON | HWY_AVX2 | HWY_AVX3)) != 0) {
    GTEST_SKIP() << "the compiler's flags leave no portable baseline";
  }
  EXPECT_EQ(names.size(), contexts().size() / 2);
  RecordProperty("targets", testing::PrintToString(names));
}

TYPED_TEST(SimdTargets, FiltersTakeTheSharedSteps) {
  using T = TypeParam;
  struct Case {
    Band band;
    int channels;
    std::int64_t samples;
  };
  for (const auto& [band, channels, samples] :
       {Case{{.sample_rate = 30000, .gentle = false}, 67, 3700},
        {{.sample_rate = 30000, .gentle = true}, 3, 15000},
        {{30000, 300, 14000, 8, false}, 5, 4400},
        {{30000, 300, 0, 3, false}, 17, 9}}) {
    const Butterworth filter(band);
    Signals input = this->random.recording(channels, samples);
    std::fill(&input(1, samples / 8), &input(2, 0), 0);  // Dies away into the denormals.
    const auto filtered = [&, count = channels, length = samples](bool causal) {
      return [&, count, length, causal](Cpu& cpu, const Placement& placement) {
        const Placed<std::int16_t, Host> from(cpu, input, placement);
        const Placed<T, Host> to(cpu, count, length, placement);
        if (causal) {
          CausalFilter<T, Host> state(cpu, filter, count);
          for (const SampleRange part : {SampleRange{0, 7}, SampleRange{7, length}}) {
            state.apply(cpu, from.view().slice(part), to.view().slice(part));
          }
        } else {
          filter_zero_phase(cpu, from.view(), filter, to.view());
        }
        Values values = to.read().values;
        for (double& value : values) value += 0;  // The plain filter's extra sections lose a -0.
        return values;
      };
    };
    const PlainFilter<T> plain(filter);
    for (const bool causal : {false, true}) {
      Values expected = causal ? plain.causal(input) : plain.zero_phase(input);
      for (double& value : expected) value += 0;
      SCOPED_TRACE(detail::text("{} channels, causal: {}", channels, causal));
      expect_same_everywhere(filtered(causal), expected);
    }
  }
}

template <class T>
void expect_same_reference(const Signals& input, const std::vector<std::int32_t>& group_of = {}) {
  for (const Reference method : {Reference::mean, Reference::median}) {
    expect_same_everywhere([&](Cpu& cpu, const Placement& placement) {
      const Groups groups(cpu, group_of.empty() ? std::vector<std::int32_t>{0} : group_of);
      const Placed<T, Host> from(cpu, input, placement);
      const Placed<T, Host> to(cpu, input.channels, input.samples, placement);
      subtract_reference(cpu, from.view(), to.view(),
                         {.method = method, .groups = group_of.empty() ? nullptr : &groups});
      return to.read().values;
    });
  }
}

TYPED_TEST(SimdTargets, Reference) {
  for (const Distribution distribution : all_distributions()) {
    for (const int channels : {3, 20, 64, 65, 96, 383}) {
      SCOPED_TRACE(testing::Message() << distribution << ", " << channels << " channels");
      expect_same_reference<TypeParam>(this->signals(channels, 19, distribution));
    }
  }
  const Signals wide = this->signals(384, 300, Distribution::gaussian);
  expect_same_reference<TypeParam>(wide);
  for (const int run : {1, 48}) {
    std::vector<std::int32_t> shanks(wide.channels);
    for (int c = 0; c < wide.channels; ++c) shanks[c] = c == 191 ? -1 : c / run % 4;
    expect_same_reference<TypeParam>(wide, shanks);
  }
}

TEST(SimdReference, AnOutputLargerThanTheCachesIsAsInPlace) {
  constexpr int channels = 385;
  constexpr std::int64_t samples = 22001;
  Random random(6);
  std::vector<float> input(channels * samples);
  for (float& value : input) value = static_cast<float>(random.index(1000));
  for (const auto view : {time_major<Host, float>, channel_major<Host, float>}) {
    const auto mean_of = [&](Cpu& cpu, std::vector<float>& from, std::vector<float>& to) {
      subtract_reference(cpu, view(from.data(), channels, samples, 0),
                         view(to.data(), channels, samples, 0), {.method = Reference::mean});
    };
    std::vector<float> expected = input;
    mean_of(contexts().back(), expected, expected);
    for (Cpu& cpu : contexts()) {
      if (cpu.threads() == 1) continue;
      std::vector<float> output(input.size());
      mean_of(cpu, input, output);
      EXPECT_TRUE(output == expected) << cpu.name();
    }
  }
}

/// `apply(cpu, input, output)` keeps the shape of the traces.
template <class T>
void expect_same_output(const Signals& input,
                        const std::function<void(Cpu&, Traces<T, Host>, Traces<T, Host>)>& apply) {
  expect_same_everywhere([&](Cpu& cpu, const Placement& placement) {
    const Placed<T, Host> to(cpu, input.channels, input.samples, placement);
    apply(cpu, Placed<T, Host>(cpu, input, placement).view(), to.view());
    return to.read().values;
  });
}

TYPED_TEST(SimdTargets, FirMatrixCorrectionAndLocalReference) {
  using T = TypeParam;
  constexpr int channels = 71;
  const DriftCorrection correction(staggered_sites(channels), {{0, {{0}, {0, 700}, {-9, 30}}}},
                                   3e4);
  for (const Distribution distribution : {Distribution::gaussian, Distribution::signed_zeros,
                                          Distribution::denormals, Distribution::some_nans}) {
    SCOPED_TRACE(distribution);
    const bool is_long = distribution == Distribution::gaussian;
    const Signals input = this->signals(channels, is_long ? 701 : 37, distribution);
    const Taps taps = random_taps(this->random, is_long ? channels : 1, 14);
    expect_same_output<T>(input, [&](Cpu& cpu, auto from, auto to) {
      FirFilter<T, Host>(cpu, taps).apply(cpu, from, to);
    });
    oracle::Rows rows = random_rows(this->random, channels, channels, 0, 11);
    rows[0] = line(channels, channels)[0];
    const ChannelWeights matrix = random_weights(this->random, rows, channels);
    expect_same_output<T>(input, [&](Cpu& cpu, auto from, auto to) {
      ChannelMatrix<T, Host>(cpu, matrix).apply(cpu, from, to);
    });
    expect_same_output<T>(input, [&](Cpu& cpu, auto from, auto to) {
      DriftCorrector<T, Host>(cpu, correction).apply(cpu, from, to);
    });
    for (const Reference method : {Reference::mean, Reference::median}) {
      expect_same_output<T>(input, [&](Cpu& cpu, auto from, auto to) {
        subtract_local_reference(cpu, from, Rings(cpu, channel_rows(rows)), to, method);
      });
    }
  }
}

TYPED_TEST(SimdTargets, Blanking) {
  using T = TypeParam;
  const Signals input = faulty_recording(this->random, 71, 1500);
  const Marks marks = oracle::blank_marks(input, {.rail = test_rail, .margin = 2});
  const auto mask = time_major<Host>(marks.data(), 1, input.samples);
  expect_same_output<T>(input, [&](Cpu& cpu, Traces<T, Host> from, Traces<T, Host> to) {
    Marks found(input.samples);
    BlankFinder<T, Host>(cpu, 71, {.rail = test_rail, .margin = 2})
        .find(cpu, from, time_major<Host>(found.data(), 1, input.samples));
    EXPECT_EQ(found, marks) << cpu.name();
    filter_zero_phase(cpu, from, Butterworth(Band{30000}), to, {.blanked = mask});
  });
}

TYPED_TEST(SimdTargets, HumAndArtefacts) {
  using T = TypeParam;
  const Hum hum = random_hum(this->random, 71, 5000);
  Signals input =
      humming(this->random, hum, 1500) + this->signals(71, 1500, Distribution::gaussian);
  add_artefacts(this->random, input);
  input(40, 700) = nan;
  expect_same_output<T>(input, [&](Cpu& cpu, Traces<T, Host> from, Traces<T, Host> to) {
    HumRemover<T, Host>(cpu, hum).apply(cpu, from, to);
    Marks marks(input.samples);
    const auto mask = time_major<Host>(marks.data(), 1, input.samples);
    ArtefactFinder<T, Host>(cpu, artefacts_in_line(71, 3)).add_to(cpu, to, to, mask);
    EXPECT_GT(std::ranges::count(marks, Blanked::artefact), 20);
    blank(cpu, to, mask);
  });
}

TYPED_TEST(SimdTargets, Covariance) {
  const Signals input = this->signals(35, 1100, Distribution::gaussian);
  expect_same_everywhere([&](Cpu& cpu, const Placement& placement) {
    const Placed<TypeParam, Host> traces(cpu, input, placement);
    Covariance covariance(cpu, input.channels);
    covariance.add(cpu, traces.view().slice({0, 77}));
    covariance.add(cpu, traces.view().slice({77, input.samples}));
    const Eigen::MatrixXd matrix = covariance.matrix(cpu);
    return Values(matrix.data(), matrix.data() + matrix.size());
  });
}

TYPED_TEST(SimdTargets, Noise) {
  for (const Distribution distribution : all_distributions()) {
    for (const int samples : {5, 16, 33, 1000}) {
      SCOPED_TRACE(testing::Message() << distribution << ", " << samples << " samples");
      const Signals input = this->signals(35, samples, distribution);
      expect_same_everywhere([&](Cpu& cpu, const Placement& placement) {
        return cast<double>(
            measure_noise(cpu, Placed<TypeParam, Host>(cpu, input, placement).view()));
      });
    }
  }
}

TYPED_TEST(SimdTargets, PeaksCrossingsAndSurvivors) {
  using T = TypeParam;
  for (const int channels : {3, 70, 200}) {
    SCOPED_TRACE(testing::Message() << channels << " channels");
    Signals input = this->signals(channels, 150000 / channels, Distribution::gaussian);
    for (double& value : input.values) value = this->random.chance(0.01) ? nan : std::round(value);
    const auto levels = cast<T>(this->random.choices({22, 25, 30}, channels));
    const auto previous = cast<T>(this->random.choices({-40, 0, nan}, channels));
    expect_same_everywhere([&](Cpu& cpu, const Placement& placement) {
      const Placed<T, Host> traces(cpu, input, placement);
      Values all;
      const auto add = [&](const auto& list) {
        const Values values = flattened(download(cpu, list));
        all.insert(all.end(), values.begin(), values.end());
      };
      for (const Order order : {Order::by_time, Order::by_channel}) {
        add(find_peaks(cpu, traces.view(), levels, {.polarity = Polarity::both, .order = order}));
        add(find_crossings(
            cpu, traces.view(), levels,
            {.direction = Direction::falling, .previous = previous, .order = order}));
      }
      const Neighbours neighbours(cpu, channel_rows(line(channels, 2)));
      add(deduplicate(cpu, find_peaks(cpu, traces.view(), levels), neighbours, {.window = 10}));
      return all;
    });
  }
}

TYPED_TEST(SimdTargets, Extrema) {
  const Signals input = this->signals(4, 500, Distribution::some_nans);
  std::vector<Stretch> stretches(2000);
  for (Stretch& stretch : stretches) {
    const int start = this->random.index(input.samples);
    stretch = {this->random.index(input.channels), start, start + this->random.index(100)};
  }
  expect_same_everywhere([&](Cpu& cpu, const Placement& placement) {
    std::vector<Extremum<TypeParam>> extrema(stretches.size());
    find_extrema(cpu, Placed<TypeParam, Host>(cpu, input, placement).view(), stretches, extrema);
    Values values;
    for (const auto& [sample, value] : extrema) {
      values.insert(values.end(), {static_cast<double>(sample), value});
    }
    return values;
  });
}

template <class T, class State>
void expect_same_templates(const Signals& input, Random& random) {
  constexpr int units = 5;
  std::vector<std::int64_t> samples(100);
  std::vector<std::int32_t> labels(samples.size());
  for (std::int64_t& sample : samples) sample = random.index(input.samples);
  for (std::int32_t& label : labels) label = random.index(units);
  expect_same_everywhere([&](Cpu& cpu, const Placement& placement) {
    Templates<Host, State> templates(cpu, input.channels, units);
    templates.add(cpu, Placed<T, Host>(cpu, input, placement).view(), samples, labels);
    const TemplateState<State> state = templates.state(cpu);
    Values values = cast<double>(state.means);
    values.insert(values.end(), state.m2.begin(), state.m2.end());
    return values;
  });
}

TYPED_TEST(SimdTargets, Templates) {
  const Signals input = this->signals(37, 1000, Distribution::gaussian);
  expect_same_templates<TypeParam, float>(input, this->random);
  expect_same_templates<TypeParam, double>(input, this->random);
}

template <class In, class Out>
void expect_same_conversion(const Signals& input, Random& random) {
  using T = detail::Working<In, Out>;
  std::vector<std::int32_t> columns(input.channels);
  std::iota(columns.begin(), columns.end(), 2);  // The last two are missing.
  const auto gains = cast<T>(random.choices({0.5, -0.195, 3000}, input.channels));
  const auto offsets = cast<T>(random.choices({0, 0.5, 1e-3}, input.channels));
  for (const Layout layout : {Layout::time_major, Layout::channel_major}) {
    expect_same_everywhere([&](Cpu& cpu, const Placement& placement) {
      const Placed<Out, Host> to(cpu, input.channels, input.samples, {.layout = layout});
      convert(cpu, Placed<In, Host>(cpu, input, placement).view(), to.view(),
              {columns, gains, offsets});
      return to.read().values;
    });
  }
}

TYPED_TEST(SimdTargets, Convert) {
  expect_same_conversion<std::int16_t, TypeParam>(this->random.recording(71, 1003), this->random);
  for (const auto distribution : {Distribution::some_nans, Distribution::infinities}) {
    const Signals input = this->signals(23, 101, distribution);
    expect_same_conversion<TypeParam, std::int16_t>(input, this->random);
    expect_same_conversion<TypeParam, float>(input, this->random);
    expect_same_conversion<TypeParam, double>(input, this->random);
  }
}

}  // namespace
}  // namespace spikefront::test
