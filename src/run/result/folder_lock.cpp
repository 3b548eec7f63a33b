#include "run/result/folder_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "run/base/files.hpp"

namespace spikefront::run {
namespace {

namespace fs = std::filesystem;

/// A killed run leaves the file behind, so other users of the folder must be able to open it.
int open_lock(const fs::path& file) {
  constexpr int flags = O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
  for (;;) {
    int descriptor = open(file.c_str(), O_RDWR | O_CREAT | O_EXCL | flags, 0666);
    if (descriptor >= 0) fchmod(descriptor, 0666);
    if (descriptor >= 0 || errno != EEXIST) return descriptor;
    descriptor = open(file.c_str(), O_RDWR | flags);
    if (descriptor < 0 && errno == EACCES) descriptor = open(file.c_str(), O_RDONLY | flags);
    if (descriptor >= 0 || errno != ENOENT) return descriptor;
  }
}

bool is_open_as(const fs::path& file, int descriptor) {
  struct stat named{};
  struct stat opened{};
  return stat(file.c_str(), &named) == 0 && fstat(descriptor, &opened) == 0 &&
         named.st_ino == opened.st_ino;
}

}  // namespace

FolderLock::FolderLock(const fs::path& folder) : file_(folder / ".spikefront-lock") {
  for (fs::path path = fs::absolute(folder); !is_present(path); path = path.parent_path()) {
    created_.push_back(path);
  }
  try {
    acquire(folder);
  } catch (...) {
    if (descriptor_ >= 0) close(descriptor_);
    remove_created_folders();
    throw;
  }
}

FolderLock::~FolderLock() {
  unlink(file_.c_str());
  close(descriptor_);
  remove_created_folders();
}

void FolderLock::acquire(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error)
    throw cannot(fmt::format("create this folder for {}", "output"_option), folder, error.value());
  for (;;) {
    descriptor_ = open_lock(file_);
    if (descriptor_ < 0)
      throw cannot(fmt::format("write into this folder, given with {}", "output"_option), folder,
                   errno);
    held_ = flock(descriptor_, LOCK_EX | LOCK_NB) == 0;
    if (!held_ && errno == EWOULDBLOCK) {
      throw io::FileError(
          folder, fmt::format("another run is writing here: wait for it, or give another {}",
                              "output"_option));
    }
    // A run that has just ended may have removed the file between our opening and locking it.
    if (!held_ || is_open_as(file_, descriptor_)) return;
    close(descriptor_);
  }
}

void FolderLock::remove_created_folders() const {
  for (const fs::path& folder : created_) rmdir(folder.c_str());
}

}  // namespace spikefront::run
