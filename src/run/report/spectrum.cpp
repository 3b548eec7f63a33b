#include "run/report/spectrum.hpp"

#include <bit>
#include <cmath>
#include <numbers>
#include <spikefront/detail/eigen.hpp>
#include <unsupported/Eigen/FFT>

#include "run/report/svg.hpp"

namespace spikefront::run {

std::vector<SpectralLine> spectrum_of(const Excerpts& excerpts, const Excerpts::Side& side,
                                      double sample_rate) {
  constexpr int least_samples = 64;
  constexpr int bands_per_decade = 80;
  const int channels = excerpts.spectrum_channels;
  const auto size = static_cast<int>(std::bit_floor<unsigned>(excerpts.snapshot_samples));
  if (size < least_samples) return {};
  const Eigen::ArrayXf window =
      Eigen::ArrayXf::LinSpaced(size, 0, std::numbers::pi_v<float>).sin().square();

  Eigen::FFT<float> fft({}, Eigen::FFT<float>::HalfSpectrum);
  Eigen::ArrayXf tapered(size);
  Eigen::ArrayXcf transform(size / 2 + 1);
  Eigen::ArrayXXf power = Eigen::ArrayXXf::Zero(transform.size(), channels);
  for (std::int64_t snapshot = 0; snapshot < excerpts.snapshots; ++snapshot) {
    const Eigen::Map<const Eigen::ArrayXXf> lines(
        &side.lines[snapshot * excerpts.snapshot_samples * channels], channels, size);
    for (int channel = 0; channel < channels; ++channel) {
      tapered = lines.row(channel);
      tapered = (tapered - tapered.mean()) * window;
      fft.fwd(transform.data(), tapered.data(), size);
      power.col(channel) += transform.abs2();
    }
  }

  const double density =
      2 / (sample_rate * window.square().sum() * static_cast<double>(excerpts.snapshots));
  const double growth = std::pow(10, 1.0 / bands_per_decade) - 1;
  std::vector<SpectralLine> spectrum;
  // The first two lines have lost power with the mean.
  for (int first = 2, count = 1; first < size / 2; first += count) {
    count = std::clamp(static_cast<int>(first * growth), 1, size / 2 - first);
    const Eigen::ArrayXf means = power.middleRows(first, count).colwise().mean();
    if (!means.allFinite()) continue;
    const double median = quantile({means.begin(), means.end()}, 0.5);
    if (median == 0) continue;
    spectrum.push_back(
        {(first + (count - 1) / 2.0) * sample_rate / size, 10 * std::log10(density * median)});
  }
  return spectrum;
}

}  // namespace spikefront::run
