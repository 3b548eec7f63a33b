#include "steps.hpp"

namespace spikefront::python {
namespace {

using Intervals = std::vector<std::pair<std::int64_t, std::int64_t>>;

Blanking blanking_of(const nb::dict& values) {
  Blanking blanking;
  read(values, "rail", blanking.rail);
  read(values, "margin", blanking.margin);
  read(values, "gaps", blanking.gaps);
  read(values, "columns", blanking.columns);
  read(values, "offsets", blanking.offsets);
  read(values, "joins", blanking.joins);
  read(values, "still", blanking.still);
  read(values, "shanks", blanking.shanks);
  read(values, "steps", blanking.steps);
  read(values, "centres", blanking.centres);
  read(values, "spreads", blanking.spreads);
  for (const auto& [start, stop] : read<Intervals>(values, "excluded").value_or(Intervals{})) {
    blanking.excluded.push_back({start, stop});
  }
  return blanking;
}

nb::dict to_dict(const Blanking& blanking) {
  nb::dict values;
  values["rail"] = blanking.rail;
  values["margin"] = blanking.margin;
  values["gaps"] = blanking.gaps;
  values["columns"] = blanking.columns;
  values["offsets"] = blanking.offsets;
  values["joins"] = blanking.joins;
  values["still"] = blanking.still;
  values["shanks"] = blanking.shanks;
  values["steps"] = blanking.steps;
  values["centres"] = blanking.centres;
  values["spreads"] = blanking.spreads;
  Intervals excluded;
  for (const auto [start, stop] : blanking.excluded) excluded.emplace_back(start, stop);
  values["excluded"] = excluded;
  return values;
}

}  // namespace

nb::tuple to_tuple(const ChannelRows& rows) { return nb::make_tuple(rows.offsets, rows.channels); }

nb::tuple to_tuple(const ChannelWeights& matrix) {
  return nb::make_tuple(to_tuple(matrix.rows()), matrix.weights(), matrix.inputs());
}

nb::tuple to_tuple(const Hum& hum) {
  return nb::make_tuple(hum.sample_rate, hum.frequency, hum.cycle, hum.weights);
}

nb::tuple to_tuple(const Artefacts& artefacts) {
  return nb::make_tuple(to_tuple(artefacts.nearby), to_tuple(artefacts.distant), artefacts.noise,
                        artefacts.referenced_noise, artefacts.margin, artefacts.span);
}

Band band_of(nb::handle values) {
  return {nb::cast<double>(values[0]), nb::cast<double>(values[1]), nb::cast<double>(values[2]),
          nb::cast<int>(values[3]), nb::cast<std::optional<bool>>(values[4])};
}

ChannelRows rows_of(nb::handle values) {
  return {nb::cast<std::vector<std::int64_t>>(values[0]),
          nb::cast<std::vector<std::int32_t>>(values[1])};
}

namespace {

Hum hum_of(nb::handle values) {
  Hum hum{nb::cast<double>(values[0]), nb::cast<double>(values[1])};
  hum.cycle = nb::cast<std::vector<float>>(values[2]);
  hum.weights = nb::cast<std::vector<double>>(values[3]);
  return hum;
}

Artefacts artefacts_of(nb::handle values) {
  Artefacts artefacts{.margin = nb::cast<int>(values[4]), .span = nb::cast<int>(values[5])};
  artefacts.nearby = rows_of(values[0]);
  artefacts.distant = rows_of(values[1]);
  artefacts.noise = nb::cast<std::vector<double>>(values[2]);
  artefacts.referenced_noise = nb::cast<std::vector<double>>(values[3]);
  return artefacts;
}

}  // namespace

nb::tuple to_tuple(const DriftCorrection& correction) {
  nb::list sites;
  for (const auto& [x, y, z, shank, good] : correction.sites())
    sites.append(nb::make_tuple(x, y, z, shank, good));
  nb::list drifts;
  for (const auto& [shank, drift] : correction.motion())
    drifts.append(nb::make_tuple(shank, drift.times, drift.depths, drift.displacement));
  return nb::make_tuple(sites, drifts, correction.sample_rate(), correction.joins());
}

Motion motion_from(nb::handle drifts) {
  using Values = std::vector<double>;
  Motion motion;
  for (const nb::handle drift : drifts) {
    motion[nb::cast<int>(drift[0])] = {nb::cast<Values>(drift[1]), nb::cast<Values>(drift[2]),
                                       nb::cast<Values>(drift[3])};
  }
  return motion;
}

DriftCorrection correction_of(nb::handle values) {
  using Values = std::vector<double>;
  std::vector<Site> sites;
  for (const Values& site : nb::cast<std::vector<Values>>(values[0])) {
    require(std::abs(site.at(3)) <= INT32_MAX, "shanks holds {}, which is too large", site[3]);
    sites.push_back({site[0], site[1], site[2], static_cast<int>(site[3]), site.at(4) != 0});
  }
  if (values[2].is_none()) return DriftCorrection(sites);
  return {std::move(sites), motion_from(nb::object(values[1])), nb::cast<double>(values[2]),
          nb::cast<std::vector<std::int64_t>>(values[3])};
}

PreprocessOptions steps_of(const nb::dict& values) {
  PreprocessOptions steps;
  read(values, "columns", steps.columns);
  read(values, "gains", steps.gains);
  read(values, "causal", steps.causal);
  read(values, "groups", steps.groups);
  read(values, "delays", steps.delays);
  if (const auto band = read<nb::object>(values, "band")) steps.band = band_of(*band);
  if (const auto rings = read<nb::object>(values, "rings")) steps.rings = rows_of(*rings);
  if (const auto rule = read<nb::dict>(values, "blanking")) steps.blanking = blanking_of(*rule);
  if (const auto hum = read<nb::object>(values, "hum")) steps.hum = hum_of(*hum);
  if (const auto rule = read<nb::object>(values, "artefacts"))
    steps.artefacts = artefacts_of(*rule);
  if (const auto name = read<std::string>(values, "reference")) {
    steps.reference = choose<Reference>("reference", *name);
  }
  if (const auto matrix = read<nb::object>(values, "matrix")) {
    steps.matrix = {rows_of((*matrix)[0]), nb::cast<std::vector<double>>((*matrix)[1]),
                    nb::cast<int>((*matrix)[2])};
  }
  if (const auto drift = read<nb::object>(values, "drift")) steps.drift = correction_of(*drift);
  return steps;
}

nb::dict to_dict(const PreprocessOptions& steps) {
  nb::dict values;
  values["columns"] = steps.columns;
  values["gains"] = steps.gains;
  values["causal"] = steps.causal;
  values["groups"] = steps.groups;
  values["delays"] = steps.delays;
  if (const auto& band = steps.band) {
    values["band"] = nb::make_tuple(band->sample_rate, band->low, band->high, band->order,
                                    band->gentle.value_or(steps.causal));
  }
  if (steps.rings.size() > 0) values["rings"] = to_tuple(steps.rings);
  if (steps.blanking) values["blanking"] = to_dict(*steps.blanking);
  if (steps.hum) values["hum"] = to_tuple(*steps.hum);
  if (steps.artefacts) values["artefacts"] = to_tuple(*steps.artefacts);
  if (steps.reference) values["reference"] = run::word_for(*steps.reference);
  if (!steps.matrix.empty()) values["matrix"] = to_tuple(steps.matrix);
  if (!steps.drift.empty()) values["drift"] = to_tuple(steps.drift);
  return values;
}

}  // namespace spikefront::python
