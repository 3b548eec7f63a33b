#pragma once

// The options of a run, from a dictionary whose keys are the program's flags.

#include "arguments.hpp"
#include "spikefront/run/detect.hpp"
#include "spikefront/run/preprocess.hpp"

namespace spikefront::python {

io::OpenOptions open_options(const nb::dict& values);
run::DetectOptions detect_options(const nb::dict& values);
run::TracesOptions traces_options(const nb::dict& values);

}  // namespace spikefront::python
