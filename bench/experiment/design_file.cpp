// Reads experiment files.
#include <fmt/format.h>
#include <toml++/toml.h>

#include <filesystem>
#include <utility>

#include <poolfft/error.hpp>

#include "bench/experiment/design.hpp"
#include "bench/experiment/process.hpp"
#include "bench/experiment/text_file.hpp"
#include "bench/toml_file.hpp"

namespace poolfft::experiment {
namespace {

constexpr bench::FileFormat experiment_format{"poolfft-experiment", 1};
constexpr std::size_t most_bytes = std::size_t{16} << 20;
constexpr int most_of_anything = 1'000'000;
constexpr std::size_t most_cases = 10'000;

using Names = std::vector<std::string>;

/// One value of an axis, and where the file gives it.
struct Choice {
  Setting setting;
  const toml::node* node = nullptr;
};

class DesignReader {
 public:
  DesignReader(std::string path, const Vocabulary& vocabulary)
      : path_(std::move(path)), vocabulary_(vocabulary) {
    for (const std::string& name : vocabulary.runtime_settings) {
      // Launches would overwrite each other's files.
      if (name == "trace" || name == "stats") continue;
      if (name != "inject" && name != "policy") axes_.push_back(name);
    }
    axes_.insert(axes_.end(), {"inject", "slowdown", "policy"});
  }

  [[nodiscard]] Design read() const {
    const toml::table file = bench::parse_toml(read_text_file(path_, most_bytes), path_, experiment_format);
    allow_only(file, "the top of the file",
               {"format", "version", "title", "description", "repeats", "warmup", "calls", "time-limit",
                "launcher", "sweep"});
    Design design{std::filesystem::path{path_}.stem()};
    if (const toml::node* node = file.get("title")) design.title = text(*node, "title");
    if (const toml::node* node = file.get("description")) design.description = text(*node, "description");
    if (const toml::node* node = file.get("repeats")) design.repeats = count(*node, "repeats", 1);
    if (const toml::node* node = file.get("warmup")) design.warmup = count(*node, "warmup", 0);
    if (const toml::node* node = file.get("calls")) design.calls = count(*node, "calls", 1);
    if (const toml::node* node = file.get("time-limit")) design.time_limit = number(*node, "time-limit", 0.1);
    if (const toml::node* node = file.get("launcher")) design.launcher = launcher(*node);

    const toml::node* const sweeps = file.get("sweep");
    if (sweeps == nullptr) refuse(file, "there is nothing to run: add a [[sweep]] with a shape");
    for (const toml::node* sweep : one_or_many(*sweeps, "sweep")) {
      if (!sweep->is_table()) refuse(*sweep, "a sweep is a table: write [[sweep]] above its settings");
      add_cases(*sweep->as_table(), design.cases);
    }
    return design;
  }

 private:
  [[noreturn]] void refuse(const toml::source_region& where, std::string_view cause) const {
    throw Error{ErrorKind::argument, fmt::format("{}:{}: {}", path_, std::max(1U, where.begin.line), cause)};
  }
  [[noreturn]] void refuse(const toml::node& node, std::string_view cause) const {
    refuse(node.source(), cause);
  }

  void allow_only(const toml::table& table, std::string_view place, const Names& names) const {
    for (const auto& [key, value] : table) {
      if (std::ranges::find(names, key.str()) != names.end()) continue;
      refuse(key.source(), fmt::format("'{}' does not belong in {}, which takes {}", key.str(), place,
                                       fmt::join(names, ", ")));
    }
  }

  [[nodiscard]] std::string text(const toml::node& node, std::string_view name) const {
    if (!node.is_string()) refuse(node, fmt::format("{} must be text in quotes", name));
    return node.as_string()->get();
  }

  [[nodiscard]] int count(const toml::node& node, std::string_view name, int least) const {
    const std::int64_t value = node.value_exact<std::int64_t>().value_or(-1);
    if (value < least || value > most_of_anything) {
      refuse(node, fmt::format("{} must be a whole number from {} to {}{}", name, least, most_of_anything,
                               node.is_string() ? ", without quotes" : ""));
    }
    return static_cast<int>(value);
  }

