// Butterworth filters as cascades of sections, by the bilinear transform.

#include "spikefront/filter.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>
#include <vector>

namespace spikefront {
namespace detail {
namespace {

using Complex = std::complex<double>;
using std::numbers::pi;

/// The highest edge of a band-pass, as a fraction of the sample rate.
constexpr double highest_edge = 0.495;

/// Sections, added an edge or a band at a time. Edges are fractions of the sample rate.
class Design {
 public:
  void add_high_pass(double edge, int order) {
    for_each_prototype_pole(order, [&](Complex prototype, bool real) {
      const Complex pole = warped(edge) / prototype;
      high_pass_.push_back(real ? section(-1, 0, digital(pole), 0) : conjugates(-1, pole));
    });
    poles_ += order;
  }

  void add_low_pass(double edge, int order) {
    for_each_prototype_pole(order, [&](Complex prototype, bool real) {
      const Complex pole = warped(edge) * prototype;
      low_pass_.push_back(real ? section(1, 0, digital(pole), 0) : conjugates(1, pole));
    });
    gain_ *= std::pow(warped(edge), order);
    poles_ += order;
  }

  void add_band_pass(double low, double high, int order) {
    const double width = warped(high) - warped(low);
    for_each_prototype_pole(order, [&](Complex prototype, bool real) {
      const Complex centre = prototype * width / 2.0;
      const Complex spread = std::sqrt(centre * centre - warped(low) * warped(high));
      Complex lower = centre - spread;
      Complex upper = centre + spread;
      if (std::abs(lower) > std::abs(upper)) std::swap(lower, upper);
      if (real) {
        high_pass_.push_back(section(-1, 1, digital(lower), digital(upper)));
      } else {
        high_pass_.push_back(conjugates(-1, lower));
        low_pass_.push_back(conjugates(1, upper));
      }
    });
    gain_ *= std::pow(width, order);
    poles_ += 2 * order;
  }

  /// High-pass sections run first, so that offsets and slow waves are gone before anything rounds.
  Cascade<double> cascade() const {
    const auto sections = high_pass_.size() + low_pass_.size();
    Cascade<double> cascade{sections <= 3 ? 3 : sections <= 5 ? 5 : max_filter_order, gain_, {}};
    std::copy(low_pass_.begin(), low_pass_.end(),
              std::copy(high_pass_.begin(), high_pass_.end(), cascade.sections));
    return cascade;
  }

  BlockGrid grid() const {
    constexpr std::int64_t least_block = 3584;
    const std::int64_t warm_up = 128 * ceil_div(static_cast<std::int64_t>(decay_time()) + 1, 128);
    return {.length = std::max(least_block, 256 * ceil_div(2 * warm_up, 256)),
            .warm_up = warm_up,
            .padding = std::int64_t{3} * (poles_ + 1)};
  }

  /// Whether `float` filters this design of `band` within the documented bound. The limits were
  /// fitted to the errors against SciPy of thousands of random designs.
  bool is_accurate(const Band& band) const {
    // Sections with two low poles amplify their own rounding, which a narrow band has little signal
    // to hide. Mains hum above the band passes through them at full size, and adds to that.
    const double low = band.low / band.sample_rate;
    const bool hum_is_above = band.high != 0 && band.high < 60;
    const double width = band.high == 0 ? 0.5 - low : (band.high - band.low) / band.sample_rate;
    const bool one_low_pole = poles_ == (band.high == 0 ? 1 : 2);
    const bool rounds_well =
        one_low_pole || std::pow(low, 6) * width >= (hum_is_above ? 2.5e-16 : 2.5e-19);
    // Over a long ringing, the rounding of the coefficients adds up to a shift of phase.
    const bool settles = decay_time() < 32768;
    // The gain is applied twice, and its square must be a normal `float`.
    const bool fits = gain_ >= 1e-18;
    return rounds_well && settles && fits;
  }

 private:
  static double warped(double edge) { return std::tan(pi * edge); }

