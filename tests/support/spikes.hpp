#pragma once

// For the tests of waveforms, features, positions and drift: their oracle, data and calls.

#include <array>
#include <functional>
#include <vector>

#include "spikefront/drift.hpp"
#include "spikefront/positions.hpp"
#include "support/fixture.hpp"

namespace spikefront::test {
namespace oracle {

struct Cut {
  Rows rows;
  int before;
  int width;
  bool skip_edges = false;
};

std::vector<double> waveforms(const Signals& x, const Hits& spikes, const Cut& cut);
std::vector<double> features(const Signals& x, const Hits& spikes, const Cut& cut,
                             const std::vector<double>& basis, Precision precision);

using Point = std::array<double, 3>;

/// A spike's amplitudes on the good sites within 75 µm.
struct Amplitudes {
  std::vector<Site> sites;
  std::vector<double> values;

  Point centre() const;
  /// What a point source minimises; infinity out of its bounds.
  double cost(const Point& point) const;
};
Amplitudes amplitudes(const Signals& x, const Hit& spike, const std::vector<Site>& sites,
                      int reach);
/// `[spikes, 3]`.
std::vector<double> centres(const Signals& x, const Hits& spikes, const std::vector<Site>& sites,
                            int reach);
/// Walks downhill along the axes, by ever smaller steps.
Point point_source_from(const Amplitudes& amplitudes, Point point);

}  // namespace oracle

/// Rows of `columns` sites, 20 µm apart both ways.
std::vector<Site> columns_of_sites(int channels, int columns);

struct PointSources {
  Signals traces;
  Hits spikes;  ///< Each on its nearest channel.
  std::vector<oracle::Point> sources;
};
/// Spikes whose size is one over the distance, each channel's off by the share `noise`.
PointSources point_sources(Random& random, const std::vector<Site>& sites, int count, double noise);

/// Locations if there are `sites`, else features if there is a `basis`, else waveforms.
struct Describing {
  oracle::Rows rows{};
  TemplateOptions span{};
  std::vector<double> basis{};
  std::vector<Site> sites{};
  LocateOptions locate{};
};

/// The results of the stored spikes. The list has room for more, whose results must stay unwritten.
template <class Space>
std::vector<double> describe(Context<Space>& context, Precision precision, const Signals& x,
                             const Listed& spikes, const Describing& call,
                             const Placement& placement);

/// Units that fire at random in moving tissue.
struct Tissue {
  double seconds = 40;
  double length = 400;  ///< In µm.
  int units = 20;       ///< Each at 6 Hz, with 3 µm of noise in its depths.
  int shanks = 1;
  std::function<double(double time, double depth)> motion = [](double, double) { return 0; };
  std::function<bool(double time, double depth)> is_silent = [](double, double) { return false; };
  double strays = 0;  ///< Peaks a second at any depth, also in a silence.
};

struct SpikeTrain {
  std::vector<double> times;
  std::vector<double> depths;
  std::vector<double> amplitudes;
  std::vector<std::int32_t> shanks;

  Drift drift(Context<Host>& context) const {
    return estimate_drift(context, times, depths, amplitudes, shanks);
  }
};
SpikeTrain spikes_of(Random& random, const Tissue& tissue);

}  // namespace spikefront::test
