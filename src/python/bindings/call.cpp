#include "call.hpp"

#include "bindings.hpp"

namespace spikefront::python {

Place::Place(int threads) {
  context_.get<Context<Host>>([&] { return Context<Host>({.threads = threads}); });
}

Place::Place([[maybe_unused]] int device, [[maybe_unused]] std::uintptr_t stream) {
#if SPIKEFRONT_HAS_CUDA
  context_.get<Context<Device>>([&] {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): Python names a stream by its address
    return Context<Device>(reinterpret_cast<Stream>(stream), {.device = device});
  });
#else
  throw nb::type_error("the array is on a GPU, but spikefront was built without CUDA");
#endif
}

const State* Place::find(std::type_index type, Key key) {
  const auto known = std::ranges::find_if(kept_, [&](const Kept& kept) {
    return kept.type == type && std::ranges::equal(kept.key, key);
  });
  if (known == kept_.end()) return nullptr;
  kept_.splice(kept_.begin(), kept_, known);
  return &known->object;
}

void Place::keep(std::type_index type, Key key, State object) {
  constexpr std::size_t most = 64;  // Far more than one call uses.
  kept_.push_front({type, {key.begin(), key.end()}, std::move(object)});
  if (kept_.size() > most) kept_.pop_back();
}

void* new_array(nb::handle caller, nb::dlpack::dtype dtype,
                std::initializer_list<std::int64_t> shape, bool transposed) {
  const nb::gil_scoped_acquire held;
  const nb::object address =
      caller.attr("make")(std::vector<std::int64_t>(shape), name_of(dtype), transposed);
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<void*>(nb::cast<std::uintptr_t>(address));
}

void bind_places(nb::module_& module) {
  nb::class_<State>(module, "State").def(nb::init<>()).def("__bool__", [](const State& state) {
    return !state.empty();
  });
  nb::class_<Place>(module, "Place")
      .def(nb::init<int>())
      .def(nb::init<int, std::uintptr_t>())
      .def(
          "wait", [](Place& place) { place.with_context([](auto& context) { context.wait(); }); },
          nb::call_guard<nb::gil_scoped_release>());
}

}  // namespace spikefront::python
