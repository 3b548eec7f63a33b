#pragma once

// Messages in this library and in spikefront::io are written with the program's flags. On their way
// to the caller, each flag is replaced by the caller's name for that option.

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "spikefront/run/observer.hpp"

namespace spikefront::run {

using detail::require;

std::string reworded(std::string_view message, const Observer& observer);

/// Returns `work()`. What that throws keeps its type, and is reworded.
template <class Work>
auto in_callers_words(const Observer& observer, Work work) {
  try {
    return work();
  } catch (std::invalid_argument& error) {
    error = std::invalid_argument(reworded(error.what(), observer));
    throw;
  } catch (Error& error) {
    error = Error(reworded(error.what(), observer));
    throw;
  }
}

/// Tells the observer of each warning, and keeps it in a list.
class Warner {
 public:
  Warner(const Observer& observer, std::vector<std::string>& list)
      : observer_(observer), list_(list) {}

  void operator()(std::string_view warning) const {
    list_.push_back(reworded(warning, observer_));
    if (observer_.warning) observer_.warning(list_.back());
  }

  const Observer& observer() const { return observer_; }

 private:
  const Observer& observer_;
  std::vector<std::string>& list_;
};

inline void stop_if_cancelled(const Observer& observer) {
  if (observer.cancelled && observer.cancelled()) throw Cancelled();
}

}  // namespace spikefront::run
