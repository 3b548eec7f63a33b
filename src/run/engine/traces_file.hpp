#pragma once

#include <tbb/task_group.h>

#include <atomic>
#include <cstdint>
#include <deque>
#include <exception>
#include <functional>
#include <memory>
#include <vector>

#include "run/base/files.hpp"
#include "run/engine/copied_columns.hpp"
#include "run/engine/session.hpp"

namespace spikefront::run {

/// Writes `traces.bin` while the pass goes on. A file system takes writes to one file in turn, so
/// a ring of outboxes sees to it that the next is always waiting.
template <class Out>
class TracesFile {
 public:
  static constexpr std::int64_t outbox_values = (4 << 20) / sizeof(Out);

  /// For a GPU, the outboxes are pinned.
  template <class Space>
  TracesFile(Session& session, Context<Space>& context, const ResultFolder& folder)
      : TracesFile(session, folder) {
    for (Outbox& outbox : outboxes_) outbox.values = {context, outbox_values};
  }
  ~TracesFile();

  /// What the pass has to read from, since the columns that are not neural are copied from it.
  std::shared_ptr<const FrameSource> source() const { return copied_; }

  /// Writes the next frames, which `fill` puts into one outbox after another, with zeros in the
  /// columns that are not neural.
  void write(SampleRange frames, const std::function<void(Traces<Out, Host>)>& fill);

  /// Records and warns of what `Out` could not hold.
  void close();

 private:
  struct Outbox {
    Buffer<Out, Host> values;
    tbb::task_group writing;
    std::exception_ptr failure;
  };

  TracesFile(Session& session, const ResultFolder& folder);
  void wait_for(Outbox& outbox);
  void count_clipped(Traces<const Out, Host> frames);
  void insert_copies(const std::vector<Out>& copies, Traces<Out, Host> frames) const;

  Session& session_;
  File file_;
  std::shared_ptr<CopiedColumns<Out>> copied_;
  std::deque<Outbox> outboxes_;
  std::size_t sent_ = 0;
  std::atomic<std::int64_t> clipped_ = 0;
};

}  // namespace spikefront::run
