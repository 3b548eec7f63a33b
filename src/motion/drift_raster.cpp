#include "motion/drift_raster.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "spikefront/core/error.hpp"
#include "spikefront/detail/math.hpp"

namespace spikefront::detail {
namespace {

constexpr int most_bins = 8192;
constexpr double deepest = 1e9;  // µm
constexpr int dropped_bits = 20;

}  // namespace

Strip& strip_in(Strips& strips, int number, int bins) {
  Strip& strip = strips[number];
  strip.amplitudes.resize(std::size_t{strip_rows} * bins);
  strip.spikes_by_bin.resize(bins);
  strip.spikes_by_row.resize(strip_rows);
  return strip;
}

Raster::Raster(double start, double stop)
    : start_(start), stop_(stop), recent_(1024), spikes_by_amplitude_(1U << (31 - dropped_bits)) {
  require(start <= stop && stop - start < infinity<double>,
          "start and stop are {} and {} s, but must be finite and in order", start, stop);
  while (stop - start > most_bins * bin_seconds_) bin_seconds_ *= 2;
  bins_ = static_cast<int>(std::ceil((stop - start) / bin_seconds_));
}

void Raster::add(double time, double depth, double amplitude, int shank) {
  require(time >= start_ && time < stop_, "a spike at {} s is outside [{}, {})", time, start_,
          stop_);
  const bool is_finite =
      magnitude(depth) < infinity<double> && magnitude(amplitude) < infinity<double>;
  if (!is_finite) return;
  const auto row = static_cast<int>(std::floor(std::clamp(depth, -deepest, deepest) / raster_step));
  const auto number = static_cast<int>(floor_div(row, strip_rows));
  Strip* const strip = strip_at({shank, number});
  if (strip == nullptr) return;

  const int bin = std::min(static_cast<int>((time - start_) / bin_seconds_), bins_ - 1);
  const int row_in_strip = row - number * strip_rows;
  // No sum of such sizes overflows.
  const auto size = static_cast<float>(std::min(magnitude(amplitude), 1e30));
  strip->amplitudes[bin * strip_rows + row_in_strip] += size;
  ++strip->spikes_by_bin[bin];
  ++strip->spikes_by_row[row_in_strip];
  ++spikes_by_amplitude_[std::bit_cast<std::uint32_t>(size) >> dropped_bits];
  ++spikes_;
}

Strip* Raster::strip_at(Place place) {
  const unsigned hash =
      static_cast<unsigned>(place.first) * 97 + static_cast<unsigned>(place.second);
  auto& [known, strip] = recent_[hash % 1024];
  if (strip != nullptr && known == place) return strip;
  const auto shank = shanks_.find(place.first);
  if (shank == shanks_.end() || !shank->second.contains(place.second)) {
    overflowed_ = overflowed_ || strips_++ == most_strips;
    if (overflowed_) return nullptr;
  }
  known = place;
  return strip = &strip_in(shanks_[place.first], place.second, bins_);
}

double Raster::median_amplitude() const {
  std::uint32_t leading = 0;
  for (std::int64_t seen = spikes_by_amplitude_[0]; 2 * seen < spikes_;) {
    seen += spikes_by_amplitude_[++leading];
  }
  return std::bit_cast<float>(leading << dropped_bits | 1U << (dropped_bits - 1));
}

}  // namespace spikefront::detail
