#include "run/result/template_files.hpp"

#include <algorithm>
#include <numeric>

#include "run/base/array_reader.hpp"
#include "run/base/text.hpp"
#include "run/base/units.hpp"
#include "run/plan/planning.hpp"
#include "spikefront/io/npy.hpp"

namespace spikefront::run {
namespace {

std::int64_t slots_in(const std::filesystem::path& file) {
  const std::vector<std::int64_t> shape = io::internal::read_npy_header(File(file)).shape;
  return shape.size() == 2 ? shape[1] : 0;
}

}  // namespace

TemplateOptions resolve_span(const SpanOptions& options, double sample_rate) {
  constexpr std::int64_t widest = 1 << 24;
  require_not_negative("--before-ms", options.before_ms);
  require_not_negative("--after-ms", options.after_ms);
  const std::int64_t before = ms_to_samples(options.before_ms, sample_rate);
  const std::int64_t width = before + ms_to_samples(options.after_ms, sample_rate);
  require(width >= 1 && width <= widest,
          "--before-ms {} and --after-ms {} make templates of {}, but they must have 1 to {}",
          options.before_ms, options.after_ms, counted(width, "sample"), with_commas(widest));
  return {static_cast<int>(before), static_cast<int>(width)};
}

void record_span(NamedValues& settings, const SpanOptions& options, const TemplateOptions& span) {
  settings.set("before_ms", options.before_ms);
  settings.set("after_ms", options.after_ms);
  settings.set("before_samples", std::int64_t{span.before});
  settings.set("after_samples", std::int64_t{span.width - span.before});
}

MemoryNeed template_memory(double slots, double widest_unit, int width, std::string remedy) {
  // A mean and an M2, in the accumulator and again in its state; and one unit's read-outs.
  return {(4 * slots + 3 * widest_unit) * width * sizeof(double), "the templates",
          std::move(remedy)};
}

void write_template_files(const ResultFolder& folder, const UnitTemplates& templates, Slots slots,
                          int column_count, const Observer& observer) {
  const TemplateState<double>& state = templates.state;
  const bool all_columns = slots == Slots::all_columns;
  const std::int64_t slot_count = all_columns ? column_count : state.unit_channels.longest_row();
  const std::vector<std::int64_t> shape{state.width, slot_count};
  io::NpyWriter means(folder / "templates.npy", io::npy_type<float>(), shape);
  io::NpyWriter deviations(folder / "templates_std.npy", io::npy_type<float>(), shape);
  io::NpyWriter slot_columns(folder / "template_channels.npy", io::npy_type<std::int64_t>(),
                             {slot_count});

  for (int unit = 0; unit < state.units(); ++unit) {
    stop_if_cancelled(observer);
    const auto channels = state.unit_channels[unit];
    const auto mean = state.mean(unit);
    const auto deviation = state.standard_deviation(unit);
    std::vector<float> unit_means(state.width * slot_count);
    std::vector<float> unit_deviations(unit_means.size());
    std::vector<std::int64_t> columns(slot_count, -1);
    if (all_columns) std::iota(columns.begin(), columns.end(), 0);
    for (std::int64_t row = 0; row < std::ssize(channels); ++row) {
      const std::int64_t column = templates.columns[channels[row]];
      const std::int64_t slot = all_columns ? column : row;
      columns[slot] = column;
      for (std::int64_t k = 0; k < state.width; ++k) {
        unit_means[k * slot_count + slot] = static_cast<float>(mean(row, k));
        unit_deviations[k * slot_count + slot] = static_cast<float>(deviation(row, k));
      }
    }
    means.append(unit_means);
    deviations.append(unit_deviations);
    slot_columns.append(columns);
  }
  means.close();
  deviations.close();
  slot_columns.close();
  io::write_npy(folder / "unit_ids.npy", templates.ids);
  io::write_npy(folder / "template_counts.npy", state.counts);
}

UnitTemplates read_template_files(const std::filesystem::path& folder, Slots slots,
                                  std::vector<std::int32_t> columns, const TemplateOptions& span) {
  UnitTemplates templates{
      .state = {.before = span.before, .width = span.width},
      .ids = ArrayReader<std::int64_t>(folder / "unit_ids.npy", {any_length}).rest(),
      .columns = {}};
  const std::vector<std::int64_t>& ids = templates.ids;
  const bool are_channels = slots == Slots::own_channels;
  if (are_channels) {
    std::erase_if(columns, [&](int column) { return !std::ranges::binary_search(ids, column); });
  }
  const std::int64_t units = std::ssize(ids);
  const std::filesystem::path table = folder / "template_channels.npy";
  const std::int64_t slot_count = slots_in(table);
  ArrayReader<std::int64_t> slot_columns(table, {units, slot_count});
  ArrayReader<float> means(folder / "templates.npy", {units, span.width, slot_count});
  ArrayReader<float> deviations(folder / "templates_std.npy", {units, span.width, slot_count});
  TemplateState<double>& state = templates.state;
  state.counts = ArrayReader<std::int64_t>(folder / "template_counts.npy", {units}).rest();
  require_memory({template_memory(static_cast<double>(units * slot_count), 0, span.width,
                                  "merge on a machine with more memory")});

  for (std::int64_t unit = 0; unit < units; ++unit) {
    const std::vector<std::int64_t>& unit_columns = slot_columns.next(1);
    const std::vector<float>& mean = means.next(1);
    const std::vector<float>& deviation = deviations.next(1);
    const auto count = static_cast<double>(state.counts[unit]);
    std::vector<std::int32_t> channels;
    for (std::int64_t slot = 0; slot < slot_count; ++slot) {
      const auto channel = std::ranges::lower_bound(columns, unit_columns[slot]);
      if (channel == columns.end() || *channel != unit_columns[slot]) continue;
      channels.push_back(static_cast<std::int32_t>(channel - columns.begin()));
      for (std::int64_t k = 0; k < span.width; ++k) {
        const double spread = deviation[k * slot_count + slot];
        state.means.push_back(mean[k * slot_count + slot]);
        state.m2.push_back(spread * spread * count);
      }
    }
    if (are_channels ? std::ranges::count(channels, unit) != 1 : channels.empty()) {
      throw io::FileError(table, "is damaged, or of another run: a unit lacks its channels");
    }
    state.unit_channels.add_row(channels);
  }
  templates.columns = std::move(columns);
  return templates;
}

}  // namespace spikefront::run
