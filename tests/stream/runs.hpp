#pragma once

// Runs each streaming class over test data that is cut into chunks.

#include <cstdint>
#include <iosfwd>
#include <vector>

#include "spikefront/stream/events.hpp"
#include "spikefront/stream/noise.hpp"
#include "spikefront/stream/options.hpp"
#include "stream/stage.hpp"
#include "support/blanking.hpp"
#include "support/fixture.hpp"

namespace spikefront::test {

enum class Input { int16, float32, float64 };

/// How a recording reaches a stream.
struct Feeding {
  std::vector<std::int64_t> sizes;  ///< Of the chunks, over and over.
  Input input = Input::int16;
  Placement placement;
  bool from_host = true;  ///< Otherwise from the context's own space.

  std::int64_t max_chunk() const;
};
std::ostream& operator<<(std::ostream& out, const Feeding& feeding);

struct Preprocessed {
  SampleRange range;
  Signals traces;
  Marks marks;
};

struct Detected {
  Hits spikes;
  std::vector<double> waveforms;  ///< Of each spike on its channel, from the traces it came with.
};

struct DetectorCall {
  std::vector<double> heights;
  DetectorOptions options;
  std::vector<detail::Reach> shifts;  ///< For `shift_stages`, on all columns.
};

struct Accumulated {
  std::vector<std::int64_t> counts;
  std::vector<double> means;
  std::vector<double> m2;
  std::int64_t skipped;
};

struct GivenSpikes {
  std::vector<std::int64_t> samples;
  std::vector<std::int32_t> labels;
  bool all_at_once = true;  ///< Otherwise each just before its sample.
  std::int64_t first_sample = 0;
};

struct Estimated {
  NoiseEstimate<double> estimate;
  std::vector<SampleRange> reads;
};

/// A recording in which `signals` are the samples from `start` on. No others may be asked for.
struct Excerpt {
  Excerpt(const Signals& signals, std::int64_t start = 0) : signals(&signals), start(start) {}

  const Signals* signals;
  std::int64_t start;
};

/// Its functions also check what holds for every push, such as the latency.
class StreamTest : public TargetTest {
 protected:
  /// In one chunk; in tiny ones; and in random ones of several scales, with empty ones among them.
  /// Types, placements and memory spaces vary.
  std::vector<Feeding> feedings(std::int64_t samples);
  /// Chunks of one size, of a floating-point type.
  static Feeding chunks_of(std::int64_t size);

  static Preprocessed whole(const Signals& x, const PreprocessOptions& options);
  static Marks marks_whole(const Signals& x, const PreprocessOptions& options);
  /// What one call of each operation makes of the whole recording.
  static Signals preprocessed_whole(const Signals& x, const PreprocessOptions& options);

  Preprocessed preprocess(Excerpt x, const Feeding& feeding, const PreprocessOptions& options,
                          SampleRange range = {});
  Detected detect(Excerpt x, const Feeding& feeding, const DetectorCall& call);
  std::vector<Event<double>> track(const Signals& x, const Feeding& feeding,
                                   const std::vector<double>& levels, const EventOptions& options);
  /// Into templates of the given shape.
  Accumulated accumulate(const Signals& x, const Feeding& feeding, const GivenSpikes& spikes,
                         const oracle::Templates& shape);
  Estimated estimate(const Signals& x, double rate, const PreprocessOptions& options,
                     std::int64_t max_chunk = 5000);
};

/// The default band and reference.
PreprocessOptions usual_preprocessing();
/// Those, with blanking and delays for so many channels.
PreprocessOptions cleaning(int channels);
/// Those at 4 kHz, at which a block of hum is short, with hum and artefacts too.
PreprocessOptions full_cleaning(int channels);
/// A `faulty_recording` that has those.
Signals recording_for_full_cleaning(Random& random, int channels, std::int64_t samples);

}  // namespace spikefront::test
