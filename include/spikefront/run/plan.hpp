#pragma once

// What the commands have in common. Options have the meanings and defaults of the program's flags.

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "spikefront/run/device.hpp"
#include "spikefront/run/input.hpp"
#include "spikefront/run/observer.hpp"
#include "spikefront/stream/verdicts.hpp"

namespace spikefront::run {

/// The `index`-th of `count` equal ranges, from 0.
struct RangePart {
  int index = 0;
  int count = 1;
};

struct RunOptions {
  double start = 0;              ///< Of the range to report, in seconds.
  std::optional<double> stop{};  ///< Of the range to report, in seconds. By default the end.
  DeviceChoice device{};         ///< For a run that is given no context.
  /// The most threads, for reading and computing together; 0 means the cores that this process may
  /// use. A run that is given a `Context<Host>` works on that context's threads instead.
  int threads = 0;
  std::optional<double> chunk_ms{};  ///< By default it suits the device.
  std::optional<RangePart> part{};   ///< Of the range from `start` to `stop`.
};

/// In Hz. A `high` of 0 makes a high-pass, and with a `low` of 0 too there is no filter.
struct BandChoice {
  double low = 0;
  double high = 0;
};

enum class ReferenceChoice { median, mean, none };

/// Where the channels' delays come from. `np1` and `np2` take a column for that channel of a
/// Neuropixels 1.0 or 2.0 probe.
enum class PhaseShift { automatic, np1, np2, none };

/// In µm: the channels beyond `inner`, up to `outer`.
struct Ring {
  double inner = 30;
  double outer = 55;
};

/// What is left out depends on the recording.
struct ProcessingOptions {
  std::optional<BandChoice> band{};
  std::optional<ReferenceChoice> reference{};
  bool per_shank = false;
  std::optional<Ring> local_um{};  ///< Makes the reference local.
  /// The default of `phase_shift`, `drop_bad`, `blank` and `hum`. It is on, unless a preset says
  /// otherwise. A step that it is too late for is skipped, or refused if it is asked for by name.
  std::optional<bool> clean{};
  std::optional<PhaseShift> phase_shift{};
  std::optional<bool> drop_bad{};   ///< Leaves out the channels that are faulty.
  std::optional<bool> blank{};      ///< Blanks saturation, gaps and artefacts.
  std::optional<double> rail{};     ///< In stored counts.
  std::filesystem::path exclude{};  ///< Intervals to blank, as for `io::read_stretches`.
  std::optional<bool> hum{};        ///< Subtracts mains hum.
  std::vector<int> keep{};          ///< Columns that are used, whatever is found in them.
  /// Corrects the drift by this estimate: a folder of `detect`, or a `Motion` of SpikeInterface.
  std::filesystem::path motion{};
};

struct SpanOptions {
  double before_ms = 1;  ///< Of a waveform, before its peak.
  double after_ms = 2;   ///< Of a waveform, from its peak on.
};

/// What a recording and the options come to. It is a plain value: read it, change it, and run it
/// any number of times, from any thread. But its `input` and most of its `options` have had their
/// effect by then, so a run refuses a change to those.
struct Plan {
  Input input{};        ///< Its `recording` and `frames` are set.
  SampleRange range{};  ///< The samples to report, all of them in the recording.
  std::vector<std::int32_t> flat_columns{};  ///< Good by the metadata, but left out.
  /// Empty, or what is taken off each column before it is rounded to `float` and filtered.
  std::vector<double> offsets{};
  std::vector<std::string> warnings{};
  /// For each column; or empty, if none was tested. The options say whether they are acted on.
  std::vector<Verdict> verdicts{};
  double seconds = 0;                        ///< That the planning took.
  std::shared_ptr<const Plan> as_planned{};  ///< For the library's own use.
  /// Of the mains hum that was found, in Hz, or 0 for none; nothing if it was not looked for.
  std::optional<double> hum_frequency{};
  /// The intervals of `exclude`, ascending and apart. A value that is no number is let pass there.
  std::vector<SampleRange> excluded{};
  std::vector<std::filesystem::path> motion_files{};  ///< Those that were read for `motion`.

  const io::Recording& recording() const { return input.recording.value(); }
};

/// A result folder, which gets all of a run's files or none.
struct Output {
  std::filesystem::path folder{};
  bool overwrite = false;  ///< Replace an earlier result there.
  bool csv = false;        ///< Also write the peaks or the events as CSV.
};

struct Summary {
  /// The spikes that were found, averaged or simulated, the events, or the samples preprocessed.
  std::int64_t count = 0;
  double seconds = 0;                   ///< That the run took, with its planning.
  std::vector<std::string> warnings{};  ///< The plan's, and then the run's own.
  std::int64_t units = 0;               ///< In the folder of `sort` or `match`.
  std::int64_t good_units = 0;          ///< Those that are labelled so.
};

}  // namespace spikefront::run
