// The only source that includes CLI11, which is slow to compile.
#include "cli/arguments.hpp"

#include <poolfft/runtime.hpp>

#include "cli/flags/bench.hpp"
#include "cli/flags/experiment.hpp"
#include "cli/flags/model.hpp"
#include "cli/flags/plan.hpp"
#include "cli/flags/run.hpp"
#include "cli/flags/simulate.hpp"
#include "cli/flags/transform.hpp"
#include "cli/flags/tune.hpp"
#include "cli/runtime_flags.hpp"

namespace poolfft::cli {
namespace {

struct Command {
  CLI::App* flags = nullptr;
  /// Turns the parsed flags into a request. Throws Error.
  std::function<Request(const RuntimeOptions&)> finish;
  bool takes_runtime_flags = true;
};

/// `Flags` is made from the command's `CLI::App`, and has `finish`.
template <class Flags>
Command add_command(CLI::App& app, const std::string& name, const std::string& summary,
                    const std::string& example, bool takes_runtime_flags = true) {
  CLI::App* const command = app.add_subcommand(name, summary)->footer("Example: poolfft " + example);
  const auto flags = std::make_shared<Flags>(*command);
  return {command, [flags](const RuntimeOptions& runtime) { return flags->finish(runtime); },
          takes_runtime_flags};
}

[[noreturn]] void refuse_usage(const CLI::App& app, const std::string& message) {
  const std::vector<CLI::App*> commands = app.get_subcommands();
  const std::string program = commands.empty() ? "poolfft" : "poolfft " + commands.front()->get_name();
  refuse(fmt::format("{}; see '{} --help'", message, program));
}

void add_runtime_flags(CLI::App& app, RuntimeOptions& runtime) {
  for (const RuntimeFlag& flag : runtime_flags) {
    const Store store = [&runtime, name = flag.name](const std::string& text) { runtime.flags[name] = text; };
    const std::string name = std::string{"--"} + flag.name;
    const bool is_switch = *flag.value == '\0';
    CLI::Option* const option =
        is_switch ? app.add_flag_function(
                        name, [store](std::int64_t count) { store(count > 0 ? "1" : "0"); }, flag.help)
                  : add_value(app, name, flag.value, flag.help, store);
    option->multi_option_policy(CLI::MultiOptionPolicy::TakeLast)
        ->group("Runtime (each is also a variable, such as POOLFFT_WORKERS; the flag wins)");
  }
}

/// Removes and returns what follows "--", if the command is `run`.
std::vector<std::string> take_program(const std::vector<Command>& commands,
                                      std::vector<std::string>& arguments) {
  const auto separator = std::ranges::find(arguments, "--");
  const auto name = std::find_first_of(
      arguments.begin(), separator, commands.begin(), commands.end(),
      [](const std::string& word, const Command& command) { return word == command.flags->get_name(); });
  if (separator == arguments.end() || *name != "run") return {};
  std::vector<std::string> program{separator + 1, arguments.end()};
  arguments.erase(separator, arguments.end());
  return program;
}

class InfoFlags {
 public:
  explicit InfoFlags(CLI::App& app) { app.add_flag("--json", json_, "Print JSON instead of a table"); }
  [[nodiscard]] Request finish(const RuntimeOptions& runtime) const { return InfoRequest{runtime, json_}; }

