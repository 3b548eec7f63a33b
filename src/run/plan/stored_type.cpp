#include <fmt/format.h>

#include <cmath>
#include <vector>

#include "run/plan/planning.hpp"
#include "run/source/sampling.hpp"

namespace spikefront::run {
namespace {

using io::Dtype;
using Blocks = std::vector<std::vector<std::byte>>;

/// Tests the sampled blocks as each type in turn, with the recording's number of columns.
class TypeCheck {
 public:
  explicit TypeCheck(const Plan& plan)
      : columns_(plan.recording().columns), blocks_(sample_blocks(plan)) {}

  bool makes_sense_as(Dtype dtype) const {
    switch (dtype) {
      case Dtype::int16:
      case Dtype::uint16:
        return !leaps(dtype, 0x1p14) && !has_words_of_sign();
      case Dtype::int32:
        return !leaps(dtype, 0x1p30) && !is_two_words_in_one();
      case Dtype::float64:
        return !has_absurd_sizes(dtype) && !is_two_floats_in_one();
      default:
        return !has_absurd_sizes(dtype);
    }
  }

  /// Whole numbers in a wider float leave its low half zero, and the rest can look sound.
  bool is_part_of_wider_float(Dtype dtype) const {
    const auto fills_high_half = [&](Dtype half, Dtype whole) {
      return io::size_of(dtype) < io::size_of(whole) && low_words_are_zero(half) &&
             !high_words_are_zero(half) && makes_sense_as(whole);
    };
    return fills_high_half(Dtype::int16, Dtype::float32) ||
           fills_high_half(Dtype::int32, Dtype::float64);
  }

 private:
  /// Whether over `share` of the good channels' values are `odd(value, the one before)`.
  template <class Odd>
  bool is_often(Dtype dtype, double share, Odd odd) const {
    constexpr double least_values = 200;
    double values_seen = 0;
    double odd_ones = 0;
    for (const auto& bytes : blocks_) {
      const std::vector<double> values = values_of(bytes, dtype);
      for (std::size_t i = columns_.size(); i < values.size(); ++i) {
        if (!columns_[i % columns_.size()].is_good_neural()) continue;
        ++values_seen;
        if (odd(values[i], values[i - columns_.size()])) ++odd_ones;
      }
    }
    return values_seen >= least_values && odd_ones > share * values_seen;
  }

  /// No amplifier swings through a quarter of its range from one sample to the next, time and
  /// again.
  bool leaps(Dtype dtype, double quarter_range) const {
    return is_often(dtype, 0.005, [&](double value, double before) {
      return std::abs(value - before) > quarter_range;
    });
  }

  /// A true `int32` whose high word is never still would have a low word that is all noise.
  bool is_two_words_in_one() const {
    const auto is_large = [](double value, double before) {
      return std::abs(value - before) > 0x1p16;
    };
    return is_often(Dtype::int32, 0.5, is_large) &&
           (!leaps(Dtype::int16, 0x1p14) || !leaps(Dtype::uint16, 0x1p14)) &&
           !low_words_are_zero(Dtype::int16);
  }

  /// Two `float32` read as a `float64` give about the eighth power of one, whose size swings
  /// wildly.
  bool is_two_floats_in_one() const {
    const auto soars = [](double value, double before) {
      return before != 0 && std::abs(value) > 100 * std::abs(before);
    };
    return is_often(Dtype::float64, 0.1, soars) && !has_absurd_sizes(Dtype::float32) &&
           !low_words_are_zero(Dtype::int32);
  }

  /// A large offset is not absurd. NaN is left to the reading, which names its place.
  bool has_absurd_sizes(Dtype dtype) const {
    return is_often(dtype, 0.05, [](double value, double before) {
      const double size = std::abs(value);
      return (size != 0 && size < 1e-15) || size > 1e18 || std::abs(value - before) > 1e12;
    });
  }

  template <class Test>
  bool all_pairs(Dtype dtype, Test test) const {
    for (const auto& bytes : blocks_) {
      const std::vector<double> values = values_of(bytes, dtype);
      for (std::size_t i = 0; i + 1 < values.size(); i += 2) {
        if (!test(values[i], values[i + 1])) return false;
      }
    }
    return true;
  }

  bool low_words_are_zero(Dtype word) const {
    return all_pairs(word, [](double low, double) { return low == 0; });
  }

  bool high_words_are_zero(Dtype word) const {
    return all_pairs(word, [](double, double high) { return high == 0; });
  }

  /// Small `int32` values leave nothing but their sign in every other word.
  bool has_words_of_sign() const {
    const auto is_sign = [](double low, double high) { return high == (low < 0 ? -1 : 0); };
    if (!all_pairs(Dtype::int16, is_sign)) return false;
    if (!high_words_are_zero(Dtype::int16)) return true;
    // Zeros alone could be a dead or unused second column.
    const bool may_be_unused =
        columns_.size() == 2 || (columns_.size() > 2 && !columns_[1].is_good_neural());
    return !may_be_unused && is_often(Dtype::int32, 0.25,
                                      [](double value, double before) { return value != before; });
  }

  const std::vector<io::Column>& columns_;
  Blocks blocks_;
};

}  // namespace

void warn_of_another_type(const Plan& plan, const Warner& warn) {
  const Dtype stated = plan.recording().dtype;
  const TypeCheck check(plan);
  const auto fits = [&](Dtype dtype) {
    return check.makes_sense_as(dtype) && !check.is_part_of_wider_float(dtype);
  };
  if (fits(stated)) return;
  // From the type that is hardest to pass for, since nearly anything passes for `int32`.
  for (const Dtype other :
       {Dtype::int16, Dtype::uint16, Dtype::float32, Dtype::float64, Dtype::int32}) {
    if (!fits(other)) continue;
    return warn(
        fmt::format("the samples make no sense as {0}, but do as {1}, so the result is likely "
                    "wrong: pass {2} {1}",
                    to_string(stated), to_string(other), "dtype"_option));
  }
  warn(
      fmt::format("the samples leap about as no signal of {} does, so the result may be wrong: "
                  "check {}, {} and the file's byte order",
                  to_string(stated), "dtype"_option, "header_bytes"_option));
}

}  // namespace spikefront::run
