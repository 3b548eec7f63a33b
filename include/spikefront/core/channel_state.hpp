#pragma once

#include <string_view>

namespace spikefront {

/// What is known of a channel's health.
enum class ChannelState {
  good,
  dead,       ///< It shows no spikes, and is far quieter than the channels that do.
  noisy,      ///< It shows no spikes, and is far noisier than they are, as is a site in the air.
  unjudged,   ///< It is not neural or not good, or there is too little to compare it with.
  flat,       ///< Its stored values are constant within every noise window.
  noiseless,  ///< It is mostly constant, or its noise is 10^-5 or less of its RMS.
  bad,        ///< The metadata or the user has ruled it out.
  stuck,      ///< It holds one value for much of the time.
  popping,    ///< It has large jumps of either sign, which the sites beside it lack.
  unsteady,   ///< Its noise changes over time, and that of the others does not.
};

/// Whether the test of the channels has found fault with one.
constexpr bool is_faulty(ChannelState state) {
  return state == ChannelState::dead || state == ChannelState::noisy ||
         state >= ChannelState::stuck;
}

/// The enumerator's name.
constexpr std::string_view to_string(ChannelState state) {
  constexpr const char* names[]{"good",      "dead", "noisy", "unjudged", "flat",
                                "noiseless", "bad",  "stuck", "popping",  "unsteady"};
  return names[static_cast<int>(state)];
}

}  // namespace spikefront
