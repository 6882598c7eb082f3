#pragma once

#include "bench/peers/peers.hpp"
#include "cli/flags/flags.hpp"

namespace poolfft::cli {

class BenchFlags {
  using Workload = bench::Workload;

 public:
  explicit BenchFlags(CLI::App& app) {
    bench::Settings& settings = request_.settings;
    add_values(app, "--shape", "NZxNYxNX", "One or more grids (default: 128x128x128)",
               [this](const std::string& text) { shapes_.push_back(parse_shape(text)); })
        ->delimiter(',');
    Choices<Workload> workloads;
    for (const Workload workload :
         {Workload::transform, Workload::convolution, Workload::taylor_green, Workload::batch})
      workloads.emplace_back(name_of(workload), workload);
    add_choice(app, "--workload", "transform (default), convolution, taylor-green (a step) or batch (of 8)",
               workload_, workloads);
    grid_.add_to(app);
    CLI::Option* in_place = app.add_flag("--in-place", in_place_, "The default for complex grids");
    app.add_flag("--out-of-place", out_of_place_, "The default for real grids")->excludes(in_place);
    add_values(app, "--arrays", "LIST",
               "library (default) for the plan's arrays, host for plain memory, device for CUDA's",
               [this](const std::string& name) {
                 if (name != "library" && name != "host" && name != "device") {
                   refuse(fmt::format("--arrays: '{}' is not one of library, host, device", name));
                 }
                 arrays_.push_back(name);
               })
        ->delimiter(',');
    app.add_flag("--suggested-boxes", settings.suggested_boxes,
                 "Warm up, then plan again on boxes that fit the ranks' speeds");
    add_values(app, "--peers", "LIST",
               fmt::format("Any of {}, or none (default: all that fit, but exchange)",
                           fmt::join(bench::peer_names(), ", ")),
               [&settings](const std::string& name) {
                 if (!settings.peers) settings.peers.emplace();
                 if (name != "none") settings.peers->push_back(name);
               })
        ->delimiter(',');
    add_values(app, "--versus-policy", "NAME", "Add poolfft under another policy as a peer",
               [&settings](const std::string& name) { settings.versus_policies.push_back(name); })
        ->delimiter(',');
    add_values(app, "--versus-devices", "LIST", "Add poolfft on other devices as a peer, one for each list",
               [&settings](const std::string& list) { settings.versus_devices.push_back(list); });
    add_values(app, "--load", "LOAD", "Busy threads on a worker's core, as rank=1,threads=3",
               [&settings](const std::string& text) { settings.loads.push_back(parse_load(text)); });
    CLI::Option* rounds = add_count(app, "--rounds", "Samples of each contender", 1, settings.rounds);
    add_value(app, "--seconds", "S", "Or sample each grid for this long (default: 3, and at least 6 rounds)",
              [&settings](const std::string& text) { settings.seconds = parse_seconds("--seconds", text); })
        ->excludes(rounds);
    app.add_option("--fftw-wisdom", settings.fftw_wisdom, "Keep FFTW's planning between runs")
        ->type_name("FILE");
    app.add_flag("--json", request_.json, "Print JSON instead of tables");
  }

  Request finish(const RuntimeOptions& runtime) {
    if (shapes_.empty()) shapes_.emplace_back(128, 128, 128);
    if (arrays_.empty()) arrays_.emplace_back("library");
    if (workload_ != Workload::transform) fit_workload();
    const bool in_place = in_place_ || (!out_of_place_ && !grid_.real);
    for (const Index3& shape : shapes_) {
      for (const std::string& arrays : arrays_) {
        request_.problems.push_back(
            {shape, grid_.type(), in_place, arrays == "host", grid_.plan, arrays == "device", workload_});
      }
    }
    request_.settings.runtime = runtime;
    return request_;
  }

 private:
  /// Sets what the workload implies, and refuses what it cannot do.
  void fit_workload() {
    const auto refuse_if = [this](bool is_given, const char* what) {
      if (is_given) refuse(fmt::format("--workload {} does not go with {}", name_of(workload_), what));
    };
    for (const std::string& arrays : arrays_) refuse_if(arrays != "library", "--arrays other than library");
    refuse_if(request_.settings.suggested_boxes, "--suggested-boxes");
    refuse_if(in_place_ && workload_ != Workload::convolution, "--in-place");
    out_of_place_ = !in_place_;
    if (workload_ == Workload::batch) return;

    refuse_if(grid_.single, "--precision single");
    for (const Index3& shape : shapes_)
      refuse_if(workload_ == Workload::taylor_green && std::ranges::min(shape) < 4,
                "an axis of under 4 points");
    grid_.real = true;
    grid_.plan.free_output = true;
  }

  BenchRequest request_;
  Workload workload_ = Workload::transform;
  GridFlags grid_;
  std::vector<Index3> shapes_;
  bool in_place_ = false;
  bool out_of_place_ = false;
  std::vector<std::string> arrays_;
};

}  // namespace poolfft::cli
