// Checks a motion, and builds the tables that the back ends correct it by.

#include "spikefront/detail/correction.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>
#include <span>
#include <tuple>
#include <utility>

#include "probe/kriging.hpp"
#include "spikefront/core/drift_correction.hpp"
#include "spikefront/detail/checks.hpp"
#include "support/denormals.hpp"
#include "support/finite.hpp"

namespace spikefront {
namespace detail {
namespace {

constexpr double farthest_site = 1e8;  // µm
constexpr double most_table_rows = 1 << 21;

bool has_length(std::span<const Site> shank) {
  const auto lowest = std::ranges::find_if(shank, &Site::good);
  return std::any_of(lowest, shank.end(),
                     [&](const Site& site) { return site.good && site.y != lowest->y; });
}

/// Adds a course for each site of one shank after another, and the rows that those take.
class TableBuilder {
 public:
  explicit TableBuilder(CorrectionTables& tables) : tables_(tables) {}

  void add_copied(std::span<const Site> shank) {
    for (std::size_t site = 0; site < shank.size(); ++site) {
      const int row = tables_.inputs.size();
      add_row({{0, 1}});
      tables_.courses.push_back({{row, row, row}});
    }
  }

  void add_kriged(std::span<const Site> shank, const Drift& drift, double sample_rate) {
    const std::vector<SiteRows> rows = add_columns(shank);
    const std::int64_t start = append_drift(drift, sample_rate, tables_.motion);
    for (std::size_t site = 0; site < shank.size(); ++site)
      tables_.courses.push_back({rows[site], course_at(shank[site].y, drift, start)});
  }

 private:
  /// The terms count from the first site that has no course yet.
  void add_row(const std::vector<Kriging::Term>& terms) {
    for (const auto [site, weight] : terms) {
      tables_.inputs.channels.push_back(static_cast<int>(tables_.courses.size()) + site);
      tables_.weights.push_back(static_cast<float>(weight));
    }
    tables_.inputs.offsets.push_back(std::ssize(tables_.weights));
  }

  /// Sites share their rows if whole µm along the shank take one to the other.
  std::vector<SiteRows> add_columns(std::span<const Site> shank) {
    const Kriging kriging(shank);
    const double bottom = std::floor(kriging.bottom()) - 1;
    const double length = std::ceil(kriging.top()) - bottom;
    const auto depth_of = [&](const Site& site) { return std::round(8 * (site.y - bottom)) / 8; };
    const auto column_of = [&](const Site& site) {
      return std::array{site.x, depth_of(site) - std::floor(depth_of(site)), site.z};
    };
    std::map<std::array<double, 3>, int> first_rows;
    for (const Site& site : shank) first_rows[column_of(site)] = 0;
    require(tables_.inputs.size() + static_cast<double>(first_rows.size()) * (length + 1) <=
                most_table_rows,
            "shank {} has {} columns of sites that are {} um long, but drift is corrected on up to "
            "2 m of columns in all",
            shank.front().shank, first_rows.size(), length);
    const auto last = static_cast<int>(length);
    for (auto& [column, first_row] : first_rows) {
      first_row = tables_.inputs.size();
      const auto [x, fraction, z] = column;
      for (int y = 0; y <= last; ++y) add_row(kriging.weights_at({x, bottom + fraction + y, z}));
    }
    std::vector<SiteRows> rows(shank.size());
    std::ranges::transform(shank, rows.begin(), [&](const Site& site) {
      const int first = first_rows[column_of(site)];
      return SiteRows{first + static_cast<int>(std::floor(depth_of(site))), first, first + last};
    });
    return rows;
  }

  CorrectionTables& tables_;
};

std::shared_ptr<const CorrectionTables> tables_for(const std::vector<Site>& sites, Motion motion,
                                                   double sample_rate,
                                                   const std::vector<std::int64_t>& joins) {
  const KeepDenormals exact;
  check_channels("sites", std::ssize(sites));
  for (int channel = 0; const Site& site : sites) {
    require(magnitude(site.x) + magnitude(site.y) + magnitude(site.z) < farthest_site,
            "sites: the position of channel {} holds a NaN, an infinity, or over 100 m", channel++);
  }
  motion = stepped_at(joins, sample_rate, std::move(motion));

  auto tables = std::make_shared<CorrectionTables>();
  tables->channels.resize(sites.size());
  std::iota(tables->channels.begin(), tables->channels.end(), 0);
  std::ranges::sort(tables->channels, {}, [&](int channel) {
    return std::tuple(sites[channel].shank, sites[channel].y, channel);
  });
  std::vector<Site> placed(sites.size());
  std::ranges::transform(tables->channels, placed.begin(), [&](int c) { return sites[c]; });

  TableBuilder builder(*tables);
  for (auto first = placed.begin(); first != placed.end();) {
    const std::span<const Site> shank(
        first, std::ranges::upper_bound(placed, first->shank, {}, &Site::shank));
    const auto drift = motion.find(first->shank);
    if (drift == motion.end() || drift->second.empty() || !has_length(shank)) {
      builder.add_copied(shank);
    } else {
      builder.add_kriged(shank, drift->second, sample_rate);
    }
    first += std::ssize(shank);
  }
  return tables;
}

}  // namespace

std::int64_t append_drift(const Drift& drift, double sample_rate, std::vector<double>& values) {
  const std::int64_t start = std::ssize(values);
  for (const double time : drift.times) values.push_back(time * sample_rate);
  std::ranges::copy(drift.displacement, std::back_inserter(values));
  return start;
}

DriftCourse course_at(double depth, const Drift& drift, std::int64_t start) {
  const std::int64_t windows = std::ssize(drift.depths);
  return {start, std::ssize(drift.times), windows, between(drift.depths.data(), windows, depth)};
}

std::vector<std::int32_t> rows_for(const CorrectionTables& tables,
                                   Span<const double, Host> displacement) {
  std::vector<std::int32_t> rows(tables.channels.size(), -1);
  check_size_if_given("displacement", displacement, std::ssize(rows), "channel");
  require(std::ranges::all_of(displacement, is_finite<double>),
          "displacement holds a NaN or an infinity");
  for (std::int64_t place = 0; place < displacement.size(); ++place)
    rows[place] = tables.courses[place].rows.displaced_by(displacement[tables.channels[place]]);
  return rows;
}

}  // namespace detail

DriftCorrection::DriftCorrection(std::vector<Site> sites, Motion motion, double sample_rate,
                                 std::vector<std::int64_t> joins)
    : sites_(std::move(sites)),
      motion_(std::move(motion)),
      sample_rate_(sample_rate),
      joins_(std::move(joins)) {
  detail::require(sample_rate > 0 && sample_rate < 1e15,
                  "sample_rate is {}, but must be above 0 and finite", sample_rate);
  tables_ = detail::tables_for(sites_, motion_, sample_rate, joins_);
}

DriftCorrection::DriftCorrection(const std::vector<Site>& sites) : sites_(sites) {
  for (const Site& site : sites) motion_[site.shank] = {{0}, {0}, {0}};
  tables_ = detail::tables_for(sites_, motion_, 0, {});
}

const std::shared_ptr<const detail::CorrectionTables>& DriftCorrection::tables() const {
  detail::require(!empty(), "the drift correction has no sites");
  return tables_;
}

}  // namespace spikefront
