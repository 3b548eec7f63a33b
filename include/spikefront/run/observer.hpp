#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "spikefront/core/error.hpp"

namespace spikefront::run {

/// How far the pass over a recording has come. After a retry, and for each step of a command that
/// has several, it starts again from 0.
struct Progress {
  std::int64_t done = 0;   ///< In samples.
  std::int64_t total = 0;  ///< In samples.
  double sample_rate = 0;
  std::string_view step{};  ///< Such as "Clustering"; or empty, for a command of one step.
};

/// The caller's part in planning and running. Any member may be left out. Each is called only on
/// the thread that called the library.
struct Observer {
  std::function<void(std::string_view text)> warning{};
  std::function<void(std::string_view text)> note{};  ///< Such as the device, or a step's outcome.
  std::function<void(const Progress&)> progress{};
  /// Asked often. Once it says yes, the call throws `Cancelled`, and no file is left changed.
  std::function<bool()> cancelled{};
  /// How warnings and errors name an option, given its flag in the program (`--chunk-ms`) and its
  /// field in C++ (`chunk_ms`). By default they name the field.
  std::function<std::string(std::string_view flag, std::string_view field)> option_name{};
  /// A sentence on what cleaning does: one while planning, and one on what the pass has blanked.
  std::function<void(std::string_view text)> cleaning{};
};

class Cancelled : public Error {
 public:
  Cancelled() : Error("the run was cancelled") {}
};

}  // namespace spikefront::run
