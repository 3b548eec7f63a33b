#include <algorithm>
#include <cmath>
#include <set>

#include "io/base/json.hpp"
#include "io/base/text.hpp"
#include "io/formats/mtscomp/names.hpp"
#include "io/formats/openephys/sample_numbers.hpp"
#include "io/formats/openephys/settings.hpp"
#include "io/open/stream.hpp"
#include "io/parse/npy_header.hpp"

namespace spikefront::io::internal {
namespace {

bool has_word(std::string_view name, std::initializer_list<std::string_view> wanted) {
  const auto words = split(name, "0123456789 _-.");
  return std::ranges::find_first_of(words, wanted) != words.end();
}

/// The text of a member, without the quotes that some converters leave round it.
std::string unquoted(const Json& object, const std::string& key) {
  const std::string text = object.text_of(key);
  std::string_view inner = trim(text);
  if (inner.starts_with("b'") || inner.starts_with("u'")) inner.remove_prefix(1);
  const bool is_quoted =
      inner.size() >= 2 && inner.front() == inner.back() && (inner[0] == '\'' || inner[0] == '"');
  return is_quoted ? std::string(inner.substr(1, inner.size() - 2)) : text;
}

/// Whether a channel is an auxiliary analogue input. Only GUI 1.0 says so outright, with a `type`
/// of 1 or 2, and the `units` of earlier versions are often empty or wrong.
bool is_auxiliary(const Json& channel, std::string_view source) {
  const std::string name = lowercase(unquoted(channel, "channel_name"));
  const std::string about = lowercase(channel.text_of("description"));
  const std::string type = channel.text_of("type");

  return type == "1" || type == "2" || has_word(name, {"adc", "aux", "ai", "analog"}) ||
         contains(source, "ni-daq") || contains(about, "adc ") || contains(about, "aux") ||
         contains(about, "analog input") || (type.empty() && unquoted(channel, "units") == "V");
}

Column read_column(const Json& channel, std::string_view source, Description& description) {
  Column column{.kind = Kind::other, .name = unquoted(channel, "channel_name")};
  const std::string name = lowercase(column.name);
  const bool auxiliary = is_auxiliary(channel, source);
  // GUI 1.0 gives a probe's sync line the type of an ADC, which a user may also have named "sync".
  const bool is_sync_line = name == "ch_sync" || name == "ap_sync" || name == "lfp_sync" ||
                            contains(channel.text_of("description"), "Neuropixels sync");
  if (is_sync_line || (contains(name, "sync") && !auxiliary)) {
    column.kind = Kind::sync;
    return column;
  }

  if (has_word(name, {"ttl", "din", "digital"}) && !auxiliary) return column;

  const std::string unit = lowercase(trim(unquoted(channel, "units")));
  const bool in_microvolts = unit.empty() || unit == "uv" || unit == "µv" || unit == "μv";
  if (!in_microvolts && unit != "mv" && unit != "v") return column;
  double gain = channel.has("bit_volts") ? channel["bit_volts"].number() : 0;
  if (auxiliary) {
    // Intan's accelerometer inputs step by 37.4 µV, which the GUI gives in V but labels mV.
    const bool is_intan_step = std::abs(gain - 37.4e-6) < 1e-9;
    if (unit == "mv" && !is_intan_step) gain /= 1e3;
  } else {
    column.kind = Kind::neural;
    if (!in_microvolts) gain *= unit == "mv" ? 1e3 : 1e6;
  }
  if (std::isnormal(gain)) {
    column.gain = gain;
    column.unit = auxiliary ? Unit::volts : Unit::microvolts;
  } else {
    description.unknown_gain = "structure.oebin has no bit_volts for " + excerpt(column.name);
  }
  return column;
}

/// The electrode that newer versions note beside each channel.
std::optional<int> electrode_index(const Json& channel) {
  if (!channel.has("channel_metadata")) return std::nullopt;
  for (const Json& item : channel["channel_metadata"].elements()) {
    if (item.text_of("name") != "electrode_index" || !item["value"].is_array()) continue;
    const auto values = item["value"].elements();
    if (!values.empty()) return static_cast<int>(values[0].integer(0, max_channels));
  }
  return std::nullopt;
}

/// Which of the probe's channels each of `channels` is. Their names say so even after a Channel
/// Map, but count from 0 in some versions and from 1 in others, which a subset does not reveal.
std::optional<std::vector<int>> identify(const std::vector<Json>& channels,
                                         const ProbeSettings& probe) {
  const auto count = std::ssize(probe.sites);
  const bool settings_fit = probe.recorded_channels.size() == channels.size();
  std::vector<int> numbers;
  for (const Json& channel : channels) {
    if (const auto n = trailing_number(unquoted(channel, "channel_name"))) numbers.push_back(*n);
  }
  const std::set<int> distinct(numbers.begin(), numbers.end());
  if (distinct.size() != channels.size()) {
    return settings_fit ? std::optional(probe.recorded_channels) : std::nullopt;
  }

  const int lowest = *distinct.begin();
  const int highest = *distinct.rbegin();
  std::vector<std::vector<int>> readings;
  for (const int origin : std::set{0, 1, highest - lowest == count - 1 ? lowest : 0}) {
    if (lowest < origin || highest - origin >= count) continue;
    for (int& number : readings.emplace_back(numbers)) number -= origin;
  }
  if (readings.size() == 1) return readings[0];
  if (std::ranges::count(readings, probe.recorded_channels) == 1) return probe.recorded_channels;

  // Versions measure x from different edges, so it has to agree only up to a shift.
  const auto has_noted_electrodes = [&](const std::vector<int>& reading) {
    std::optional<double> shift;
    for (std::size_t i = 0; i < channels.size(); ++i) {
      const auto electrode = electrode_index(channels[i]);
      if (!electrode || !probe.model) return false;
      const Position noted = probe.model->grid.site(*electrode).position;
      const Position& listed = probe.sites[reading[i]].position;
      if (!shift) shift = listed.x - noted.x;
      if (listed.y != noted.y || listed.x - noted.x != *shift) return false;
    }
    return true;
  };
  if (std::ranges::count_if(readings, has_noted_electrodes) != 1) return std::nullopt;
  return *std::ranges::find_if(readings, has_noted_electrodes);
}

/// Each experiment has its own file, in the Record Node's folder: settings.xml, settings_2.xml, ...
fs::path find_settings(const fs::path& oebin) {
  const fs::path recording = oebin.parent_path();
  const fs::path experiment = recording.parent_path();
  const std::string folder_name = lowercase(experiment.filename().string());
  const int number =
      folder_name.starts_with("experiment") ? trailing_number(folder_name).value_or(1) : 1;
  const std::string name = number > 1 ? fmt::format("settings_{}.xml", number) : "settings.xml";
  for (const fs::path& folder : {recording, experiment, experiment.parent_path()}) {
    if (const auto file = find_file(folder / name)) return *file;
  }
  fail(experiment.parent_path() / name, "is missing");
}

std::string folder_name(const Json& stream) {
  std::string name = stream["folder_name"].text();
  while (name.ends_with('/') || name.ends_with('\\')) name.pop_back();
  return name;
}

StreamOrigin origin_of(const Json& stream, const Json& first_channel) {
  const std::string folder = folder_name(stream);
  std::string name = stream.text_of("stream_name");
  if (name.empty()) name = stream.text_of("source_processor_sub_idx");
  if (name.empty()) name = folder.substr(folder.find('.') + 1);
  return {name, stream.text_of("source_processor_id"), stream.text_of("recorded_processor_id"),
          contains(first_channel.text_of("history"), "Channel Map")};
}

/// The GUI turns a probe's counts into µV, and stores those in steps of `bit_volts`.
std::optional<double> saturation_level_of(const ProbeSettings& probe, bool lf_band,
                                          const Column& column) {
  const auto gain = lf_band ? probe.lf_gain : probe.ap_gain;
  if (!probe.model || !gain || *gain <= 0 || column.unit != Unit::microvolts) return std::nullopt;
  const double counts = 1e6 * probe.model->amplifier.max_volts / *gain / std::abs(column.gain);
  return std::clamp<double>(std::round(counts), 1, INT16_MAX);
}

/// By a history like "Neuropix-PXI -> Common Avg Ref -> Record Node".
bool is_referenced(const Json& channel) {
  const std::string history = channel.text_of("history");
  return contains(history, "Common Avg Ref") || contains(history, "Neuropixels CAR") ||
         contains(history, "Virtual Ref");
}

void add_sites(const fs::path& oebin, const Json& stream, const std::vector<Json>& channels,
               Description& description) {
  Recording& recording = description.recording;
  std::vector<Json> neural;
  std::vector<Column*> columns;
  for (std::size_t c = 0; c < channels.size(); ++c) {
    if (recording.columns[c].kind != Kind::neural) continue;
    neural.push_back(channels[c]);
    columns.push_back(&recording.columns[c]);
  }
  if (neural.empty()) return;

  const fs::path settings = find_settings(oebin);
  recording.metadata_files.push_back(settings);
  const ProbeSettings probe = read_probe_settings(settings, origin_of(stream, neural[0]));
  recording.neuropixels = true;
  for (Column* column : columns) {
    if (column->unit == Unit::microvolts) column->gain *= probe.understatement;
  }
  recording.rail = saturation_level_of(probe, recording.lf_band, *columns[0]);
  const auto identities = identify(neural, probe);
  if (!identities) {
    fail(settings, "does not tell which of the probe's {} channels the {} recorded ones are",
         probe.sites.size(), neural.size());
  }
  const auto place = [&](auto site_of) {
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const Electrode site = site_of((*identities)[i]);
      columns[i]->position = site.position;
      columns[i]->shank = site.shank;
    }
  };
  place([&](int channel) { return probe.sites[channel]; });
  if (!probe.model) return;
  const auto multiplexer = probe.model->multiplexer();
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const int channel = (*identities)[i];
    if (channel == probe.model->amplifier.reference_channel)
      description.reference_column = static_cast<int>(columns[i] - recording.columns.data());
    if (multiplexer)
      columns[i]->delay =
          (recording.lf_band ? multiplexer->of_lf_band() : *multiplexer).delay(channel);
  }
  const ElectrodeGrid& grid = probe.model->grid;
  if (grid.holds(recording.columns)) return;
  if (grid.has_fixed_sites() && std::ssize(probe.sites) == grid.electrodes_per_shank())
    return place([&](int channel) { return grid.site(channel); });
  description.doubtful_geometry =
      fmt::format("the positions in {} are not those of its part number, {}",
                  settings.filename().string(), probe.part_number);
}

