#pragma once

#include <vector>

#include "spikefront/core/location.hpp"
#include "spikefront/core/site.hpp"
#include "spikefront/detail/positions.hpp"
#include "spikefront/waveforms.hpp"

namespace spikefront {

/// The sites that place the spikes of each channel, in the context's memory space. Built once per
/// probe.
template <class Space>
class Geometry {
 public:
  /// A spike is placed by the good sites on its shank within `radius` µm of its channel. A site
  /// that is not good may have NaN for a position, and then so do the spikes on it. Waits.
  Geometry(Context<Space>& context, const std::vector<Site>& sites, double radius = 75)
      : table_(context, detail::good_sites_within(sites, radius)) {
    std::vector<detail::PlanePoint> points;
    points.reserve(sites.size());
    for (const Site& site : sites) points.push_back({site.x, site.y});
    points_ = upload(context, points);
  }

  int channels() const { return table_.channels(); }

  /// For the library's own use.
  const ChannelTable<Space>& table() const SPIKEFRONT_BORROWS { return table_; }
  /// For the library's own use.
  const detail::PlanePoint* points() const SPIKEFRONT_BORROWS { return points_.data(); }

 private:
  ChannelTable<Space> table_;
  Buffer<detail::PlanePoint, Space> points_;
};

enum class Locate {
  centre,  ///< The mean of the sites, weighted by their amplitudes, with `z` 0.
  point,   ///< Monopolar triangulation: the source whose `1 / distance` fits the amplitudes best.
};

struct LocateOptions {
  Locate method = Locate::point;
  /// Amplitudes are peak to peak over `[p - reach, p + reach)`. The default is 0.5 ms at 30 kHz.
  int reach = 15;
  Edges edges = Edges::repeat;
};

/// Writes where each spike comes from. docs/spikes.md has the rules.
///
/// `locations` needs room for the list's capacity, and is written only for the stored entries. A
/// location is NaN if `cut_waveforms` would skip the spike, if one of its samples is not finite, or
/// if it has no amplitude on any good site. Does not wait.
template <class T, class Space, ListIn<Space> Spikes, Real Value = std::remove_const_t<T>>
void locate_spikes(Context<Space>& context, Traces<T, Space> traces, const Spikes& spikes,
                   const Geometry<Space>& geometry,
                   detail::Given<Span<Location<Value>, Space>> locations,
                   const LocateOptions& options = {}) {
  detail::require(options.reach >= 1 && options.reach <= 1 << 20,
                  "reach is {}, but must be 1 to 2^20", options.reach);
  const auto snippets = detail::checked_snippets<Value, Space>(
      traces, spikes.ref(), geometry.table(), {options.reach, 2 * options.reach, options.edges});
  detail::check_output_per_spike("locations", locations, 1, snippets);
  if (snippets.capacity == 0) return;
  detail::run(context,
              detail::PositionsJob<Value, Space>{
                  snippets, geometry.points(), options.method == Locate::point, locations.data()});
}

}  // namespace spikefront
