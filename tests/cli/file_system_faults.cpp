// Preloaded into the program by the tests, it stands in for a kill at a bad moment and for the
// locks of cluster file systems. `Conditions` in program.hpp sets its variables.

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <string_view>

namespace {

void count_change() {
  static long changes = 0;
  const char* const last = std::getenv("FAULT_KILL_AT_CHANGE");
  if (last != nullptr && ++changes == std::strtol(last, nullptr, 10)) raise(SIGKILL);
}

}  // namespace

extern "C" int rename(const char* from, const char* to) noexcept {
  count_change();
  return static_cast<int>(syscall(SYS_renameat2, AT_FDCWD, from, AT_FDCWD, to, 0));
}

extern "C" int unlinkat(int folder, const char* name, int flags) noexcept {
  count_change();
  return static_cast<int>(syscall(SYS_unlinkat, folder, name, flags));
}

// Under another name, since `flock` is also a struct.
extern "C" int lock_file(int descriptor, int operation) asm("flock");
int lock_file(int descriptor, int operation) {
  const char* const locks = std::getenv("FAULT_LOCKS");
  if (locks == nullptr) return static_cast<int>(syscall(SYS_flock, descriptor, operation));
  errno = ENOSYS;
  return std::string_view(locks) == "local" ? 0 : -1;
}
