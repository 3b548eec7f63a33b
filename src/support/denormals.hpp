#pragma once

#include <cfenv>
#include <limits>

namespace spikefront::detail {

/// While it lives, this thread computes with denormals. Linking anything with -ffast-math makes the
/// whole process flush them to zero.
class KeepDenormals {
 public:
  KeepDenormals() {
    const volatile float tiny = std::numeric_limits<float>::denorm_min();
    flushed_ = tiny == 0;
    if (!flushed_) return;
    std::fegetenv(&before_);
    std::fesetenv(FE_DFL_ENV);
  }
  KeepDenormals(const KeepDenormals&) = delete;
  KeepDenormals& operator=(const KeepDenormals&) = delete;
  ~KeepDenormals() {
    if (flushed_) std::fesetenv(&before_);
  }

 private:
  bool flushed_;
  std::fenv_t before_;
};

}  // namespace spikefront::detail
