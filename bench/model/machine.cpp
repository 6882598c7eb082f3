#include "bench/model/machine.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <toml++/toml.h>

#include <cctype>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>

#include <poolfft/error.hpp>

#include "bench/model/quantity.hpp"
#include "bench/toml_file.hpp"
#include "shipped_machines.hpp"

namespace poolfft::model {
namespace {

constexpr bench::FileFormat machine_format{"poolfft-machine", 1};

/// An amount that is copied from a data sheet often has a no-break space before its unit.
std::string with_plain_spaces(std::string text) {
  for (const std::string_view space : {"\u00a0", "\u202f"}) {
    if (const std::size_t at = text.find(space); at != std::string::npos) text.replace(at, space.size(), " ");
  }
  return text;
}

/// One table of the file, which may have only the given keys.
class Section {
 public:
  Section(const toml::table& table, std::string prefix, const std::string& origin, std::set<std::string> keys)
      : table_(table), prefix_(std::move(prefix)), origin_(origin) {
    for (const auto& [key, value] : table) {
      const std::string name{key.str()};
      if (!keys.contains(name))
        refuse(name, fmt::format("is unknown; the keys are {}", fmt::join(keys, ", ")));
    }
  }

  [[nodiscard]] bool has(const std::string& key) const { return table_.contains(key); }

  [[nodiscard]] Section section(const std::string& key, std::set<std::string> keys) const {
    if (!node(key).is_table()) refuse(key, "must be a table, as [" + key + "]");
    return {*node(key).as_table(), key + ".", origin_, std::move(keys)};
  }

  [[nodiscard]] std::string text(const std::string& key) const {
    if (!node(key).is_string()) refuse(key, "must be text in quotes");
    return node(key).as_string()->get();
  }

  [[nodiscard]] std::int64_t count(const std::string& key, std::int64_t most) const {
    const std::int64_t value = node(key).is_number() ? node(key).value_or(std::int64_t{0}) : 0;
    if (value < 1 || value > most) refuse_number(key, fmt::format("a whole number from 1 to {}", most));
    return value;
  }

  [[nodiscard]] double number(const std::string& key, double least, double most) const {
    const double value = node(key).value_or(std::nan(""));
    if (!(value >= least && value <= most))
      refuse_number(key, fmt::format("a number from {} to {}", least, most));
    return value;
  }

  /// The unit is compulsory, since a bare 21.3 could be bytes or gigabytes.
  [[nodiscard]] double amount(const std::string& key, const std::string& unit,
                              std::optional<double> fallback = {}) const {
    if (fallback && !has(key)) return *fallback;
    const double value =
        parse_quantity(with_plain_spaces(node(key).value_or(std::string{})), unit).value_or(-1);
    const bool is_time = unit == "s";
    if (!(value >= (is_time ? 0 : 1) && value < 1e30))
      refuse(key, fmt::format("must be a positive amount with its unit, in quotes, as \"2.5 {}{}\"",
                              is_time ? "u" : "G", unit));
    return value;
  }

  [[noreturn]] void refuse(const std::string& key, const std::string& cause) const {
    const std::string line = has(key) ? fmt::format(":{}", table_.get(key)->source().begin.line) : "";
    throw Error(ErrorKind::argument, fmt::format("{}{}: {}{} {}", origin_, line, prefix_, key, cause));
  }

 private:
  [[noreturn]] void refuse_number(const std::string& key, const std::string& expected) const {
    refuse(key, "must be " + expected + (node(key).is_string() ? ", without quotes" : ""));
  }

  [[nodiscard]] const toml::node& node(const std::string& key) const {
    if (!has(key)) refuse(key, "is missing");
    return *table_.get(key);
  }