 private:
  bool json_ = false;
};

}  // namespace

Request parse_arguments(std::vector<std::string> arguments) {
  CLI::App app{"3D FFTs from one task pool, in one process or under mpirun. Without a command: a short demo.",
               "poolfft"};
  app.set_version_flag("--version", "poolfft " + version(), "Print the version and exit");
  app.require_subcommand(0, 1);
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");
  app.get_formatter()->column_width(36);

  const std::vector<Command> commands{
      add_command<RunFlags>(app, "run", "Run an unmodified FFTW or FFTW-MPI program on poolfft",
                            "run --report -- mpb crystal.ctl"),
      add_command<TransformFlags>(app, "transform",
                                  "Transform a file as NumPy's fftn, ifftn, rfftn or irfftn",
                                  "transform volume.npy spectrum.npy --real"),
      add_command<BenchFlags>(app, "bench", "Time poolfft beside FFTW and the memory floor",
                              "bench --shape 256x256x256 --real --precision single"),
      add_command<ExperimentFlags>(app, "experiment", "Launch a sweep, and write CSV and a report",
                                   "experiment experiments/slow-worker.toml", /*takes_runtime_flags=*/false),
      add_command<TrialFlags>(app, "trial", "Time and check one case of an experiment",
                              "trial --shape 128x128x128 --workers 2 --inject slow:worker=1,factor=4"),
      add_command<PlanFlags>(app, "plan", "Show a plan's stages, memory and messages without running it",
                             "plan --shape 8192x8192x8192 --ranks 8192 --in-place"),
      add_command<TuneFlags>(app, "tune", "Find a plan's fastest form, and keep it as wisdom",
                             "tune --shape 256x256x256 --wisdom poolfft.wisdom"),
      add_command<ModelFlags>(app, "model",
                              "Predict a transform's time and bottleneck, here or on another machine",
                              "model --shape 21000x21000x21000 --machine cpu-2020,gpu-2020"),
      add_command<SimulateFlags>(app, "simulate", "Run the scheduler on a simulated cluster",
                                 "simulate --machine hopper --shape 512x512x512 --ranks 64 --policies "
                                 "static,z-first --slow-nodes 0,10"),
      add_command<InfoFlags>(app, "info", "Show workers, SIMD target and library versions", "info --json"),
  };
  app.footer(
      "'poolfft COMMAND --help' lists a command's options.\n"
      "Exit status: 0 done, 2 bad usage or input, 1 anything else.");

  RuntimeOptions runtime{.devices = "all"};
  add_runtime_flags(app, runtime);
  for (const Command& command : commands) {
    command.flags->group("Commands");
    if (command.takes_runtime_flags) add_runtime_flags(*command.flags, runtime);
  }

  const std::vector<std::string> program = take_program(commands, arguments);
  try {
    std::reverse(arguments.begin(), arguments.end());  // CLI11 takes them from the back.
    app.parse(arguments);
  } catch (const CLI::CallForVersion& request) {
    return TextRequest{std::string{request.what()} + "\n"};
  } catch (const CLI::CallForHelp&) {
    return TextRequest{app.help()};
  } catch (const CLI::ExtrasError&) {
    // CLI11's own message lists the words backwards.
    refuse_usage(app, fmt::format("did not expect '{}'", fmt::join(app.remaining(true), " ")));
  } catch (const CLI::ParseError& error) {
    refuse_usage(app, error.what());
  }

  for (const Command& command : commands) {
    if (!command.flags->parsed()) continue;
    Request request = command.finish(runtime);
    if (auto* const run = std::get_if<RunRequest>(&request)) {
      if (program.empty()) refuse_usage(app, "expected -- and a program to run");
      run->command = program;
    }
    return request;
  }
  return DemoRequest{runtime};
}

std::function<experiment::Trial(std::vector<std::string>)> make_trial_parser() {
  struct Parser {
    CLI::App app;
    TrialFlags flags{app};
    RuntimeOptions runtime{.devices = "all"};
  };
  const auto parser = std::make_shared<Parser>();
  add_runtime_flags(parser->app, parser->runtime);
  return [parser](std::vector<std::string> arguments) {
    parser->flags.reset();
    parser->runtime.flags.clear();
    try {
      std::reverse(arguments.begin(), arguments.end());
      parser->app.clear();
      parser->app.parse(arguments);
    } catch (const CLI::ParseError& error) {
      refuse(error.what());
    }
    return std::get<TrialRequest>(parser->flags.finish(parser->runtime)).trial;
  };
}

}  // namespace poolfft::cli
