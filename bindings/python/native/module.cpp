// poolfft._core: the library on plain addresses. _core.pyi describes it.
#include <nanobind/nanobind.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <bit>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <poolfft/poolfft.hpp>

#include "any_plan.hpp"
#include "casters.hpp"
#include "filter.hpp"
#include "recovery.hpp"
#include "sweep.hpp"
#include "tensor.hpp"
#include "unlocked.hpp"

namespace poolfft::python {
namespace {

using bindings::AnyPlan;

using Address = std::uintptr_t;
using OwnedRuntime = Unlocked<Runtime>;
using OwnedPlan = Unlocked<AnyPlan>;
using OwnedGraph = Unlocked<Graph>;
using OwnedFuture = Unlocked<Future>;
using OwnedMemory = Unlocked<detail::Memory>;

std::byte* at(Address address) { return reinterpret_cast<std::byte*>(address); }
Direction direction_of(bool backward) { return backward ? Direction::backward : Direction::forward; }

void translate(const std::exception_ptr& exception, void* /*payload*/) {
  try {
    std::rethrow_exception(exception);
  } catch (const Error& error) {
    // A message may quote a variable or a path, which need not be UTF-8.
    const nb::object raised =
        nb::module_::import_("poolfft._errors")
            .attr("from_library")(static_cast<int>(error.kind()), nb::bytes(error.what()), error.ranks());
    PyErr_SetObject(raised.type().ptr(), raised.ptr());
  }
}

CallOptions call_options(int norm, bool overwrite_input, Address stream) {
  CallOptions options{static_cast<Norm>(norm), overwrite_input, at(stream)};
  // A short call never takes the GIL, which a busy thread would be slow to give up.
  static constexpr std::chrono::milliseconds delay{100};
  options.progress = [from = std::chrono::steady_clock::now() + delay](double share_done) mutable {
    if (share_done >= 1 || std::chrono::steady_clock::now() < from) return;
    const GilHeld gil;
    if (PyErr_CheckSignals() != 0) throw nb::python_error{};
    from = std::chrono::steady_clock::now() + delay;
  };
  return options;
}

nb::dict info_of(OwnedRuntime& runtime) {
  const RuntimeInfo info = runtime->info();
  nb::list devices;
  for (const DeviceInfo& device : info.devices) devices.append(device.kind + ": " + device.name);
  nb::dict result;
  result["nodes"] = info.nodes;
  result["policy"] = info.policy;
  result["transport"] = info.transport;
  result["worker_cpus"] = info.worker_cpus;
  result["processor"] = info.processor;
  result["simd_target"] = info.simd_target;
  result["versions"] = info.versions;
  result["devices"] = devices;
  return result;
}

void bind_runtime(nb::module_& module) {
  nb::class_<RuntimeOptions>(module, "RuntimeOptions")
      .def(nb::init<>())
      .def_rw("workers", &RuntimeOptions::workers)
      .def_rw("devices", &RuntimeOptions::devices)
      .def_rw("policy", &RuntimeOptions::policy)
      .def_rw("grain", &RuntimeOptions::grain)
      .def_rw("transport", &RuntimeOptions::transport)
      .def_rw("inject", &RuntimeOptions::inject)
      .def_rw("stats", &RuntimeOptions::stats)
      .def_rw("fusion", &RuntimeOptions::fusion)
      .def_rw("codelet", &RuntimeOptions::codelet)
      .def_rw("simd", &RuntimeOptions::simd)
      .def_rw("ranks_per_node", &RuntimeOptions::ranks_per_node)
      .def_rw("wave_buffers", &RuntimeOptions::wave_buffers)
      .def_rw("synchronous_sends", &RuntimeOptions::synchronous_sends)
      .def_rw("waves", &RuntimeOptions::waves)
      .def_rw("block", &RuntimeOptions::block)
      .def_rw("tolerance", &RuntimeOptions::tolerance)
      .def_rw("trace", &RuntimeOptions::trace)
      .def_rw("wisdom", &RuntimeOptions::wisdom)
      .def_rw("effort", &RuntimeOptions::effort)
      .def_rw("timeout", &RuntimeOptions::timeout)
      .def_rw("join_timeout", &RuntimeOptions::join_timeout)
      .def_rw("device_memory", &RuntimeOptions::device_memory);

  const auto start = [](OwnedRuntime* self, std::optional<int> handle, const RuntimeOptions& options) {
    new (self) OwnedRuntime{handle ? Runtime{detail::communicator_from_fortran(*handle), options}
                                   : Runtime{options}};
  };
  nb::class_<OwnedRuntime>(module, "Runtime")
      .def("__init__", start, nb::arg().none(), nb::arg(), WithoutGil{})
      .def("rank", [](OwnedRuntime& self) { return self->rank(); })
      .def("ranks", [](OwnedRuntime& self) { return self->ranks(); })
      .def("workers", [](OwnedRuntime& self) { return self->workers(); })
      .def("info", &info_of);
}

void make_plan(OwnedPlan* self, OwnedRuntime& runtime, int purpose, int type, const Index3& shape,
               const nb::kwargs& given) {
  PlanOptions options;
  const auto read = [&]<class T>(const char* name, T& field) {
    if (!given.contains(name)) return;
    if constexpr (std::is_enum_v<T>) {
      field = static_cast<T>(nb::cast<int>(given[name]));
    } else {
      field = nb::cast<T>(given[name]);
    }
  };
  read("input", options.input);
  read("output", options.output);
  read("input_strides", static_cast<std::optional<Index3>&>(options.input_strides));
  read("output_strides", static_cast<std::optional<Index3>&>(options.output_strides));
  read("real_axis", options.real_axis);
  read("norm", options.norm);
  read("grain", options.grain);
  read("fusion", options.fusion);
  read("decomposition", options.decomposition);
  read("process_grid", options.process_grid);
  read("free_output", options.free_output);
  read("resilient", options.resilient);
  read("padded_shape", options.padded_shape);
  read("effort", options.effort);
  read("tuning_seconds", options.tuning_seconds);
  read("waves", options.waves);
  read("block", options.block);
  read("tolerance", options.tolerance);
  read("modes", options.modes);
  read("split_nyquist", options.split_nyquist);
  if (given.contains("sphere")) {
    static_assert(sizeof(Sphere) == 13 * sizeof(double));
    options.sphere = std::bit_cast<Sphere>(nb::cast<std::array<double, 13>>(given["sphere"]));
  }
  if (given.contains("mode_list")) {
    ModeList& list = options.mode_list.emplace();
    list.data = reinterpret_cast<const Index3*>(data_of(given["mode_list"]));
    list.size = static_cast<Index>(nb::len(nb::object{given["mode_list"]}));
  }
  Index3 kinds;
  read("kinds", kinds);
  for (int axis = 0; axis < 3; ++axis) options.kinds[axis] = static_cast<AxisKind>(kinds[axis]);

  const GilReleased released;
  new (self) OwnedPlan{AnyPlan{*runtime, static_cast<detail::Purpose>(purpose),
                               static_cast<ElementType>(type), shape, options}};
}

/// The first of some evenly spaced fields, their number and their distance in bytes.
using Run = std::tuple<Address, Index, Index>;

detail::RoundTrip round_trip(bool is_convolution, const Filter& filter, int inputs,
                             const std::vector<Address>& from, int outputs, const std::vector<Address>& to) {
  detail::RoundTrip trips{is_convolution, filter.function, {}, {}, inputs, outputs};
  for (const Address field : from) trips.from.push_back({at(field)});
  for (const Address field : to) trips.to.push_back({at(field)});
  return trips;
}

void execute_batch(OwnedPlan& plan, bool backward, const std::vector<std::pair<Run, Run>>& fields,
                   const CallOptions& options) {
  const auto operand = [](const Run& run) {
    return detail::Operand{
        .data = at(std::get<0>(run)), .count = std::get<1>(run), .distance = std::get<2>(run)};
  };
  std::vector<detail::Operand> sources;
  std::vector<detail::Operand> destinations;
  for (const auto& [from, to] : fields) {
    sources.push_back(operand(from));
    destinations.push_back(operand(to));
  }
  plan->execute(direction_of(backward), sources, destinations, options);
  plan->refuse_recovery();
}

void bind_plan(nb::module_& module) {
  nb::class_<OwnedMemory>(module, "Memory").def("address", [](OwnedMemory& self) {
    return reinterpret_cast<Address>(self->data);
  });
  nb::class_<CallOptions>(module, "Call")
      .def("__init__", [](CallOptions* self, int norm, bool overwrite, Address stream) {
        new (self) CallOptions{call_options(norm, overwrite, stream)};
      });
  nb::class_<detail::RoundTrip>(module, "RoundTrip").def_static("of", &round_trip);

  const auto execute = [](OwnedPlan& self, bool backward, Address from, Address to,
                          const CallOptions& options) {
    self->execute(direction_of(backward), detail::Operand{at(from)}, detail::Operand{at(to)}, options);
    self->refuse_recovery();
  };
  const auto execute_trips = [](OwnedPlan& self, const detail::RoundTrip& trips, const CallOptions& options) {
    self->execute(trips, options);
    self->refuse_recovery();
  };
  const auto allocate = [](OwnedPlan& self, int side, Index count) {
    return OwnedMemory{self->allocate(static_cast<AnyPlan::Side>(side), count)};
  };
  const auto wavenumbers = [](OwnedPlan& self, nb::handle array) {
    auto* next = reinterpret_cast<Index3*>(data_of(array));
    for (const Point point : self->output_points()) *next++ = point.wavenumber;
  };
  const auto suggest_boxes = [](OwnedPlan& self) {
    const Boxes boxes = self->suggest_boxes();
    return std::pair{boxes.input, boxes.output};
  };
  nb::class_<OwnedPlan>(module, "Plan")
      .def("__init__", &make_plan)
      .def("spectrum_shape", [](OwnedPlan& self) { return self->spectrum_shape(); })
      .def("boxes",
           [](OwnedPlan& self) {
             return std::pair{self->input_box(), self->output_box()};
           })
      .def("strides",
           [](OwnedPlan& self) {
             return std::pair{self->input_strides(), self->output_strides()};
           })
      .def("workspace_bytes", [](OwnedPlan& self) { return self->workspace_bytes(); })
      .def(
          "statistics", [](OwnedPlan& self) { return self->statistics().to_json(); }, WithoutGil{})
      .def(
          "rank_speeds", [](OwnedPlan& self) { return self->rank_speeds(); }, WithoutGil{})
      .def("suggest_boxes", suggest_boxes, WithoutGil{})
      .def("allocate", allocate, WithoutGil{})
      .def("execute", execute, WithoutGil{})
      .def("execute_batch", &execute_batch, WithoutGil{})
      .def("span", [](OwnedPlan& self, int side) { return self->span(static_cast<AnyPlan::Side>(side)); })
      .def("wavenumbers", wavenumbers)
      .def("execute_trips", execute_trips, WithoutGil{});
}

void bind_sweep(nb::module_& module) {
  const auto make = [](Sweep* self, bool backward, int norm, bool overwrite, std::vector<Sweep::Loop> loops) {
    new (self) Sweep{direction_of(backward), static_cast<Norm>(norm), overwrite, std::move(loops)};
  };
  const auto run = [](const Sweep& self, OwnedPlan& plan, nb::handle source, nb::handle destination) {
    std::byte* const from = data_of(source);
    std::byte* const to = data_of(destination);
    const GilReleased released;
    self.run(*plan, from, to, call_options(static_cast<int>(self.norm), self.overwrites, 0));
  };
  nb::class_<Sweep>(module, "Sweep").def("__init__", make).def("run", run);
}

void bind_graph(nb::module_& module) {
  nb::class_<OwnedFuture>(module, "Future")
      .def(
          "wait", [](OwnedFuture& self) { self->wait(); }, WithoutGil{})
      .def(
          "test", [](OwnedFuture& self) { return self->test(); }, WithoutGil{});

  const auto add_transform = [](OwnedGraph& self, OwnedPlan& plan, bool backward, Address from, Address to,
                                const CallOptions& options) {
    backward ? self->backward(*plan, at(from), at(to), options)
             : self->forward(*plan, at(from), at(to), options);
  };
  const auto add_trips = [](OwnedGraph& self, OwnedPlan& plan, const detail::RoundTrip& trips,
                            const CallOptions& options) {
    detail::GraphAccess::add(*self, plan->input_domain(), trips, options);
  };
  const auto add_function = [](OwnedGraph& self, OwnedPlan& plan, bool is_output, const Filter& filter,
                               int combine) {
    const auto combination = static_cast<Combine>(combine);
    return detail::GraphAccess::add(*self, is_output ? plan->output_domain() : plan->input_domain(),
                                    filter.function, filter.function.results > 0 ? &combination : nullptr);
  };
  nb::class_<Reduction>(module, "Reduction").def("value", &Reduction::value);
  const auto submit = [](OwnedGraph& self, OwnedRuntime& runtime) {
    return OwnedFuture{runtime->submit(*self)};
  };
  nb::class_<OwnedGraph>(module, "Graph")
      .def("__init__",
           [](OwnedGraph* self, OwnedRuntime& runtime) { new (self) OwnedGraph{Graph{*runtime}}; })
      .def("add_transform", add_transform, WithoutGil{})
      .def("add_trips", add_trips, WithoutGil{})
      .def("add_function", add_function, WithoutGil{})
      .def(
          "wait_for", [](OwnedGraph& self, const Reduction& reduction) { self->await(reduction); },
          WithoutGil{})
      .def(
          "prepare", [](OwnedGraph& self) { self->prepare(); }, WithoutGil{})
      .def(
          "statistics", [](OwnedGraph& self) { return self->statistics().to_json(); }, WithoutGil{})
      .def("submit", submit, WithoutGil{});
}

void bind(nb::module_& module) {
  // Some objects are kept beyond the interpreter's end on purpose, as other ranks may still use them.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(&translate);
  module.def("version", &version);
  module.def("address", [](nb::handle array) { return reinterpret_cast<Address>(data_of(array)); });
  bind_runtime(module);
  bind_filter(module);
  bind_plan(module);
  bind_sweep(module);
  bind_graph(module);
  bind_recovery(module);
  bind_tensor(module);
}

}  // namespace
}  // namespace poolfft::python

NB_MODULE(_core, module) { poolfft::python::bind(module); }
