#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "io/base/text.hpp"
#include "io/formats/neuropixels.hpp"
#include "io/formats/spikeglx/meta.hpp"

namespace spikefront::io::internal {
namespace {

/// One Neuropixels stream of SpikeGLX. A "channel" is one of the probe's readout channels, of which
/// the file's columns may be a subset.
class ImecStream {
 public:
  ImecStream(const Meta& meta, int ap, int lf)
      : meta_(meta), ap_(ap), columns_(ap + lf), readout_(meta.table("imroTbl")) {
    identify();
    find_channels();
  }

  /// Returns why the gains are unknown, or "".
  std::string set_gains(std::vector<Column>& columns) const {
    const auto range = meta_.positive("imAiRangeMax");
    if (!range) return "the metadata has no imAiRangeMax";
    auto max_count = meta_.positive("imMaxInt");
    if (!max_count && amplifier_) max_count = amplifier_->max_count;

    std::vector<double> gains;
    for (int column = 0; column < columns_; ++column) {
      const double amplification = amplification_of(column);
      gains.push_back(max_count && amplification > 0 ? 1e6 * *range / *max_count / amplification
                                                     : 0);
      if (std::isnormal(gains.back())) continue;
      if (!amplifier_) return fmt::format("{} is not known", name_);
      return fmt::format("the metadata gives none for column {}", column);
    }
    for (int column = 0; column < columns_; ++column) {
      columns[column].gain = gains[column];
      columns[column].unit = Unit::microvolts;
    }
    return "";
  }

  /// Returns why the sites are unknown, or "".
  std::string set_sites(std::vector<Column>& columns) const {
    const bool in_micrometres = meta_.has("snsGeomMap");
    const MetaTable map = meta_.table(in_micrometres ? "snsGeomMap" : "snsShankMap");
    if (map.entries.empty()) return set_sites_from_readout(columns);

    // SpikeGLX lists the saved channels alone, but tools that split a file may keep the whole map.
    const bool by_column = std::ssize(map.entries) == columns_;
    if (!by_column &&
        (channels_.empty() || std::ranges::max(channels_) >= std::ssize(map.entries))) {
      return fmt::format("{} has {} entries for {} neural columns", map.key, map.entries.size(),
                         columns_);
    }
    for (int c = 0; c < columns_; ++c) {
      const auto& entry = map.entries[by_column ? c : channels_[c]];
      Column& column = columns[c];
      column.shank = meta_.index(map, entry, 0);
      column.good = meta_.index(map, entry, 3) != 0;
      if (in_micrometres) {
        const double left = column.shank * meta_.number(map, map.header, 2);
        column.position = Position{left + meta_.number(map, entry, 1), meta_.number(map, entry, 2)};
      } else if (grid_) {
        column.position =
            grid_->site(column.shank, meta_.index(map, entry, 1), meta_.index(map, entry, 2))
                .position;
      }
    }
    return in_micrometres || grid_ ? "" : unknown_pitches();
  }

  /// Sets the map that `set_sites` followed against the part number. Before SpikeGLX knew the Ultra
  /// probes it mapped them as a 1.0. Returns a contradiction that cannot be settled, or "".
  std::string reconcile_sites(std::vector<Column>& columns) const {
    if (part_.empty()) return "";
    const bool in_micrometres = meta_.has("snsGeomMap");
    const MetaTable map = meta_.table(in_micrometres ? "snsGeomMap" : "snsShankMap");
    const bool has_other_width =
        !in_micrometres && map.header.size() == 3 && parse_integer(map.header[1]) != grid_->columns;
    if (map.entries.empty() || (!has_other_width && grid_->holds(columns))) return "";
    if (!grid_->has_fixed_sites() || channels_.empty() ||
        std::ranges::max(channels_) >= grid_->electrodes_per_shank()) {
      return fmt::format("the sites of {} ({}) are not those of the part number, {}", map.key,
                         excerpt(fmt::to_string(fmt::join(map.header, ","))), part_);
    }
    for (int c = 0; c < columns_; ++c) {
      columns[c].position = grid_->site(channels_[c]).position;
      columns[c].shank = 0;
    }
    return "";
  }

  void mark_standby(std::vector<Column>& columns) const {
    const std::vector<int> standby = meta_.channels("imStdby");
    for (std::size_t c = 0; c < channels_.size(); ++c) {
      if (std::ranges::binary_search(standby, channels_[c])) columns[c].good = false;
    }
  }

  double rail() const {
    return meta_.positive("imMaxInt").value_or(amplifier_ ? amplifier_->max_count : 512);
  }

