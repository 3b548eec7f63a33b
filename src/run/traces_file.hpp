#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <set>
#include <vector>

#include "run/files.hpp"
#include "run/frames.hpp"
#include "run/session.hpp"

namespace spikefront::run {

/// Writes `traces.bin` from frames that lack only the columns that are not neural, which it copies
/// from the recording.
template <class Out>
class TracesFile {
 public:
  TracesFile(Session& session, const ResultFolder& folder);

  void write(Traces<Out, Host> frames);

  /// Records and warns of what `Out` could not hold.
  void close();

 private:
  struct Copied {
    int column;
    bool is_word;  ///< Its bits matter, and not its distance from a centre.
  };

  void write_piece(Traces<Out, Host> frames);
  void copy_columns(Traces<Out, Host> frames);

  Session& session_;
  File file_;
  Frames<double> stored_;
  std::vector<Copied> copied_;
  std::atomic<std::int64_t> clipped_ = 0;
  std::mutex mutex_;
  std::set<std::int32_t> inexact_;  ///< The copied columns that have lost something.
};

}  // namespace spikefront::run
