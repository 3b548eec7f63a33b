#pragma once

// Runs either filter over test data, whole or in pieces.

#include <cstdint>
#include <iosfwd>
#include <string>
#include <vector>

#include "spikefront/filter.hpp"
#include "support/fixture.hpp"

namespace spikefront::test {

enum class Pass { zero_phase, causal };
std::ostream& operator<<(std::ostream& out, Pass pass);
std::string describe(const Band& band);

struct FilterCall {
  Pass pass = Pass::zero_phase;
  Band band{30000};  ///< Gentle only if it says so, as the oracle has no other.
  Precision precision = in_float;
  bool reads_int16 = false;
  std::vector<std::int32_t> columns;
  std::vector<double> gains;
  Placement input;
  Placement output;  ///< Its samples are numbered as the input's.
  /// Where one call ends and the next starts, ascending. A call gets no more input than it needs.
  std::vector<std::int64_t> cuts;
  std::vector<std::int16_t> blanked;  ///< Empty, or a mark for each sample.
};

template <class Space>
Signals run_filter(Context<Space>& context, const Signals& x, const FilterCall& call);

Signals filter_oracle(const Signals& x, Pass pass, const Band& band);

}  // namespace spikefront::test
