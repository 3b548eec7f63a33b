#pragma once

// The oracle's hum removal and search for artefacts, and recordings to try them on.

#include "spikefront/core/artefacts.hpp"
#include "spikefront/core/hum.hpp"
#include "support/blanking.hpp"

namespace spikefront::test {

/// Two harmonics and a pulse, of about 60 in all, in a mixture of each channel's own.
Hum random_hum(Random& random, int channels, double sample_rate, double frequency = 50);

/// That hum as it is picked up: at any phase, and at a frequency that wanders by 0.04 Hz.
Signals humming(Random& random, const Hum& hum, std::int64_t samples);

/// Adds whole numbers: swings of 8 samples on all channels, which some get alike and most do not.
void add_artefacts(Random& random, Signals& x);

/// For sites in a line, of which those over two apart are distant, and noise of 10.
Artefacts artefacts_in_line(int channels, int margin);

Signals operator+(Signals x, const Signals& y);

namespace oracle {

/// In `double`, and so only near to the library's. `missing` is empty, or as the filter takes it.
Signals without_hum(const Signals& x, const Hum& hum, const Marks& missing = {},
                    bool causal = false);

/// Returns `marks` with the artefacts added.
Marks with_artefacts(Marks marks, const Signals& x, const Signals& referenced,
                     const Artefacts& artefacts, bool causal = false);

}  // namespace oracle
}  // namespace spikefront::test
