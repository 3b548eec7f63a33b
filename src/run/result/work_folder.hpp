#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "run/base/messages.hpp"

namespace spikefront::run {

/// The hidden folder in which a run writes, inside its output folder.
///
/// Its name tells the machine and the process, and its time is renewed every few seconds. So a
/// later run can tell a live run from a killed one, also where locks are absent or local to a node.
class WorkFolder {
 public:
  explicit WorkFolder(const std::filesystem::path& output);
  WorkFolder(const WorkFolder&) = delete;
  WorkFolder& operator=(const WorkFolder&) = delete;
  /// Undoes a `replace` that did not end, and removes the folder.
  ~WorkFolder();

  const std::filesystem::path& path() const { return path_; }

  /// Does the same for the folders of killed runs. Throws if another run is at work. `locked` says
  /// whether the caller holds the output folder's lock.
  void clear_others(bool locked, const Warner& warn) const;

  /// Where to write the file of that name.
  std::filesystem::path place_for(std::string_view name) const;

  /// Moves the `replaced` files out of the output folder, and then the written ones into it. A kill
  /// at any step leaves enough for the next run to bring back one whole result.
  void replace(const std::vector<std::string>& replaced,
               const std::vector<std::string>& written) const;

 private:
  std::filesystem::path path_;
  std::jthread heartbeat_;
};

}  // namespace spikefront::run