  [[nodiscard]] double number(const toml::node& node, std::string_view name, double least) const {
    const double value = node.is_number() ? node.value_or(0.0) : 0;
    if (value >= least && value <= most_of_anything) return value;
    refuse(node, fmt::format("{} must be a number from {} to {}{}", name, least, most_of_anything,
                             node.is_string() ? ", without quotes" : ""));
  }

  [[nodiscard]] std::vector<const toml::node*> one_or_many(const toml::node& node,
                                                           std::string_view name) const {
    if (!node.is_array()) return {&node};
    std::vector<const toml::node*> nodes;
    for (const toml::node& item : *node.as_array()) nodes.push_back(&item);
    if (nodes.empty()) refuse(node, fmt::format("{} is an empty list", name));
    return nodes;
  }

  [[nodiscard]] Names command(const toml::node& node, std::string_view name) const {
    Names words;
    for (const toml::node* word : one_or_many(node, name)) {
      words.push_back(text(*word, name));
      if (words.back().find('\0') != std::string::npos)
        refuse(node, fmt::format("{} has a null character in it", name));
    }
    return node.is_array() ? words : words_of(words.front());
  }

  /// None where the sweep runs trials.
  [[nodiscard]] Names program(const toml::table& sweep) const {
    const toml::node* const node = sweep.get("program");
    if (node == nullptr) return {};
    Names words = command(*node, "program");
    if (words.empty() || words[0].empty()) refuse(*node, "program is empty");
    if (words[0].find('=') != std::string::npos)
      refuse(*node, "a program's name cannot have = in it; to set a variable, start with env");
    for (const std::string_view name : problem_settings) {
      const bool is_used = shell_line(words).find(fmt::format("{{{}}}", name)) != std::string::npos;
      if (name == "ranks" || is_used == sweep.contains(name)) continue;
      if (is_used)
        refuse(*node, fmt::format("the program has {{{0}}} in it, but this sweep has no {0}", name));
      refuse(*sweep.get(name), fmt::format("{0} reaches a program only through {{{0}}} in its words", name));
    }
    return words;
  }

  [[nodiscard]] Names launcher(const toml::node& node) const {
    Names words = command(node, "launcher");
    try {
      check_launcher(words);
    } catch (const Error& error) {
      refuse(node, error.what());
    }
    return words;
  }

  [[nodiscard]] std::string value(const toml::node& node, const std::string& name) const {
    if (name == "ranks") return std::to_string(count(node, name, 1));
    if (name == "slowdown") return fmt::format("{}", number(node, name, 1));
    if (name == "shape" && !node.is_string()) refuse(node, "a shape is text, such as \"128x128x64\"");
    if (node.is_boolean()) return node.as_boolean()->get() ? "true" : "false";
    if (node.is_integer()) return std::to_string(node.as_integer()->get());
    if (node.is_floating_point()) return fmt::format("{}", node.as_floating_point()->get());
    if (!node.is_string()) refuse(node, name + " takes a value or a list of values");
    std::string given = node.as_string()->get();
    if (given.empty() && name != "inject") refuse(node, name + " is empty");
    if (given.find('\0') != std::string::npos) refuse(node, name + " has a null character in it");
    return given;
  }

  [[nodiscard]] Choice choice(const toml::node& node, const std::string& name) const {
    const toml::table* const labelled = node.as_table();
    if (labelled == nullptr) return {{name, value(node, name)}, &node};
    allow_only(*labelled, "a labelled value", {"value", "label"});
    if (!labelled->contains("value") || !labelled->contains("label")) {
      refuse(node, "a labelled value is written { value = ..., label = \"...\" }");
    }
    return {{name, value(*labelled->get("value"), name), text(*labelled->get("label"), "label")}, &node};
  }

  [[nodiscard]] std::vector<Choice> axis(const toml::node& node, const std::string& name) const {
    std::vector<Choice> choices;
    for (const toml::node* item : one_or_many(node, name)) {
      Choice next = choice(*item, name);
      for (const Choice& earlier : choices) {
        if (earlier.setting.value != next.setting.value) continue;
        refuse(*item, fmt::format("{} has '{}' twice", name, next.setting.value));
      }
      choices.push_back(std::move(next));
    }
    return choices;
  }