void note_sample_numbers(Description& description) {
  const auto file = find_sample_numbers(description.recording.file);
  if (!file) return;
  try {
    const auto shape = read_npy_header(File(*file)).shape;
    if (shape.empty()) return;
    description.stated_samples = shape[0];
    description.sample_numbers = *file;
  } catch (const FileError&) {
    return;  // After a crash its header is unfinished, and the binary wins anyway.
  }
}

Description describe(const fs::path& oebin, const Json& stream, const fs::path& binary) {
  Description description;
  Recording& recording = description.recording;
  recording.format = Format::openephys;
  recording.file = binary;
  recording.metadata_files = {oebin};
  recording.sample_rate = stream["sample_rate"].number();
  if (recording.sample_rate <= 0) stream["sample_rate"].reject("positive");
  note_sample_numbers(description);

  const auto channels = stream["channels"].elements();
  const std::int64_t count = stream["num_channels"].integer(1, max_channels);
  if (std::ssize(channels) != count) {
    stream["channels"].reject(fmt::format("a list of {}, as num_channels says", count));
  }
  const std::string source =
      lowercase(stream.text_of("source_processor_name") + " " + folder_name(stream));
  for (const Json& channel : channels) {
    recording.columns.push_back(read_column(channel, source, description));
  }
  // A stream that is named by its index shows its band only by its rate.
  const bool is_slow_probe = recording.sample_rate < lowest_spike_rate &&
                             contains(source, "neuropix") &&
                             recording.columns[0].kind == Kind::neural;
  recording.lf_band =
      is_slow_probe || source.ends_with("-lfp") || recording.columns[0].name.starts_with("LFP");

  if (is_referenced(channels[0])) recording.steps = {Step::reference};
  recording.neuropixels = recording.columns[0].kind == Kind::neural &&
                          (contains(source, "neuropix") || contains(source, "onebox"));

  try {
    add_sites(oebin, stream, channels, description);
  } catch (const FileError& error) {
    // The GUI knows the geometry of Neuropixels probes alone, so for others nothing is amiss.
    const std::string about = source + lowercase(channels[0].text_of("description"));
    if (contains(about, "neuropix") || contains(about, "onebox") || contains(about, "probe")) {
      description.unknown_geometry = error.what();
    }
  }
  return description;
}

}  // namespace

std::vector<Stream> openephys_streams(const fs::path& oebin_file) {
  std::vector<Stream> streams;
  for (const Json& entry : Json::read(oebin_file)["continuous"].elements()) {
    const std::string name = folder_name(entry);
    const fs::path folder = oebin_file.parent_path() / "continuous" / name;
    const fs::path binary =
        find_file(folder / "continuous.dat").value_or(folder / "continuous.dat");
    streams.push_back({name, folder, binary,
                       [=] { return describe(oebin_file, entry, binary_or_archive(binary)); },
                       openephys_place(folder)});
  }
  if (streams.empty()) fail(oebin_file, "lists no continuous stream");
  return streams;
}

}  // namespace spikefront::io::internal