  /// One pole of each conjugate pair, from the one that rings longest. Running that one first keeps
  /// the later sections from decaying into denormals ahead of it.
  template <class Use>
  static void for_each_prototype_pole(int order, Use use) {
    for (int k = 0; 2 * k < order; ++k) {
      const bool real = 2 * k + 1 == order;
      use(real ? -1 : std::polar(1.0, pi * (order + 2 * k + 1) / (2 * order)), real);
    }
  }

  static Section<double> section(double first_zero, double second_zero, Complex a, Complex b) {
    const double a1 = -(a + b).real();
    const double a2 = (a * b).real();
    const double sigma = a1 > 0 ? -1 : 1;
    return {first_zero, second_zero, -(a1 + sigma + sigma * a2), sigma * a2, sigma};
  }

  Complex digital(Complex analogue) {
    gain_ /= std::abs(1.0 - analogue);
    const Complex pole = (1.0 + analogue) / (1.0 - analogue);
    slowest_radius_ = std::max(slowest_radius_, std::abs(pole));
    return pole;
  }

  Section<double> conjugates(double zeros, Complex analogue) {
    return section(zeros, zeros, digital(analogue), digital(std::conj(analogue)));
  }

  /// The samples until the slowest pole has decayed to 10^-6.
  double decay_time() const {
    return slowest_radius_ < 1 ? std::log(1e-6) / std::log(slowest_radius_) : infinity<double>;
  }

  std::vector<Section<double>> high_pass_;
  std::vector<Section<double>> low_pass_;
  double gain_ = 1;
  double slowest_radius_ = 0;
  int poles_ = 0;
};

void check(const Band& band) {
  const double rate = band.sample_rate;
  require(std::isfinite(rate) && rate > 0, "the band's sample_rate is {}, but must be given, in Hz",
          rate);
  require(band.order >= 1 && band.order <= max_filter_order, "order is {}, but must be 1 to {}",
          band.order, max_filter_order);
  require(band.low > 0 && band.low < rate / 2,
          "the low edge, {} Hz, must lie between 0 and half the sample rate, {} Hz", band.low,
          rate / 2);
  require(band.high == 0 || band.high > band.low,
          "the high edge, {} Hz, must be above the low edge, {} Hz", band.high, band.low);
  require(band.high <= highest_edge * rate,
          "a high edge of {} Hz cannot be filtered accurately at {} Hz: at most {:.6g} Hz",
          band.high, rate, highest_edge * rate);
}

Design design_for(const Band& band) {
  const double low = band.low / band.sample_rate;
  const double high = band.high / band.sample_rate;
  Design design;
  if (band.gentle.value_or(false)) {
    design.add_high_pass(low, 1);
    if (high != 0) design.add_low_pass(high, band.order);
  } else if (high == 0) {
    design.add_high_pass(low, band.order);
  } else {
    design.add_band_pass(low, high, band.order);
  }
  return design;
}

}  // namespace

template <class T>
std::vector<std::int32_t> spoilt_channels(const std::vector<T>& state, int channels) {
  std::vector<std::int32_t> non_finite;
  for (int channel = 0; channel < channels; ++channel) {
    bool finite = true;
    for (std::size_t i = channel; i < state.size(); i += channels)
      finite &= std::isfinite(state[i]);
    if (!finite) non_finite.push_back(channel);
  }
  return non_finite;
}

template std::vector<std::int32_t> spoilt_channels(const std::vector<float>&, int);
template std::vector<std::int32_t> spoilt_channels(const std::vector<double>&, int);

}  // namespace detail

Butterworth::Butterworth(const Band& band) : band_(band) {
  detail::check(band);
  const detail::Design design = detail::design_for(band);
  detail::require(design.is_accurate(band),
                  "the band from {} to {} Hz is too low or too narrow to be filtered accurately at "
                  "{} Hz and order {}",
                  band.low, band.high == 0 ? band.sample_rate / 2 : band.high, band.sample_rate,
                  band.order);
  cascade_ = design.cascade();
  grid_ = design.grid();
}

}  // namespace spikefront