  /// As acquired. In an LF file that was made from a full band, they are less of a longer sample.
  void set_delays(Recording& recording) const {
    constexpr double full_rate = 30000;
    const std::optional<Slots> slots = meta_.has("muxTbl") ? listed_slots() : regular_slots();
    if (!slots) return;
    const bool has_lf_band = amplifier_ ? amplifier_->has_lf_band() : acquired_counts()[1] > 0;
    for (int column = 0; column < std::ssize(channels_); ++column) {
      const auto slot = slots->of_channel.find(channels_[column]);
      if (slot == slots->of_channel.end()) continue;
      const bool is_converted_as_lf = has_lf_band && column >= ap_;
      const int cycles = slots->count + (has_lf_band && !is_converted_as_lf ? 1 : 0);
      const double scale =
          recording.lf_band && !is_converted_as_lf ? recording.sample_rate / full_rate : 1;
      recording.columns[column].delay = std::min(scale, 1.0) * slot->second / cycles;
    }
  }

 private:
  /// The turns that each converter takes, and which of them is a channel's.
  struct Slots {
    int count;
    std::map<std::int64_t, int> of_channel{};
  };

  std::optional<Slots> regular_slots() const {
    if (!multiplexer_) return std::nullopt;
    Slots slots{multiplexer_->slots};
    for (const int channel : channels_) slots.of_channel[channel] = multiplexer_->slot(channel);
    return slots;
  }

  /// The table is (converters,slots), and then the channels of each slot. Damage to it costs only
  /// the delays.
  std::optional<Slots> listed_slots() const {
    if (!meta_.text("muxTbl").ends_with(')')) return std::nullopt;
    const auto entries = split(meta_.text("muxTbl"), "()");
    const auto header = split(entries.empty() ? "" : entries[0], ",");
    if (header.size() != 2 || parse_integer(header[1]) != std::ssize(entries) - 1) {
      return std::nullopt;
    }
    Slots slots{static_cast<int>(entries.size()) - 1};
    for (int slot = 0; slot < slots.count; ++slot) {
      for (const std::string_view field : split(entries[slot + 1], " \t")) {
        if (const auto channel = parse_integer(field)) slots.of_channel[*channel] = slot;
      }
    }
    return slots;
  }

  /// Of AP, LF and sync channels, whether or not they were saved.
  std::vector<int> acquired_counts() const {
    return meta_.has("acqApLfSy") ? meta_.counts("acqApLfSy", 3)
                                  : std::vector{ap_, columns_ - ap_, 0};
  }

  /// The part number fixes both amplifier and grid. Older files have only a type, or not even that.
  void identify() {
    const std::string_view first_field = readout_.header.empty() ? "" : readout_.header[0];
    std::string_view part = meta_.text("imDatPrb_pn");
    if (part.empty() && !parse_integer(first_field)) part = first_field;
    auto type =
        parse_integer(meta_.has("imDatPrb_type") ? meta_.text("imDatPrb_type") : first_field);
    if (meta_.has("imProbeOpt") && !meta_.has("imDatPrb_type")) type = 0;  // Phase 3A.

    const auto by_type = type ? find_neuropixels_type(*type) : std::nullopt;
    const auto by_part = find_neuropixels(part);
    if (by_part) part_ = part;
    if (const auto& model = by_part ? by_part : by_type) {
      amplifier_ = model->amplifier;
      multiplexer_ = model->multiplexer();
    }
    // Types 1020 and 1030 have come with several grids for as long as they have existed.
    const bool type_is_enough = by_type && part.empty() && type != 1020 && type != 1030;
    if (by_part || type_is_enough) grid_ = (by_part ? by_part : by_type)->grid;
    name_ = fmt::format("the probe of part number {} and type {}", excerpt(part),
                        type ? std::to_string(*type) : "unstated");
  }

  /// Leaves `channels_` empty if the metadata does not tell which channel each column is.
  void find_channels() {
    // The International Brain Laboratory's tools renumber a split file, and keep the true list
    // here.
    std::vector<int> saved = meta_.channels(
        meta_.has("snsSaveChanSubset_orig") ? "snsSaveChanSubset_orig" : "snsSaveChanSubset");
    const int acquired_ap = acquired_counts()[0];
    if (saved.empty()) {
      // Everything was saved, and LF channels are numbered after the AP channels.
      saved.resize(columns_);
      std::iota(saved.begin(), saved.begin() + ap_, 0);
      std::iota(saved.begin() + ap_, saved.end(), acquired_ap);
    }
    if (std::ssize(saved) < columns_) return;
    saved.resize(columns_);
    for (int column = ap_; column < columns_; ++column) {
      if (saved[column] >= acquired_ap) saved[column] -= acquired_ap;
    }
    channels_ = std::move(saved);
  }

