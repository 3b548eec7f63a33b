#include "spikefront/detail/checks.hpp"

namespace spikefront::detail {

template <class T>
void check_thresholds(Span<const T, Host> thresholds) {
  for (int channel = 0; channel < thresholds.size(); ++channel) {
    require(thresholds[channel] >= 0,
            "heights: the threshold of channel {} is {}, but must be 0 or more, whatever the "
            "polarity. Infinity skips a channel",
            channel, thresholds[channel]);
  }
}

template void check_thresholds(Span<const float, Host>);
template void check_thresholds(Span<const double, Host>);

}  // namespace spikefront::detail