  /// The workers that a sweep slows down.
  [[nodiscard]] Slowdown slowed(const toml::table& sweep) const {
    const toml::node* const factors = sweep.get("slowdown");
    const toml::node* const node = sweep.get("slowed");
    if (factors == nullptr && node == nullptr) return {};
    if (factors == nullptr) refuse(*node, "slowed needs a slowdown, such as slowdown = [1, 2, 4]");
    const toml::table* const target = node != nullptr ? node->as_table() : nullptr;
    if (target == nullptr || target->empty()) {
      refuse(node != nullptr ? *node : *factors,
             "a slowdown needs its target, such as slowed = { rank = 0, worker = 1 }");
    }
    allow_only(*target, "slowed", {"rank", "worker"});
    Slowdown slowdown;
    if (const toml::node* rank = target->get("rank")) slowdown.rank = count(*rank, "rank", 0);
    if (const toml::node* worker = target->get("worker")) slowdown.worker = count(*worker, "worker", 0);
    return slowdown;
  }

  static Case case_of(const std::vector<Choice>& choices, std::size_t count, Slowdown slowdown) {
    Case subject;
    for (std::size_t index = 0; index < count; ++index) subject.settings.push_back(choices[index].setting);
    if (const Setting* factor = subject.find("slowdown")) {
      slowdown.factor = std::stod(factor->value);
      subject.slowdown = slowdown;
    }
    return subject;
  }

  [[nodiscard]] std::optional<std::string> objection_to(const Case& subject) const {
    try {
      vocabulary_.check(subject);
      return std::nullopt;
    } catch (const Error& error) {
      return error.what();
    }
  }

  [[nodiscard]] Case checked_case(const std::vector<Choice>& choices, const Slowdown& slowdown) const {
    Case subject = case_of(choices, choices.size(), slowdown);
    if (!objection_to(subject)) return subject;
    // The setting to blame is the first that spoils those before it.
    for (std::size_t count = 1; count <= choices.size(); ++count) {
      const std::optional<std::string> cause = objection_to(case_of(choices, count, slowdown));
      if (cause) refuse(*choices[count - 1].node, *cause);
    }
    return subject;
  }

  void add_cases(const toml::table& sweep, std::vector<Case>& cases) const {
    Names keys = axes_;
    keys.insert(keys.end(), {"slowed", "label", "program"});
    allow_only(sweep, "a sweep", keys);
    const Names words = program(sweep);
    if (words.empty() && !sweep.contains("shape"))
      refuse(sweep, "this sweep needs a shape, such as shape = \"128x128x128\"");

    std::vector<std::vector<Choice>> combinations(1);
    if (const toml::node* label = sweep.get("label")) {
      combinations.front().push_back({{"label", text(*label, "label")}, label});
    }
    if (!words.empty()) {
      if (cases.size() == most_cases) refuse(sweep, fmt::format("this makes more than {} cases", most_cases));
      combinations.front().push_back({{"program", shell_line(words)}, sweep.get("program")});
    }
    for (const std::string& name : axes_) {
      if (!sweep.contains(name)) continue;
      const std::vector<Choice> choices = axis(*sweep.get(name), name);
      if (cases.size() + combinations.size() * choices.size() > most_cases) {
        refuse(*sweep.get(name), fmt::format("this makes more than {} cases", most_cases));
      }
      for (const std::vector<Choice>& earlier : std::exchange(combinations, {})) {
        for (const Choice& next : choices) combinations.emplace_back(earlier).push_back(next);
      }
    }
    const Slowdown slowdown = slowed(sweep);
    for (const std::vector<Choice>& choices : combinations)
      cases.emplace_back(checked_case(choices, slowdown)).program = words;
  }

  std::string path_;
  const Vocabulary& vocabulary_;
  /// From the one that changes least often to the one that changes with every case.
  Names axes_{problem_settings.begin(), problem_settings.end()};
};

}  // namespace

Design read_design(const std::string& path, const Vocabulary& vocabulary) {
  return DesignReader{path, vocabulary}.read();
}

}  // namespace poolfft::experiment
