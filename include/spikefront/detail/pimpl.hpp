#pragma once

#include <memory>
#include <utility>

#include "spikefront/core/error.hpp"

namespace spikefront::detail {

/// Owns the state of a stream, whose type only the library's own sources know. So a stream is
/// compiled once, with the library's flags and not the user's.
template <class State>
class Pimpl {
 public:
  template <class... Args>
  explicit Pimpl(std::in_place_t, Args&&... args)
      : state_(new State(std::forward<Args>(args)...), [](State* state) { delete state; }) {}

  State* operator->() { return checked(); }
  const State* operator->() const { return checked(); }

 private:
  State* checked() const {
    require_not_moved_from(state_ != nullptr, "a stream");
    return state_.get();
  }

  std::unique_ptr<State, void (*)(State*)> state_;
};

}  // namespace spikefront::detail