  const MetaTable::Fields* readout_entry(int column) const {
    if (channels_.empty() || channels_[column] >= std::ssize(readout_.entries)) return nullptr;
    return &readout_.entries[channels_[column]];
  }

  /// 0 if it is unknown.
  double amplification_of(int column) const {
    // A readout entry is (channel bank reference ap_gain lf_gain ...), and a header that holds the
    // gains is (type column_mode reference ap_gain lf_gain ...).
    const std::size_t field = column < ap_ ? 3 : 4;
    if (amplifier_ && amplifier_->gain == Amplifier::Gain::per_channel &&
        !readout_.entries.empty()) {
      const auto* entry = readout_entry(column);
      return entry != nullptr ? meta_.number(readout_, *entry, field) : 0;
    }
    if (amplifier_ && amplifier_->gain == Amplifier::Gain::per_probe &&
        field < readout_.header.size()) {
      return meta_.number(readout_, readout_.header, field);
    }
    // A probe with one band has an LF file only if it was filtered from the AP file.
    const bool is_ap = column < ap_ || (amplifier_ && !amplifier_->has_lf_band());
    return meta_.positive(is_ap ? "imChan0apGain" : "imChan0lfGain")
        .value_or(amplifier_ ? amplifier_->fixed_gain : 0);
  }

  /// For LF files, which older versions wrote with no map.
  std::string set_sites_from_readout(std::vector<Column>& columns) const {
    if (!grid_) return unknown_pitches();
    std::vector<Electrode> sites;
    for (int column = 0; column < columns_; ++column) {
      const auto* entry = readout_entry(column);
      if (entry == nullptr || amplifier_->gain == Amplifier::Gain::per_probe) {
        return "the metadata has neither snsGeomMap nor snsShankMap";
      }
      const auto field = [&](std::size_t at) { return meta_.index(readout_, *entry, at); };
      // Entries are (channel bank ...), (channel banks reference electrode) on one shank of fixed
      // gain, or (channel shank bank reference electrode) on several.
      int shank = 0;
      std::int64_t electrode = 0;
      if (amplifier_->gain == Amplifier::Gain::per_channel) {
        electrode = field(1) * std::ssize(readout_.entries) + field(0);
      } else {
        shank = entry->size() > 4 ? field(1) : 0;
        electrode = field(entry->size() > 4 ? 4 : 3);
      }
      if (electrode > max_channels) return fmt::format("imroTbl names electrode {}", electrode);
      sites.push_back(grid_->site(shank, static_cast<int>(electrode % grid_->columns),
                                  static_cast<int>(electrode / grid_->columns)));
    }
    for (int column = 0; column < columns_; ++column) {
      columns[column].position = sites[column].position;
      columns[column].shank = sites[column].shank;
      // Phase 3A has no part number, and other reference sites.
      columns[column].good = part_.empty() || channels_[column] != amplifier_->reference_channel;
    }
    return "";
  }

  std::string unknown_pitches() const {
    return fmt::format("the metadata has no snsGeomMap, and {} is not known", name_);
  }

  const Meta& meta_;
  int ap_;
  int columns_;
  MetaTable readout_;
  std::string name_;
  std::string_view part_;  ///< The part number, if it is a known one.
  std::optional<Amplifier> amplifier_;
  std::optional<Multiplexer> multiplexer_;
  std::optional<ElectrodeGrid> grid_;
  std::vector<int> channels_;  ///< Of each neural column.
};

}  // namespace

void describe_imec_sites(const Meta& meta, int ap, int lf, Description& description) {
  const ImecStream stream(meta, ap, lf);
  auto& columns = description.recording.columns;
  description.unknown_gain = stream.set_gains(columns);
  description.unknown_geometry = stream.set_sites(columns);
  description.doubtful_geometry = stream.reconcile_sites(columns);
  stream.mark_standby(columns);
  description.recording.neuropixels = true;
  description.recording.rail = stream.rail();
  stream.set_delays(description.recording);
  // Each pass of CatGT turns such a file over, and leaves its version as it was.
  const int passes = apply_catgt_history(meta, description.recording);
  const bool is_early_nxt = parse_integer(meta.text("imDatPrb_type")) > 3000 &&
                            is_earlier_version(meta.text("imDatApi"), {4, 0, 2});
  for (int c = 0; is_early_nxt && passes % 2 == 0 && c < ap + lf; ++c) columns[c].gain *= -1;
}

}  // namespace spikefront::io::internal
