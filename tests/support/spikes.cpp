#include "support/spikes.hpp"

#include <algorithm>
#include <cmath>

#include "spikefront/features.hpp"

namespace spikefront::test {
namespace oracle {
namespace {

std::size_t longest(const Rows& rows) {
  return std::ranges::max(rows, {}, &Rows::value_type::size).size();
}

double nearest(const Signals& x, int channel, std::int64_t t) {
  return x(channel, std::clamp<std::int64_t>(t, 0, x.samples - 1));
}

bool is_skipped(const Signals& x, const Hit& spike, const Cut& cut) {
  const std::int64_t start = spike.sample - cut.before;
  return cut.skip_edges && (start < 0 || start + cut.width > x.samples);
}

}  // namespace

std::vector<double> waveforms(const Signals& x, const Hits& spikes, const Cut& cut) {
  const std::size_t slots = longest(cut.rows);
  std::vector<double> values;
  for (const Hit& spike : spikes) {
    for (int k = 0; k < cut.width; ++k) {
      const std::size_t end = values.size() + slots;
      if (!is_skipped(x, spike, cut)) {
        for (const int channel : cut.rows[spike.channel]) {
          values.push_back(nearest(x, channel, spike.sample - cut.before + k));
        }
      }
      values.resize(end, is_skipped(x, spike, cut) ? nan : 0);
    }
  }
  return values;
}

std::vector<double> features(const Signals& x, const Hits& spikes, const Cut& cut,
                             const std::vector<double>& basis, Precision precision) {
  const std::vector<double> cut_out = waveforms(x, spikes, cut);
  const std::size_t slots = longest(cut.rows);
  std::vector<double> values;
  for (std::size_t spike = 0; spike < spikes.size(); ++spike) {
    for (std::size_t row = 0; row < basis.size(); row += cut.width) {
      for (std::size_t slot = 0; slot < slots; ++slot) {
        double sum = 0;
        for (int k = 0; k < cut.width; ++k) {
          sum = precision.fma(basis[row + k], cut_out[(spike * cut.width + k) * slots + slot], sum);
        }
        values.push_back(sum);
      }
    }
  }
  return values;
}

Amplitudes amplitudes(const Signals& x, const Hit& spike, const std::vector<Site>& sites,
                      int reach) {
  Amplitudes result;
  const Site& own = sites[spike.channel];
  for (int channel = 0; channel < x.channels; ++channel) {
    const Site& site = sites[channel];
    if (!site.good || site.shank != own.shank) continue;
    if (std::hypot(site.x - own.x, site.y - own.y) > 75) continue;
    std::vector<double> values;
    for (int k = -reach; k < reach; ++k) values.push_back(nearest(x, channel, spike.sample + k));
    result.sites.push_back(site);
    result.values.push_back(std::ranges::max(values) - std::ranges::min(values));
  }
  return result;
}

Point Amplitudes::centre() const {
  Point sum{};
  for (std::size_t i = 0; i < sites.size(); ++i) {
    sum = {sum[0] + values[i] * sites[i].x, sum[1] + values[i] * sites[i].y, sum[2] + values[i]};
  }
  return {sum[0] / sum[2], sum[1] / sum[2], 0 / sum[2]};
}

double Amplitudes::cost(const Point& point) const {
  const auto [x, y, z] = point;
  const Point middle = centre();
  if (std::max(std::abs(x - middle[0]), std::abs(y - middle[1])) > 150.001) return inf;
  if (z < 1 || z > 1500) return inf;
  const double largest = std::ranges::max(values);
  double qb = 0;
  double qq = 0;
  double bb = 0;
  for (std::size_t i = 0; i < sites.size(); ++i) {
    const double q = 1 / std::hypot(x - sites[i].x, y - sites[i].y, z);
    const double b = values[i] / largest;
    qb += q * b, qq += q * q, bb += b * b;
  }
  return (bb - qb * qb / qq) / static_cast<double>(sites.size()) - std::log1p(10 * z) / 1e4;
}

std::vector<double> centres(const Signals& x, const Hits& spikes, const std::vector<Site>& sites,
                            int reach) {
  std::vector<double> values;
  for (const Hit& spike : spikes) {
    const Point centre = amplitudes(x, spike, sites, reach).centre();
    values.insert(values.end(), centre.begin(), centre.end());
  }
  return values;
}

Point point_source_from(const Amplitudes& amplitudes, Point point) {
  for (int halvings = 0; halvings < 9; ++halvings) {
    for (int move = 0; move < 30; ++move) {
      Point trial = point;
      trial[move % 3] += std::ldexp(move % 2 == 0 ? 4 : -4, -halvings);
      if (amplitudes.cost(trial) < amplitudes.cost(point)) point = trial;
    }
  }
  return point;
}

}  // namespace oracle

std::vector<Site> columns_of_sites(int channels, int columns) {
  std::vector<Site> sites(channels);
  for (int channel = 0; channel < channels; ++channel) {
    const int row = channel / columns;
    sites[channel] = {20.0 * (channel % columns), 20.0 * row};
  }
  return sites;
}

PointSources point_sources(Random& random, const std::vector<Site>& sites, int count,
                           double noise) {
  constexpr std::int64_t spacing = 32;
  PointSources made{Signals(static_cast<int>(sites.size()), spacing * count)};
  for (int spike = 0; spike < count; ++spike) {
    const int own = random.index(std::ssize(sites));
    const oracle::Point source{sites[own].x + random.uniform(-9, 9),
                               sites[own].y + random.uniform(-9, 9), random.uniform(10, 30)};
    const std::int64_t sample = spacing * spike + spacing / 2;
    for (int channel = 0; channel < std::ssize(sites); ++channel) {
      const double size =
          2000 * (1 + noise * random.gaussian()) /
          std::hypot(source[0] - sites[channel].x, source[1] - sites[channel].y, source[2]);
      made.traces(channel, sample) = -size;
      made.traces(channel, sample + 9) = size / 3;
    }
    made.spikes.push_back({sample, own, 1});
    made.sources.push_back(source);
  }
  return made;
}

namespace {

template <class T, class Space>
std::vector<double> describe_as(Context<Space>& context, const Signals& x, const Listed& spikes,
                                const Describing& call, const Placement& placement) {
  const Placed<T, Space> traces(context, x, placement);
  const std::int64_t capacity = std::ssize(spikes.hits) + 2;
  GuardedList<T, Space> list(context, spikes, capacity, placement.first_sample);
  const std::int64_t rows =
      call.basis.empty() ? call.span.width : std::ssize(call.basis) / call.span.width;
  const std::int64_t each = call.sites.empty() ? rows * channel_rows(call.rows).longest_row() : 3;
  Guarded<T, Space> storage(context, placement.misalignment + capacity * each);
  const Span<T, Space> output = storage.span().subspan(placement.misalignment, capacity * each);
  const std::vector<T> unwritten = storage.read();
  if (!call.sites.empty()) {
    locate_spikes(context, traces.view(), list.ref(), Geometry(context, call.sites),
                  {reinterpret_cast<Location<T>*>(output.data()), capacity}, call.locate);
  } else if (const ChannelTable table(context, channel_rows(call.rows)); call.basis.empty()) {
    cut_waveforms(context, traces.view(), list.ref(), table, output, call.span);
  } else {
    extract_features(context, traces.view(), list.ref(), table,
                     upload(context, Basis{cast<T>(call.basis), call.span.before, call.span.width}),
                     output, call.span);
  }
  const std::vector<T> values = storage.read();
  const auto end = values.end() - 2 * each;
  EXPECT_TRUE(std::equal(end, values.end(), unwritten.begin())) << "wrote past the stored spikes";
  return {values.begin() + placement.misalignment, end};
}

}  // namespace

template <class Space>
std::vector<double> describe(Context<Space>& context, Precision precision, const Signals& x,
                             const Listed& spikes, const Describing& call,
                             const Placement& placement) {
  return (precision.single ? describe_as<float, Space>
                           : describe_as<double, Space>)(context, x, spikes, call, placement);
}

template std::vector<double> describe(Context<Host>&, Precision, const Signals&, const Listed&,
                                      const Describing&, const Placement&);
#if SPIKEFRONT_HAS_CUDA
template std::vector<double> describe(Context<Device>&, Precision, const Signals&, const Listed&,
                                      const Describing&, const Placement&);
#endif

SpikeTrain spikes_of(Random& random, const Tissue& tissue) {
  SpikeTrain train;
  const auto add = [&](double time, double depth, double amplitude, int shank) {
    train.times.push_back(time);
    train.depths.push_back(depth);
    train.amplitudes.push_back(amplitude);
    train.shanks.push_back(shank);
  };
  for (int unit = 0; unit < tissue.units; ++unit) {
    const double depth = tissue.length * (unit + random.uniform()) / tissue.units;
    const double amplitude = -random.uniform(40, 300);
    for (int spike = 0; spike < 6 * tissue.seconds; ++spike) {
      const double time = random.uniform(0, tissue.seconds);
      if (tissue.is_silent(time, depth)) continue;
      add(time, depth + tissue.motion(time, depth) + 3 * random.gaussian(),
          amplitude * random.uniform(0.8, 1.2), unit % tissue.shanks);
    }
  }
  for (int stray = 0; stray < tissue.strays * tissue.seconds; ++stray) {
    const double time = random.uniform(0, tissue.seconds);
    add(time, random.uniform(0, tissue.length), -40, 0);
  }
  return train;
}

}  // namespace spikefront::test
