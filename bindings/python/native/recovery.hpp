// What a resilient call leaves after a loss, and a simulation's named state.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <poolfft/poolfft.hpp>

#include "any_plan.hpp"
#include "casters.hpp"
#include "unlocked.hpp"

namespace poolfft::python {

/// Calls a function that returns None, or the text of its failure. The caller keeps it alive.
template <class... Arguments>
void call_back(nb::handle function, const Arguments&... arguments) {
  const GilHeld gil;
  if (const nb::object failure = function(arguments...); !failure.is_none())
    throw Error(ErrorKind::failure, nb::str{failure}.c_str());
}

inline nb::object take_recovery(Unlocked<bindings::AnyPlan>& plan) {
  const std::optional<detail::UntypedRecovery> taken = plan->take_recovery();
  if (!taken) return nb::none();
  const auto list_of = [](const std::vector<detail::UntypedRecovery::Field>& fields) {
    nb::list list;
    for (const auto& [memory, is_output] : fields) list.append(nb::make_tuple(Unlocked{memory}, is_output));
    return list;
  };
  return nb::make_tuple(taken->lost, Unlocked{taken->runtime},
                        Unlocked{bindings::AnyPlan{*taken, plan->purpose(), plan->type()}},
                        list_of(taken->sources), list_of(taken->results));
}

/// Python holds it before the library's state exists, since the first set-up runs in that one's constructor.
struct StateHandle {
  Unlocked<std::unique_ptr<State>> owned{nullptr};
  State* state = nullptr;
};

inline void bind_state(nb::module_& module) {
  const auto start = [](StateHandle& self, Unlocked<Runtime>& runtime, nb::handle set_up) {
    const GilReleased released;
    *self.owned = std::make_unique<State>(*runtime, [&self, set_up](State& state) {
      self.state = &state;
      call_back(set_up);
    });
  };
  const auto add_array = [](StateHandle& self, const std::string& name, Unlocked<bindings::AnyPlan>& plan,
                            bool is_output, std::uintptr_t address, Index element_bytes) {
    self.state->add_array(name, is_output ? plan->output_domain() : plan->input_domain(),
                          {{reinterpret_cast<void*>(address)}, element_bytes, true});
  };
  const auto add_bytes = [](StateHandle& self, const std::string& name, std::uintptr_t address, Index bytes) {
    self.state->add_bytes(name, reinterpret_cast<void*>(address), bytes);
  };
  const auto save = [](StateHandle& self) { self.state->save(); };
  const auto recover = [](StateHandle& self) { return self.state->recover(); };
  const auto rebalance = [](StateHandle& self, double seconds) { return self.state->rebalance(seconds); };
  nb::class_<StateHandle>(module, "State")
      .def(nb::init<>())
      .def("start", start)
      .def("runtime", [](StateHandle& self) { return Unlocked{self.state->runtime()}; })
      .def("lost", [](StateHandle& self) { return self.state->lost(); })
      .def("is_restoring", [](StateHandle& self) { return self.state->is_restoring(); })
      .def("speeds", [](StateHandle& self) { return self.state->speeds(); })
      .def("add_array", add_array)
      .def("add_bytes", add_bytes)
      .def("save", save, WithoutGil{})
      .def("recover", recover, WithoutGil{})
      .def("rebalance", rebalance, WithoutGil{});
}

inline void bind_recovery(nb::module_& module) {
  module.def("all_gather", [](Unlocked<Runtime>& runtime, const nb::bytes& own) {
    const std::vector<std::string> all = [&, bytes = std::string{own.c_str(), own.size()}] {
      const GilReleased released;
      return detail::all_gather(*runtime, bytes);
    }();
    nb::list parts;
    for (const std::string& part : all) parts.append(nb::bytes(part.data(), part.size()));
    return parts;
  });
  module.def("fortran_communicator",
             [](Unlocked<Runtime>& runtime) { return detail::fortran_communicator_of(*runtime); });
  module.def("set_reload", [](CallOptions& options, nb::handle reload) {
    options.reload = [reload](const Box& box, void* values) {
      call_back(reload, box, reinterpret_cast<std::uintptr_t>(values));
    };
  });
  module.def("take_recovery", &take_recovery);
  bind_state(module);
}

}  // namespace poolfft::python
