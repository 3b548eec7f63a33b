#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "spikefront/run/observer.hpp"
#include "support/option_name.hpp"

namespace spikefront::run {

using detail::OptionNaming;
using detail::require;

/// Tells the observer of each warning, and keeps it in a list.
class Warner {
 public:
  Warner(const Observer& observer, std::vector<std::string>& list)
      : observer_(observer), list_(list) {}

  void operator()(std::string_view warning) const {
    list_.emplace_back(warning);
    if (observer_.warning) observer_.warning(list_.back());
  }

  const Observer& observer() const { return observer_; }
  const std::vector<std::string>& list() const { return list_; }

 private:
  const Observer& observer_;
  std::vector<std::string>& list_;
};

/// For a pass that only serves the run, which says all that there is to say of the recording.
inline Observer only_progress_of(const Observer& observer) {
  return {.progress = observer.progress,
          .cancelled = observer.cancelled,
          .option_name = observer.option_name};
}

inline void stop_if_cancelled(const Observer& observer) {
  if (observer.cancelled && observer.cancelled()) throw Cancelled();
}

}  // namespace spikefront::run
