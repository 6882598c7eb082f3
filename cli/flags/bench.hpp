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
    add_value(app, "--kinds", "Z,Y,X",
              "periodic (default), none, or as dct2 or dst1: one for each axis, or for all",
              [this](const std::string& text) { grid_.plan.kinds = parse_kinds(text); });
    add_value(app, "--strides", "Z,Y,X", "Of both arrays, in elements (default: dense)",
              [this](const std::string& text) { grid_.plan.input_strides = parse_strides(text); });
    CLI::Option* fields = add_count(app, "--fields", "Grids in one array and one call", 1, fields_);
    app.add_flag("--interleaved", interleaved_, "The fields alternate point by point")->needs(fields);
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
               fmt::format("Any of {}, or none (default: FFTW, heFFTe, cuFFT and sweeps, where they fit)",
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
    add_choice(app, "--onemkl-code", "intel (default): oneMKL takes any CPU for Intel's; or own",
               settings.onemkl_claims_intel, {{"intel", true}, {"own", false}});
    app.add_flag("--json", request_.json, "Print JSON instead of tables");
  }

  Request finish(const RuntimeOptions& runtime) {
    if (shapes_.empty()) shapes_.emplace_back(128, 128, 128);
    if (arrays_.empty()) arrays_.emplace_back("library");
    if (workload_ != Workload::transform) fit_workload();
    const bench::Problem form{.plan = grid_.plan, .fields = fields_, .interleaved = interleaved_};
    if (!form.is_plain()) fit_layout(form);
    const bool in_place = in_place_ || (!out_of_place_ && !grid_.real);
    for (const Index3& shape : shapes_) {
      for (const std::string& arrays : arrays_) {
        request_.problems.push_back({shape, grid_.type(), in_place, arrays == "host", grid_.plan,
                                     arrays == "device", workload_, fields_, interleaved_});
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

  /// The same for --kinds, --strides and --fields.
  void fit_layout(const bench::Problem& form) {
    const auto refuse_if = [](bool is_wrong, const char* message) {
      if (is_wrong) refuse(message);
    };
    refuse_if(
        workload_ != Workload::transform || request_.settings.suggested_boxes ||
            std::ranges::count(arrays_, "device") > 0,
        "--kinds, --strides and --fields do not go with --workload, --suggested-boxes or --arrays device");
    const auto& kinds = form.plan.kinds;
    refuse_if(std::ranges::count(kinds, AxisKind::none) == 3, "--kinds: no axis is transformed");
    refuse_if(interleaved_ && (form.plan.input_strides || std::ranges::count(kinds, AxisKind::none) > 0),
              "--interleaved does not go with --strides, or with an axis that is not transformed");
    if (form.is_trigonometric()) {
      refuse_if(std::ranges::count(kinds, AxisKind::periodic) > 0,
                "--kinds: periodic does not go with cosines or sines");
      for (const Index3& shape : shapes_) {
        for (int axis = 0; axis < 3; ++axis)
          refuse_if(kinds[axis] == AxisKind::dct1 && shape[axis] < 2,
                    "--kinds: dct1 needs at least 2 points");
      }
      grid_.real = true;
    } else if (grid_.real) {
      refuse_if(kinds[2] != AxisKind::periodic, "--real halves the last axis, which must be periodic");
      refuse_if(form.plan.input_strides.has_value(), "--real does not go with --strides");
      refuse_if(interleaved_ && in_place_, "--real --interleaved does not go with --in-place");
    }
  }

  BenchRequest request_;
  Workload workload_ = Workload::transform;
  GridFlags grid_;
  std::vector<Index3> shapes_;
  int fields_ = 1;
  bool interleaved_ = false;
  bool in_place_ = false;
  bool out_of_place_ = false;
  std::vector<std::string> arrays_;
};

}  // namespace poolfft::cli
