#include "io/formats/openephys/settings.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <pugixml.hpp>
#include <set>

#include "io/base/text.hpp"
#include "io/open/stream.hpp"

namespace spikefront::io::internal {
namespace {

using Node = pugi::xml_node;

/// An attribute that versions spell in two ways.
std::string_view attribute(Node node, const char* name, const char* other_name = "") {
  return trim(node.attribute(name).as_string(node.attribute(other_name).as_string()));
}

std::string_view id_of(Node processor) { return attribute(processor, "nodeId", "NodeId"); }

std::string_view part_number(Node probe) {
  return attribute(probe, "probe_part_number", "probePartNumber");
}

std::vector<Node> select(Node node, const char* xpath) {
  pugi::xpath_node_set found = node.select_nodes(xpath);
  found.sort();
  std::vector<Node> nodes;
  for (const pugi::xpath_node& match : found) nodes.push_back(match.node());
  return nodes;
}

void load(pugi::xml_document& document, const fs::path& file) {
  const std::string bytes = read_metadata_bytes(file);
  require_room_to_parse(file, bytes, count_separators(bytes, "<="));
  const auto result = document.load_buffer(bytes.data(), bytes.size());
  if (!result) fail(file, "is not valid XML: {} at byte {}", result.description(), result.offset);

  struct DepthCheck : pugi::xml_tree_walker {
    bool for_each(Node& node) override {
      return depth() < max_nesting || node.type() != pugi::node_element;
    }
  } check;
  if (!document.traverse(check)) fail(file, "is nested more than {} deep, the limit", max_nesting);
}

/// What one stream, or one pair of AP and LFP streams, records: a probe, or a quad base's shank.
struct DataSource {
  Node probe;
  std::string suffix;  ///< Of its channels' keys: "_2" in "CH17_2".
};

std::string_view suffix_of(std::string_view key) {
  return key.substr(std::min(key.find('_'), key.size()));
}

std::vector<DataSource> enabled_sources(Node processor) {
  std::vector<DataSource> sources;
  for (const Node probe : select(processor, ".//NP_PROBE | .//*[SELECTED_ELECTRODES]")) {
    if (!probe.attribute("isEnabled").as_bool(true)) continue;
    std::set<std::string_view> suffixes;
    for (const auto& channel : probe.child("CHANNELS").attributes()) {
      suffixes.insert(suffix_of(channel.name()));
    }
    if (suffixes.empty()) suffixes.insert("");
    for (const auto suffix : suffixes) sources.push_back({probe, std::string(suffix)});
  }
  return sources;
}

Node find_source_processor(const std::vector<Node>& processors, const StreamOrigin& origin,
                           const fs::path& file) {
  std::vector<Node> with_probes;
  for (const Node processor : processors) {
    if (enabled_sources(processor).empty()) continue;
    if (id_of(processor) == origin.source_id) return processor;
    with_probes.push_back(processor);
  }
  if (with_probes.size() == 1) {
    const bool has_stream =
        !with_probes[0].find_child_by_attribute("STREAM", "name", origin.name.c_str()).empty();
    if (has_stream || origin.source_id.empty()) return with_probes[0];
  }
  fail(file, "describes no probe of processor {}", excerpt(origin.source_id));
}

std::string_view without_band(std::string_view stream) {
  for (const std::string_view band : {"-AP", "-LFP"}) {
    if (stream.ends_with(band)) stream.remove_suffix(band.size());
  }
  return stream;
}

/// Streams that are named by their index: one for each probe, and one more for each LFP band.
std::optional<DataSource> source_by_number(const std::vector<DataSource>& sources,
                                           std::int64_t number) {
  for (const DataSource& source : sources) {
    const auto model = find_neuropixels(part_number(source.probe));
    const bool has_lf_band = model ? model->amplifier.has_lf_band()
                                   : !contains(attribute(source.probe, "probe_name"), "2.0");
    number -= has_lf_band ? 2 : 1;
    if (number < 0) return source;
  }
  return std::nullopt;
}

/// A stream bears its probe's own name or serial number, or else the two are listed in one order.
std::optional<DataSource> source_by_name(const std::vector<DataSource>& sources, Node processor,
                                         std::string_view stream) {
  std::string_view wanted = without_band(stream);
  const auto is_named = [&](const DataSource& source) {
    return attribute(source.probe, "custom_probe_name") == wanted ||
           attribute(source.probe, "probe_serial_number", "probeSerialNumber") == wanted;
  };

  std::vector<std::string_view> names;
  for (const Node node : processor.children("STREAM")) {
    const std::string_view name = without_band(attribute(node, "name"));
    // Where streams are named by their index, a probe's LFP band follows its AP band.
    if (parse_integer(name) && !names.empty() &&
        parse_number(attribute(node, "sample_rate")).value_or(lowest_spike_rate) <
            lowest_spike_rate) {
      if (name == wanted) wanted = names.back();
      continue;
    }
    if (!name.ends_with("ADC") && (names.empty() || names.back() != name)) names.push_back(name);
  }
  // ONIX lists its other devices among the probes.
  if (names.size() > sources.size()) {
    std::erase_if(names, [](std::string_view name) { return !contains(name, "Probe"); });
  }
  const auto place = std::ranges::find(names, wanted);
  if (place != names.end() && names.size() == sources.size()) return sources[place - names.begin()];
  if (std::ranges::count_if(sources, is_named) == 1)
    return *std::ranges::find_if(sources, is_named);
  if (sources.size() == 1 && names.empty()) return sources[0];
  return std::nullopt;
}

std::optional<DataSource> source_of_stream(Node processor, const std::string& stream) {
  const auto sources = enabled_sources(processor);
  const auto number = parse_integer(stream);
  if (number && processor.child("STREAM").empty()) return source_by_number(sources, *number);

  // ONIX lists both probes of a headstage, and gives one that is absent the serial number 0.
  auto present = sources;
  std::erase_if(present, [](const DataSource& source) {
    return attribute(source.probe, "probe_serial_number", "probeSerialNumber") == "0";
  });
  auto source = source_by_name(present, processor, stream);
  if (!source) source = source_by_name(sources, processor, stream);
  return source || !number ? source : source_by_number(sources, *number);
}

/// The attributes CH0, CH1, ... of an element by channel, since their order means nothing.
std::vector<std::string_view> by_channel(Node element, std::string_view suffix,
                                         const fs::path& file) {
  std::map<int, std::string_view> values;
  for (const auto& entry : element.attributes()) {
    const std::string_view key = entry.name();
    if (suffix_of(key) != suffix) continue;
    const auto channel = trailing_number(key.substr(0, key.size() - suffix.size()));
    if (!channel || !values.emplace(*channel, entry.value()).second) {
      fail(file, "{} has a stray or repeated attribute, {}", element.name(), excerpt(key));
    }
  }
  if (!values.empty() && values.rbegin()->first - values.begin()->first >= std::ssize(values)) {
    fail(file, "{} leaves out some channels", element.name());
  }
  std::vector<std::string_view> result;
  result.reserve(values.size());
  for (const auto& [channel, value] : values) result.push_back(value);
  return result;
}

int to_index(std::string_view text, const fs::path& file) {
  const auto value = parse_integer(text);
  if (!value || *value < 0 || *value > max_channels) {
    fail(file, "has {} where an index belongs", excerpt(text));
  }
  return static_cast<int>(*value);
}

double to_coordinate(std::string_view text, const fs::path& file) {
  std::string plain(text);
  std::ranges::replace(plain, ',', '.');
  const auto value = parse_number(plain);
  if (!value || std::abs(*value) > 1e6)
    fail(file, "has {} where a position belongs", excerpt(text));
  return *value;
}

std::vector<Electrode> read_sites(const DataSource& source,
                                  const std::optional<ElectrodeGrid>& grid, const fs::path& file) {
  std::vector<Electrode> sites;
  const auto xs = by_channel(source.probe.child("ELECTRODE_XPOS"), source.suffix, file);
  if (xs.empty() && grid) {
    for (const auto& electrode : source.probe.child("SELECTED_ELECTRODES").attributes()) {
      sites.push_back(grid->site(to_index(electrode.value(), file)));
    }
    if (!sites.empty()) return sites;
  }
  const auto ys = by_channel(source.probe.child("ELECTRODE_YPOS"), source.suffix, file);
  const auto banks = by_channel(source.probe.child("CHANNELS"), source.suffix, file);
  if (xs.empty() || ys.size() != xs.size() || banks.size() != xs.size()) {
    fail(file, "does not give the electrode positions of the probe {}",
         excerpt(part_number(source.probe)));
  }
  for (std::size_t channel = 0; channel < xs.size(); ++channel) {
    Electrode site{{to_coordinate(xs[channel], file), to_coordinate(ys[channel], file)}};
    if (const auto colon = banks[channel].find(':'); colon != std::string_view::npos) {
      site.shank = to_index(banks[channel].substr(colon + 1), file);
    } else if (!source.suffix.empty()) {
      site.shank = to_index(source.suffix.substr(1), file);
    } else if (grid && grid->shank_pitch > 0) {
      site.shank = static_cast<int>(std::max(0.0, site.position.x / grid->shank_pitch));
    }
    sites.push_back(site);
  }
  return sites;
}

/// From an attribute like "500x". ONIX has it in a child of the probe.
std::optional<double> stated_gain(Node probe, const char* xpath) {
  const std::string_view text = probe.select_node(xpath).attribute().value();
  return parse_number(text.substr(0, text.find('x')));
}

/// Before 0.7.0, the plugin took the 12 bits of a commercial 2.0 probe for the prototype's 14.
bool drops_two_bits(Node processor, const Amplifier& amplifier) {
  return amplifier.max_count == 2048 && attribute(processor, "libraryName") == "Neuropix-PXI" &&
         is_earlier_version(attribute(processor, "libraryVersion"), {0, 7});
}

/// GUI 0.5 adds each shank's offset to y as well as to x.
void undo_shank_offset_in_y(std::vector<Electrode>& sites) {
  constexpr double shank_pitch = 250;
  const auto has_offset = [](const Electrode& s) { return s.position.y >= shank_pitch * s.shank; };
  if (!std::ranges::all_of(sites, has_offset)) return;
  for (Electrode& site : sites) site.position.y -= shank_pitch * site.shank;
}

/// The channels that a Channel Map passes on. Its maps are in the order of its streams.
std::vector<int> mapped_channels(Node map, const StreamOrigin& origin, const fs::path& file) {
  const auto streams = select(map, "STREAM");
  const auto maps = select(map, "CUSTOM_PARAMETERS/STREAM");
  std::vector<int> channels;
  for (std::size_t i = 0; i < std::min(streams.size(), maps.size()); ++i) {
    if (attribute(streams[i], "name") != origin.name) continue;
    for (const Node entry : maps[i].children("CH")) {
      if (entry.attribute("enabled").as_bool(true)) {
        channels.push_back(to_index(attribute(entry, "index"), file));
      }
    }
  }
  return channels;
}

/// The places among its inputs that a Record Node leaves out. Each GUI version has its own form.
std::set<int> unrecorded_inputs(Node recorder, const StreamOrigin& origin, const fs::path& file) {
  std::set<int> skipped;
  for (const Node stream : select(recorder, ".//STREAM | .//SUBPROCESSOR")) {
    const std::string_view source_id = attribute(stream, "source_node_id", "src_id");
    if (attribute(stream, "name", "sub_idx") != origin.name) continue;
    if (!source_id.empty() && !origin.source_id.empty() && source_id != origin.source_id) continue;

    const auto states = by_channel(stream.child("RECORDSTATE"), "", file);  // 0.5
    for (int i = 0; i < std::ssize(states); ++i) {
      if (states[i] == "0") skipped.insert(i);
    }
    const std::string_view flags = attribute(stream, "recording_state");  // 0.6
    for (int i = 0; i < std::ssize(flags); ++i) {
      if (flags[i] == '0') skipped.insert(i);
    }
    for (const auto number : split(attribute(stream.child("PARAMETERS"), "channels"), ",")) {
      skipped.insert(to_index(number, file) - 1);  // 1.0
    }
  }
  return skipped;
}

std::vector<int> recorded_channels(const std::vector<Node>& processors, const StreamOrigin& origin,
                                   int channel_count, const fs::path& file) {
  const auto named = [&](std::string_view name) {
    std::vector<Node> found;
    std::ranges::copy_if(processors, std::back_inserter(found),
                         [&](Node node) { return contains(attribute(node, "name"), name); });
    return found;
  };
  std::vector<int> inputs(channel_count);
  std::iota(inputs.begin(), inputs.end(), 0);
  if (origin.through_channel_map) {
    const auto maps = named("Channel Map");
    if (maps.size() != 1) return {};
    inputs = mapped_channels(maps[0], origin, file);
  }

  auto recorders = named("Record Node");
  if (recorders.size() > 1) {
    std::erase_if(recorders, [&](Node node) { return id_of(node) != origin.recorder_id; });
  }
  const auto skipped =
      recorders.empty() ? std::set<int>{} : unrecorded_inputs(recorders[0], origin, file);
  std::vector<int> channels;
  for (int i = 0; i < std::ssize(inputs); ++i) {
    if (!skipped.contains(i) && inputs[i] < channel_count) channels.push_back(inputs[i]);
  }
  return channels;
}

}  // namespace

ProbeSettings read_probe_settings(const fs::path& settings_file, const StreamOrigin& origin) {
  pugi::xml_document document;
  load(document, settings_file);
  const auto processors = select(document, "//PROCESSOR");
  const Node processor = find_source_processor(processors, origin, settings_file);

  const auto source = source_of_stream(processor, origin.name);
  if (!source) {
    fail(settings_file, "does not tell which of its probes is the stream {}", excerpt(origin.name));
  }

  ProbeSettings settings;
  settings.part_number = part_number(source->probe);
  const auto& model = settings.model = find_neuropixels(settings.part_number);
  settings.sites =
      read_sites(*source, model ? std::optional(model->grid) : std::nullopt, settings_file);
  settings.ap_gain = model && !model->amplifier.has_lf_band()
                         ? model->amplifier.fixed_gain
                         : stated_gain(source->probe, "@apGainValue | .//@apGain");
  settings.lf_gain = stated_gain(source->probe, "@lfpGainValue | .//@lfpGain");
  if (model && drops_two_bits(processor, model->amplifier)) settings.understatement = 4;
  const auto version = trim(document.document_element().child("INFO").child_value("VERSION"));
  if (is_earlier_version(version, {0, 6})) undo_shank_offset_in_y(settings.sites);
  settings.recorded_channels =
      recorded_channels(processors, origin, static_cast<int>(settings.sites.size()), settings_file);
  return settings;
}

}  // namespace spikefront::io::internal
