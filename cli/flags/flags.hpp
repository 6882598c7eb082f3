// What the flags of all commands are made of.
#pragma once

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <limits>
#include <utility>

#include <poolfft/error.hpp>

#include "bench/harness/element_type.hpp"
#include "cli/requests.hpp"
#include "cli/values.hpp"

namespace poolfft::cli {

using Store = std::function<void(const std::string&)>;
template <class Value>
using Choices = std::vector<std::pair<std::string, Value>>;

[[noreturn]] inline void refuse(const std::string& message) { throw Error{ErrorKind::argument, message}; }

inline CLI::Option* add_value(CLI::App& app, const std::string& flag, const std::string& value_name,
                              const std::string& help, const Store& store) {
  return app.add_option_function<std::string>(flag, store, help)->type_name(value_name);
}

/// A flag that may come several times, each time with one or more values.
inline CLI::Option* add_values(CLI::App& app, const std::string& flag, const std::string& value_name,
                               const std::string& help, const Store& store) {
  const auto store_all = [store](const std::vector<std::string>& texts) {
    std::for_each(texts.begin(), texts.end(), store);
  };
  return app.add_option_function<std::vector<std::string>>(flag, store_all, help)->type_name(value_name);
}

inline CLI::Option* add_count(CLI::App& app, const std::string& flag, const std::string& help, int least,
                              int& count) {
  return add_value(app, flag, "N", help, [flag, least, &count](const std::string& text) {
    count = static_cast<int>(parse_integer(flag, text, least, std::numeric_limits<int>::max()));
  });
}

template <class Value>
void add_choice(CLI::App& app, const std::string& flag, const std::string& help, Value& value,
                const Choices<Value>& choices) {
  add_value(app, flag, "NAME", help, [flag, choices, &value](const std::string& text) {
    std::vector<std::string> names;
    for (const auto& [name, meaning] : choices) {
      if (name == text) {
        value = meaning;
        return;
      }
      names.push_back(name);
    }
    refuse(fmt::format("{}: '{}' is not one of {}", flag, text, fmt::join(names, ", ")));
  });
}

inline void add_progress_flag(CLI::App& app, std::optional<bool>& progress) {
  app.add_flag_function(
      "--progress,!--no-progress", [&progress](std::int64_t count) { progress = count > 0; },
      "Show progress (default: in long runs on a terminal)");
}

inline void add_decomposition_flags(CLI::App& app, PlanOptions& plan) {
  add_choice(app, "--decomposition", "How ranks share the grid: auto (default), slabs or pencils",
             plan.decomposition,
             {{"auto", Decomposition::automatic},
              {"slabs", Decomposition::slabs},
              {"pencils", Decomposition::pencils}});
  add_value(app, "--process-grid", "PxQ", "Pencils on P ranks along z and Q along y",
            [&plan](const std::string& text) {
              if (plan.decomposition == Decomposition::slabs)
                refuse("--process-grid is for pencils, not slabs");
              plan.process_grid = parse_process_grid(text);
              plan.decomposition = Decomposition::pencils;
            });
}

/// The grid of a command that takes no file.
struct GridFlags {
  bool real = false;
  bool single = false;
  PlanOptions plan{};

  void add_to(CLI::App& app) {
    app.add_flag("--real", real, "Real to complex");
    add_choice(app, "--precision", "double (default) or single", single,
               {{"double", false}, {"single", true}});
    add_decomposition_flags(app, plan);
    app.add_flag("--free-output", plan.free_output, "Leave the spectrum wherever that saves an exchange");
  }
  [[nodiscard]] ElementType type() const { return bench::element_type(real, single); }
};

}  // namespace poolfft::cli
