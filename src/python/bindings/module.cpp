#include <oneapi/tbb/global_control.h>

#include "bindings.hpp"
#include "spikefront/io/error.hpp"

namespace {

namespace nb = nanobind;

/// A message may name a file, whose name need not be UTF-8.
void set_error(PyObject* type, const std::exception& error) {
  const nb::object message = nb::steal(PyUnicode_DecodeFSDefault(error.what()));
  PyErr_SetObject(type, message.ptr());
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const std::invalid_argument& error) {
    set_error(PyExc_ValueError, error);
  } catch (const spikefront::io::FileError& error) {
    set_error(PyExc_OSError, error);
  } catch (const std::filesystem::filesystem_error& error) {
    set_error(PyExc_OSError, error);
  } catch (const spikefront::OutOfMemory& error) {
    set_error(PyExc_MemoryError, error);
  }
}

/// Ends oneTBB's threads if no context uses them. They start again when they are needed.
void stop_threads() {
  tbb::task_scheduler_handle scheduler{tbb::attach{}};
  static_cast<void>(tbb::finalize(scheduler, std::nothrow));
}

}  // namespace

// NOLINTNEXTLINE: nanobind's macro
NB_MODULE(_core, module) {
  namespace python = spikefront::python;
  nb::set_leak_warnings(false);  // Other threads' contexts may outlive the interpreter.
  nb::register_exception_translator(translate);
  module.attr("version") = SPIKEFRONT_VERSION;
  module.def("stop_threads", stop_threads, nb::call_guard<nb::gil_scoped_release>());
  python::bind_places(module);
  python::bind_traces(module);
  python::bind_cleaning(module);
  python::bind_spikes(module);
  python::bind_streams(module);
  python::bind_tables(module);
  python::bind_units(module);
  python::bind_runs(module);
}
