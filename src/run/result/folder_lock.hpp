#pragma once

#include <filesystem>
#include <vector>

namespace spikefront::run {

/// Keeps other runs out of a folder, where the file system has locks. The system lets go of it when
/// the process ends, however it ends.
class FolderLock {
 public:
  /// Creates the folder if need be. Throws if another run holds it, or if it is not writable.
  explicit FolderLock(const std::filesystem::path& folder);
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  /// Also removes the folders that were created, if they are still empty.
  ~FolderLock();

  /// False on a file system that has no locks.
  bool held() const { return held_; }

 private:
  void acquire(const std::filesystem::path& folder);
  void remove_created_folders() const;

  std::filesystem::path file_;
  std::vector<std::filesystem::path> created_;  ///< The deepest first.
  int descriptor_ = -1;
  bool held_ = false;
};

}  // namespace spikefront::run
