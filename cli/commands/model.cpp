#include <algorithm>

#include "bench/model/gpu_rates.hpp"
#include "bench/model/measurement.hpp"
#include "bench/model/projection.hpp"
#include "bench/model/report.hpp"
#include "bench/model/timed_plan.hpp"
#include "cli/commands/commands.hpp"
#include "cli/commands/model_output.hpp"
#include "cli/files/output_file.hpp"
#include "cli/progress.hpp"

namespace poolfft::cli {
namespace {

model::Machine measure(const bench::Job& job, const RuntimeOptions& options) {
  const RuntimeInfo with_devices = job.make_runtime(options).info();
  model::Machine machine = model::measure_this_machine(job, options);
  model::add_measured_gpus(job, with_devices, machine);
  return machine;
}

std::vector<model::Subject> subjects_of(const bench::Job& job, const ModelRequest& request) {
  std::vector<model::Subject> subjects(request.machines.size());
  // A mistake in a file should not wait for a measurement.
  job.agree([&] {
    for (std::size_t index = 0; index < subjects.size(); ++index) {
      subjects[index].is_measured = request.machines[index] == ModelRequest::this_machine;
      if (!subjects[index].is_measured)
        subjects[index].machine = model::read_machine(request.machines[index]);
    }
  });
  for (model::Subject& subject : subjects) {
    model::Machine& machine = subject.machine;
    if (subject.is_measured) machine = measure(job, request.runtime);
    const bool is_this_job = subject.is_measured || request.measure;
    if (is_this_job)
      subject.ranks_per_node = static_cast<int>(std::max<Index>(1, job.ranks() / machine.nodes));
    subject.on_gpus = request.on_gpus.value_or(!is_this_job && machine.gpus > 0);
    machine.nodes = request.nodes.value_or(machine.nodes);
    if (request.year) machine = model::projected(machine, static_cast<double>(*request.year));
    subject.is_projected = request.year.has_value();
  }
  return subjects;
}

void save(const model::Machine& machine, const std::string& path) {
  const std::string text = to_toml(machine);
  const bench::Job alone;
  OutputFile output{alone, path, std::ssize(text)};
  output.file().write(0, std::as_bytes(std::span{text}));
  output.commit();
}

std::vector<model::Prediction> predictions_for(const Index3& shape,
                                               const std::vector<model::Subject>& subjects,
                                               const ModelRequest& request) {
  std::vector<model::Prediction> predictions;
  for (const model::Subject& subject : subjects) {
    const model::Workload workload{shape, request.type, subject.on_gpus, request.arrays_on_gpus};
    predictions.push_back(
        {classic_estimate(subject.machine, workload,
                          request.memory_constant.value_or(model::default_memory_constant)),
         model_plan(subject.machine, workload, subject.ranks_per_node, request.plan, request.runtime)});
  }
  return predictions;
}

}  // namespace

void run(const bench::Job& job, const ModelRequest& given) {
  ModelRequest request = given;
  Progress progress{job.is_first() ? std::nullopt : std::optional{false}};
  if (std::ranges::count(request.machines, std::string{ModelRequest::this_machine}) > 0)
    progress.show("measuring this machine");
  model::Report report{request.type, subjects_of(job, request)};
  // The plan that is modelled, and timed, runs on one kind of processor.
  request.runtime.flags["devices"] = "cpu";
  job.agree([&] {
    if (!job.is_first()) return;
    for (const Index3& shape : request.shapes)
      report.grids.push_back({shape, predictions_for(shape, report.subjects, request)});
    if (!request.save.empty()) save(report.subjects[0].machine, request.save);
  });
  if (request.measure) {
    const Runtime runtime = job.make_runtime(request.runtime);
    for (std::size_t grid = 0; grid < request.shapes.size(); ++grid) {
      progress.show("timing " + to_string(request.shapes[grid]));
      const double seconds =
          model::time_plan(job, runtime, request.type, request.shapes[grid], request.plan, 0.5).seconds;
      if (job.is_first()) report.grids[grid].measured_seconds = seconds;
    }
  }
  progress.clear();
  if (job.is_first()) print(request.json ? model_json(report) : model_text(report));
}

}  // namespace poolfft::cli
