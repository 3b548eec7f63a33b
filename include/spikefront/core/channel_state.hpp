#pragma once

#include <string_view>

namespace spikefront {

/// What is known of a channel's health.
enum class ChannelState {
  good,
  dead,       ///< It is far quieter than its neighbours, or lacks what they have in common.
  noisy,      ///< What is its own is over twice as noisy as theirs.
  unjudged,   ///< It is not neural or not good, or there is too little to compare it with.
  flat,       ///< Its stored values are constant within every noise window.
  noiseless,  ///< It is mostly constant, or its noise is 10^-5 or less of its RMS.
  bad,        ///< The metadata or the user has ruled it out.
};

/// The enumerator's name.
constexpr std::string_view to_string(ChannelState state) {
  constexpr const char* names[]{"good", "dead", "noisy", "unjudged", "flat", "noiseless", "bad"};
  return names[static_cast<int>(state)];
}

}  // namespace spikefront
