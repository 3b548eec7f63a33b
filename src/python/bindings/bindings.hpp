#pragma once

// Each adds its part of `spikefront._core`, which _core.pyi describes.

#include <nanobind/nanobind.h>

namespace spikefront::python {

void bind_places(nanobind::module_& module);
void bind_traces(nanobind::module_& module);
void bind_cleaning(nanobind::module_& module);
void bind_spikes(nanobind::module_& module);
void bind_streams(nanobind::module_& module);
void bind_tables(nanobind::module_& module);
void bind_units(nanobind::module_& module);
void bind_runs(nanobind::module_& module);

}  // namespace spikefront::python
