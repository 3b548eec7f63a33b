#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <vector>

#include "spikefront/core/channel_weights.hpp"
#include "spikefront/core/drift.hpp"
#include "spikefront/core/site.hpp"

namespace spikefront {

/// The components of the temporal basis that all templates share.
inline constexpr int template_rank = 6;
/// A unit has a template at each multiple of this displacement, in µm.
inline constexpr double displacement_bin = 10;
inline constexpr int max_template_channels = 64;
inline constexpr int max_template_width = 256;

/// A unit's whitened waveform at one displacement. With no channels the unit is silent there.
struct UnitTemplate {
  using Weights = std::array<float, template_rank>;

  int bin = 0;                           ///< The displacement, in steps of `displacement_bin`.
  std::vector<std::int32_t> channels{};  ///< They ascend.
  std::vector<Weights> weights{};        ///< Of the basis, on each of `channels`.

  friend bool operator==(const UnitTemplate&, const UnitTemplate&) = default;
};

struct SortedUnit {
  std::int64_t id = 0;
  std::int32_t channel = 0;  ///< One at which it is strong. The unit moves with that shank.
  double depth = 0;          ///< Its `y` in tissue at rest, in µm.
  /// One or more, in ascending order of bins. For any other bin the nearest is moved by kriging.
  std::vector<UnitTemplate> templates{};

  friend bool operator==(const SortedUnit&, const SortedUnit&) = default;
};

/// Sorted units, with all that it takes to find them again. It is a plain value: `learn_units`
/// makes one, and `io::write_units` stores it.
struct UnitBank {
  double sample_rate = 0;
  std::vector<Site> sites{};  ///< For each channel of the whitened traces.
  /// The column of the recording that each channel is; or empty, if they are all, in order.
  std::vector<std::int32_t> columns{};
  /// From the preprocessed traces to the whitened ones; or empty, if those need none.
  ChannelWeights whitening{};
  /// The template of a spike at `p` covers `[p - before, p - before + width)`.
  int before = 0;
  int width = 0;
  std::vector<float> basis{};  ///< `[template_rank, width]`, with orthonormal rows.
  std::vector<SortedUnit> units{};
  std::map<int, DepthProfile> profiles{};  ///< Where the tissue lay at rest, for each shank.

  int channels() const { return static_cast<int>(sites.size()); }

  /// Throws `std::invalid_argument` for a bank that contradicts itself.
  void check() const;

  /// `[width, channels()]`: the whitened waveform that a template stands for.
  [[nodiscard]] std::vector<float> waveform(const UnitTemplate& of) const;

  /// For traces that lack these channels, which may have died. The others are numbered anew, and
  /// the whitening and the templates do without what the lost ones told.
  [[nodiscard]] UnitBank without_channels(const std::vector<std::int32_t>& lost) const;

  friend bool operator==(const UnitBank&, const UnitBank&) = default;
};

/// How a unit's template fits a spike.
struct TemplateFit {
  float amplitude = 0;  ///< The multiple of the template.
  float gain = 0;       ///< By how much it lowers the squared residual, less a penalty on its size.

  friend constexpr bool operator==(TemplateFit, TemplateFit) = default;
};

}  // namespace spikefront
