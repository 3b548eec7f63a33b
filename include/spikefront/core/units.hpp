#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <vector>

#include "spikefront/core/drift.hpp"
#include "spikefront/core/site.hpp"
#include "spikefront/stream/options.hpp"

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
  /// One or more, in ascending order of bins. Those of other bins are kriged from them.
  std::vector<UnitTemplate> templates{};

  /// The template of the least displacement, which stands for the unit in pictures.
  const UnitTemplate& nearest_to_rest() const SPIKEFRONT_BORROWS;

  friend bool operator==(const SortedUnit&, const SortedUnit&) = default;
};

/// Sorted units, with all that it takes to find them again. It is a plain value: `learn_units`
/// makes one, and `io::write_units` stores it.
struct UnitBank {
  double sample_rate = 0;
  std::vector<Site> sites{};  ///< For each channel of the whitened traces.
  /// From the recording to the whitened traces. Its `matrix` is the whitening, and is square. It
  /// has none of what holds for one recording alone: blanking, hum, artefacts and drift.
  PreprocessOptions preprocess{};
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

  /// One for each of the bins `[first, last]`, as matching has them: the unit's own, or else
  /// kriged.
  [[nodiscard]] std::vector<UnitTemplate> templates_of(const SortedUnit& unit, int first,
                                                       int last) const;

  /// Takes the steps that a bank keeps.
  void set_preprocess(PreprocessOptions steps);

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