  const toml::table& table_;
  std::string prefix_;
  const std::string& origin_;
};

Processor processor_from(const Section& section) {
  Processor processor{section.amount("peak", "F/s"), section.amount("memory_rate", "B/s"),
                      section.amount("cache", "B"), section.amount("memory", "B", 0)};
  if (processor.cache_bytes < 1e3) section.refuse("cache", "must be at least 1 kB");
  if (section.has("efficiency")) processor.efficiency = section.number("efficiency", 0.001, 2);
  processor.strided_rate = section.amount("strided_rate", "B/s", 0);
  processor.cache_rate = section.amount("cache_rate", "B/s", 0);
  processor.core_cache_bytes = section.amount("core_cache", "B", 0);
  return processor;
}

std::string lines_of(const Processor& processor) {
  std::string text =
      fmt::format("peak = \"{}\"\nefficiency = {:.3g}\nmemory_rate = \"{}\"\ncache = \"{}\"\n",
                  quantity(processor.peak, "F/s"), processor.efficiency,
                  quantity(processor.memory_rate, "B/s"), quantity(processor.cache_bytes, "B"));
  const auto add_if_known = [&](const char* key, double value, const char* unit) {
    if (value > 0) text += fmt::format("{} = \"{}\"\n", key, quantity(value, unit));
  };
  add_if_known("memory", processor.memory_bytes, "B");
  add_if_known("strided_rate", processor.strided_rate, "B/s");
  add_if_known("cache_rate", processor.cache_rate, "B/s");
  add_if_known("core_cache", processor.core_cache_bytes, "B");
  return text;
}

}  // namespace

Machine parse_machine(std::string_view text, const std::string& origin) {
  constexpr std::int64_t most_in_a_node = 1 << 16;
  const toml::table table = bench::parse_toml(text, origin, machine_format);
  const Section top{
      table, "", origin, {"format", "version", "name", "year", "nodes", "cpu", "gpu", "network"}};
  Machine machine;
  if (top.has("name")) machine.name = top.text("name");
  if (machine.name.empty()) machine.name = std::filesystem::path{origin}.stem().string();
  if (top.has("year")) machine.year = top.number("year", 1940, 2200);
  machine.nodes = top.count("nodes", std::int64_t{1} << 40);
  if (!top.has("cpu") && !top.has("gpu")) top.refuse("cpu", "is missing: a node needs [cpu], [gpu] or both");
  if (top.has("cpu")) {
    const Section cpu = top.section("cpu", {"cores", "peak", "efficiency", "memory_rate", "cache", "memory",
                                            "strided_rate", "cache_rate", "core_cache", "task_time"});
    machine.cores = static_cast<int>(cpu.count("cores", most_in_a_node));
    machine.cpu = processor_from(cpu);
    machine.task_seconds = cpu.amount("task_time", "s", machine.task_seconds);
  }
  if (top.has("gpu")) {
    const Section gpu = top.section("gpu", {"count", "peak", "efficiency", "memory_rate", "cache", "memory",
                                            "strided_rate", "cache_rate", "bus_rate", "peer_rate"});
    machine.gpus = static_cast<int>(gpu.count("count", most_in_a_node));
    machine.gpu = processor_from(gpu);
    machine.bus_rate = gpu.amount("bus_rate", "B/s", 0);
    machine.peer_rate = gpu.amount("peer_rate", "B/s", 0);
  }
  if (machine.nodes > 1 || top.has("network")) {
    const Section network = top.section("network", {"kind", "link_rate", "latency"});
    std::string kind = network.text("kind");
    for (char& letter : kind) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    if (kind != "torus" && kind != "fat-tree" && kind != "full-bisection")
      network.refuse("kind", R"(must be "torus", "fat-tree" or "full-bisection")");
    machine.network = kind == "torus" ? Network::torus : Network::fat_tree;
    machine.link_rate = network.amount("link_rate", "B/s");
    machine.link_latency = network.amount("latency", "s", machine.link_latency);
  }
  return machine;
}

Machine read_machine(const std::string& name_or_path) {
  for (const auto& [name, text] : shipped_machines) {
    if (name == name_or_path) return parse_machine(text, name_or_path);
  }
  std::ifstream file{name_or_path, std::ios::binary};
  std::error_code ignored;
  if (!file || std::filesystem::is_directory(name_or_path, ignored)) {
    throw Error(ErrorKind::argument, fmt::format("the machine '{}' is neither a readable file nor one of {}",
                                                 name_or_path, shipped_machine_names()));
  }
  std::string text(1 << 20, '\0');
  text.resize(file.read(text.data(), std::ssize(text)).gcount());
  if (!file.eof())
    throw Error(ErrorKind::argument, name_or_path + ": over 1 MiB, which is too large for a machine");
  return parse_machine(text, name_or_path);
}

std::string shipped_machine_names() {
  std::string names;
  for (const auto& [name, text] : shipped_machines)
    names += fmt::format("{}{}", names.empty() ? "" : ", ", name);
  return names;
}

std::string to_toml(const Machine& machine) {
  std::ostringstream text;
  text << fmt::format("format = \"{}\"\nversion = {}\n", machine_format.name, machine_format.version);
  text << "name = " << toml::value<std::string>{machine.name} << '\n';
  if (machine.year > 0) text << "year = " << machine.year << '\n';
  text << "nodes = " << machine.nodes << '\n';
  if (machine.cores > 0) {
    text << fmt::format("\n[cpu]\ncores = {}\n{}task_time = \"{}\"\n", machine.cores, lines_of(machine.cpu),
                        quantity(machine.task_seconds, "s"));
  }
  if (machine.gpus > 0) text << fmt::format("\n[gpu]\ncount = {}\n{}", machine.gpus, lines_of(machine.gpu));
  if (machine.gpus > 0 && machine.bus_rate > 0)
    text << fmt::format("bus_rate = \"{}\"\n", quantity(machine.bus_rate, "B/s"));
  if (machine.gpus > 0 && machine.peer_rate > 0)
    text << fmt::format("peer_rate = \"{}\"\n", quantity(machine.peer_rate, "B/s"));
  if (machine.link_rate > 0) {
    text << fmt::format("\n[network]\nkind = \"{}\"\nlink_rate = \"{}\"\nlatency = \"{}\"\n",
                        name_of(machine.network), quantity(machine.link_rate, "B/s"),
                        quantity(machine.link_latency, "s"));
  }
  return text.str();
}

std::string name_of(Network network) { return network == Network::torus ? "torus" : "fat-tree"; }

}  // namespace poolfft::model
