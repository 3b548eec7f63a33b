#include "run/commands/merge/spikes.hpp"

#include <algorithm>

#include "run/base/array_reader.hpp"
#include "run/base/sites.hpp"

namespace spikefront::run {
namespace {

constexpr std::int64_t spikes_in_block = 1 << 14;
constexpr std::int64_t values_in_block = 1 << 20;

/// Checks that the spikes of a file come in order, within their range.
class SpikeOrder {
 public:
  SpikeOrder(std::filesystem::path file, SampleRange range)
      : file_(std::move(file)), left_(range) {}

  void check(std::int64_t sample, bool has_known_owner) {
    if (!left_.contains(sample) || !has_known_owner) {
      io::internal::fail(
          file_, "is damaged, or of another run: the spike at sample {} is {}", sample,
          has_known_owner ? "out of order, or outside the range" : "of an unknown channel or unit");
    }
    left_.start = sample;
  }

 private:
  std::filesystem::path file_;
  SampleRange left_;
};

template <class T>
Span<const T, Host> next_of(std::optional<ArrayReader<T>>& file, std::int64_t rows) {
  if (!file) return {};
  return file->next(rows);
}

}  // namespace

DescriptionPlan descriptions_in(const RangeResult& result, const UnitTemplates& templates) {
  using Value = NamedValues::Value;
  const NamedValues& settings = result.record.settings;
  const io::Recording& recording = result.notes.recording;
  const int width = templates.state.width;
  DescriptionPlan plan{.sites = sites_of(recording, templates.columns, Unplaced::alone),
                       .rows = templates.state.unit_channels,
                       .span = {templates.state.before, width},
                       .sample_rate = recording.sample_rate,
                       .waveforms = settings["waveforms"] == Value{true}};
  if (settings["locate"] == Value{"point"}) plan.locate = Locate::point;
  if (settings["locate"] == Value{"centre"}) plan.locate = Locate::centre;
  if (result.has(basis_name)) {
    plan.basis = ArrayReader<float>(result.file(basis_name), {any_length, width}).rest();
  }
  return plan;
}

void copy_peaks(const RangeResult& result, Context<Host>& cpu, const PeakWriters& writers,
                const Reached& reached) {
  const auto& [plan, columns, peak_file, descriptions, activity] = writers;
  const std::int64_t count = result.count("peaks");
  const std::int64_t slots = plan.rows.longest_row();
  ArrayReader<PeakRow> rows(result.file("peaks.npy"), PeakRow::type(), {count});
  std::optional<ArrayReader<Location<float>>> locations;
  std::optional<ArrayReader<float>> waveforms;
  std::optional<ArrayReader<float>> features;
  if (plan.locate)
    locations.emplace(result.file(locations_name), location_type(), std::vector{count});
  if (plan.waveforms) {
    waveforms.emplace(result.file(waveforms_name),
                      std::vector<std::int64_t>{count, plan.span.width, slots});
  }
  if (!plan.basis.empty()) {
    features.emplace(result.file(features_name),
                     std::vector<std::int64_t>{count, plan.components(), slots});
  }

  const std::int64_t block = std::clamp<std::int64_t>(
      values_in_block / std::max<std::int64_t>(slots * plan.span.width, 1), 1, spikes_in_block);
  SpikeOrder order(result.file("peaks.npy"), result.range);
  std::vector<Peak<float>> peaks;
  while (rows.rows_left() > 0) {
    peaks.clear();
    for (const PeakRow& row : rows.next(block)) {
      const auto channel = std::ranges::lower_bound(columns, row.column);
      order.check(row.sample, channel != columns.end() && *channel == row.column);
      peaks.push_back({row.sample, static_cast<std::int32_t>(channel - columns.begin()),
                       static_cast<float>(row.amplitude)});
    }
    const Descriptions<Host> told{next_of(locations, block), next_of(waveforms, block),
                                  next_of(features, block)};
    take_peaks(peaks, descriptions.append(cpu, peaks, told), columns, peak_file, activity);
    reached(peaks.back().sample);
  }
}

void for_each_block_of_sorted(const RangeResult& result, std::int64_t units,
                              const std::function<void(const std::vector<SortedSpike>&)>& use) {
  const std::filesystem::path path = result.file(sorted_spikes_name);
  ArrayReader<SortedSpike> file(path, SortedSpike::type(),
                                {result.count("spikes") + result.count("skipped_at_edges")});
  SpikeOrder order(path, result.range);
  while (file.rows_left() > 0) {
    const std::vector<SortedSpike>& spikes = file.next(spikes_in_block);
    for (const auto [sample, unit] : spikes) order.check(sample, unit >= 0 && unit < units);
    use(spikes);
  }
}

}  // namespace spikefront::run
