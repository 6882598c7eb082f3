// What the user asked for, apart from how a command line spells it.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include <poolfft/description.hpp>
#include <poolfft/options.hpp>
#include <poolfft/tuning.hpp>

#include "bench/experiment/trial.hpp"
#include "bench/harness/settings.hpp"
#include "bench/simulator/study.hpp"
#include "cli/files/array_format.hpp"

namespace poolfft::cli {

/// The help or the version.
struct TextRequest {
  std::string text;
};

struct DemoRequest {
  RuntimeOptions runtime{};
};

struct InfoRequest {
  RuntimeOptions runtime{};
  bool json = false;
};

struct PlanRequest {
  Index3 shape{};
  ElementType type = ElementType::complex128;
  PlanOptions plan{};
  Scenario scenario{};
  bool json = false;
  /// Where the graph goes. "-" is standard output.
  std::optional<std::string> dot{};
};

struct TransformRequest {
  RuntimeOptions runtime{};
  std::string input{};
  std::string output{};
  /// Of an input that has no header.
  std::optional<ArrayFormat> raw_format{};
  bool inverse = false;
  bool real = false;
  std::optional<Index> nx{};
  PlanOptions plan{};
  /// Unset leaves it to whether there is a terminal.
  std::optional<bool> progress{};
  /// As in NumPy. Empty for all.
  std::vector<Index> axes{};
  /// What takes the place of missing values, NaN and infinity.
  std::optional<double> fill{};
};

struct BenchRequest {
  std::vector<bench::Problem> problems{};
  bench::Settings settings{};
  bool json = false;
};

struct ExperimentRequest {
  std::string file{};
  /// Empty or zero, these three leave the choice to the file.
  std::string folder{};
  std::vector<std::string> launcher{};
  int repeats = 0;
  bool fresh = false;
  bool dry_run = false;
  std::optional<bool> progress{};
};

struct TrialRequest {
  experiment::Trial trial{};
  /// Empty for standard output.
  std::string sample_path{};
};

struct TuneRequest {
  RuntimeOptions runtime{};
  std::vector<Index3> shapes{};
  ElementType type = ElementType::complex128;
  PlanOptions plan{};
  TuneOptions tune{};
  /// Unset leaves it to whether there is a terminal.
  std::optional<bool> progress{};
  bool json = false;
};

struct ModelRequest {
  static constexpr const char* this_machine = "this";

  RuntimeOptions runtime{};
  std::vector<Index3> shapes{};
  ElementType type = ElementType::complex128;
  PlanOptions plan{};
  /// Shipped names, files, or `this_machine`.
  std::vector<std::string> machines{};
  std::optional<Index> nodes{};
  std::optional<Index> year{};
  /// Unset takes the GPUs of a described machine that has some, and the CPUs of this one.
  std::optional<bool> on_gpus{};
  bool arrays_on_gpus = false;
  std::optional<double> memory_constant{};
  /// Times the real plan too.
  bool measure = false;
  /// A file for the first machine's description.
  std::string save{};
  bool json = false;
};

struct SimulateRequest {
  simulator::Study study{};
  /// A folder.
  std::optional<std::string> report{};
};

struct RunRequest {
  /// The program and its arguments.
  std::vector<std::string> command{};
  std::map<std::string, std::string> runtime_flags{};
  /// Empty leaves it to the variable.
  std::string plans{};
  bool report = false;
  bool check = false;
};

using Request =
    std::variant<TextRequest, DemoRequest, InfoRequest, PlanRequest, TransformRequest, BenchRequest,
                 ExperimentRequest, TrialRequest, TuneRequest, ModelRequest, SimulateRequest, RunRequest>;

}  // namespace poolfft::cli
