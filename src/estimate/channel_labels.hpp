#pragma once

#include <cstdint>
#include <vector>

#include "spikefront/stream/verdicts.hpp"

namespace spikefront::detail {

/// Gathers how each channel compares with its neighbours, window by window.
class ChannelComparison {
 public:
  ChannelComparison(Context<Host>& context, const std::vector<Site>& sites);

  /// Takes a window that is filtered but not referenced, and time-major. It is overwritten.
  template <class T>
  void add(Context<Host>& context, Traces<T, Host> traces);

  /// Whether the rest of so many `windows` could change no channel label.
  bool is_sure(std::int64_t windows) const;
  std::vector<Verdict> labels() const;

 private:
  /// A value for each window in which it is defined.
  struct Evidence {
    std::vector<double> size_ratios;
    std::vector<double> slope_shortfalls;
    std::vector<double> own_ratios;
  };

  std::vector<std::int32_t> shank_of_;  ///< Numbered from 0; -1 for a channel that is not tested.
  Groups<Host> shanks_;
  ChannelRows neighbours_;
  std::vector<Evidence> evidence_;
};

}  // namespace spikefront::detail
