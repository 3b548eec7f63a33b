#include <algorithm>
#include <limits>
#include <map>

#include "io/base/json.hpp"
#include "io/base/text.hpp"
#include "io/probe/formats.hpp"

namespace spikefront::io::internal {
namespace {

/// The first of these members that exists, or nothing. Null is NaN, and `[[1], [2]]` is `[1, 2]`.
std::vector<double> numbers(const Json& object, std::initializer_list<const char*> keys) {
  const auto* key = std::ranges::find_if(keys, [&](const char* k) { return object.has(k); });
  if (key == keys.end()) return {};
  std::vector<double> values;
  for (const Json& row : object[*key].elements()) {
    for (const Json& value : row.is_array() ? row.elements() : std::vector{row}) {
      values.push_back(value.is_null() ? std::numeric_limits<double>::quiet_NaN() : value.number());
    }
  }
  return values;
}

/// The member that states the unit of the positions, or null.
const char* unit_key(const Json& probe) {
  if (!trim(probe.text_of("si_units")).empty()) return "si_units";
  // These can also mean the unit of the samples, or sorted neurons.
  for (const char* key : {"units", "unit"}) {
    if (probe.has(key) && probe[key].is_string() && micrometres_per(probe[key].text())) return key;
  }
  return nullptr;
}

double micrometres_per_unit(const Json& probe) {
  const char* key = unit_key(probe);
  if (key == nullptr) return 1;
  const auto micrometres = micrometres_per(probe[key].text());
  if (!micrometres) probe[key].reject("a unit of length, such as um or mm");
  return *micrometres;
}

ContactList parse_kilosort(const Json& root, const fs::path& file) {
  KilosortMap map{.channels = numbers(root, {"chanMap"}),
                  .x = numbers(root, {"xc", "xcoords"}),
                  .y = numbers(root, {"yc", "ycoords"}),
                  .shanks = numbers(root, {"kcoords", "shankInd"}),
                  .connected = numbers(root, {"connected"})};
  const double scale = micrometres_per_unit(root);
  for (double& x : map.x) x *= scale;
  for (double& y : map.y) y *= scale;
  return to_contacts(std::move(map), file);
}

/// A member with one entry for each contact, or nothing.
std::vector<Json> per_contact(const Json& probe, const std::string& key, std::size_t contacts) {
  if (!probe.has(key)) return {};
  auto entries = probe[key].elements();
  if (!entries.empty() && entries.size() != contacts) {
    probe[key].reject(fmt::format("a list with one entry for each of the {} contacts", contacts));
  }
  return entries;
}

/// Shorter names come first, so that "10" follows "9".
using ShankName = std::pair<std::size_t, std::string>;

ShankName shank_name(const std::vector<Json>& ids, std::size_t contact) {
  const std::string name = ids.empty() || ids[contact].is_null() ? "" : ids[contact].text();
  return {name.size(), name};
}

/// Adds one probe's contacts on shanks of its own, and returns whether it has wiring.
bool add_probe(const Json& probe, std::vector<Contact>& contacts, int& shank_count) {
  const double scale = micrometres_per_unit(probe);
  const auto positions = probe["contact_positions"].elements();
  const auto wiring = per_contact(probe, "device_channel_indices", positions.size());
  const auto shank_ids = per_contact(probe, "shank_ids", positions.size());

  std::map<ShankName, int> shanks;
  for (std::size_t i = 0; i < positions.size(); ++i) shanks.try_emplace(shank_name(shank_ids, i));
  for (auto& [name, number] : shanks) number = shank_count++;

  for (std::size_t i = 0; i < positions.size(); ++i) {
    const auto axes = positions[i].elements();
    if (axes.size() != 2 && axes.size() != 3) positions[i].reject("2 or 3 coordinates");
    Contact& contact = contacts.emplace_back();
    contact.position = Position{scale * axes[0].number(), scale * axes[1].number(),
                                axes.size() == 3 ? scale * axes[2].number() : 0};
    contact.shank = shanks.at(shank_name(shank_ids, i));
    if (!wiring.empty() && wiring[i].number() != -1) contact.channel = wiring[i].number();
  }
  return !wiring.empty();
}

ContactList parse_probeinterface(const std::vector<Json>& probes, const fs::path& file) {
  ContactList list;
  int shank_count = 0;
  std::size_t wired = 0;
  for (const Json& probe : probes) wired += add_probe(probe, list.contacts, shank_count) ? 1 : 0;
  if (wired == 0) {
    double next = 0;
    for (Contact& contact : list.contacts) contact.channel = next++;
    list.warnings.push_back(fmt::format(
        "{} has no wiring (device_channel_indices), so its contacts are taken in order as the "
        "first {} columns; check that against the headstage",
        file.string(), list.contacts.size()));
  } else if (wired < probes.size()) {
    list.warnings.push_back(
        fmt::format("{} has no wiring (device_channel_indices) for {} of its {} probes, which are "
                    "left out",
                    file.string(), probes.size() - wired, probes.size()));
  }
  return list;
}

}  // namespace

ContactList parse_probe_json(std::string_view text, const fs::path& file) {
  const Json root = Json::parse(text, file);
  if (root.has("probes")) return parse_probeinterface(root["probes"].elements(), file);
  if (root.has("contact_positions")) return parse_probeinterface({root}, file);
  if (root.has("chanMap")) return parse_kilosort(root, file);
  fail(file,
       "is neither a probeinterface file (with \"probes\") nor a Kilosort 4 probe (with "
       "\"chanMap\")");
}

}  // namespace spikefront::io::internal
