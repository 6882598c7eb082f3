#include <poolfft/error.hpp>

#include "bench/experiment/records.hpp"
#include "bench/experiment/text_file.hpp"
#include "cli/commands/commands.hpp"
#include "cli/job_ending.hpp"

namespace poolfft::cli {

void run(const Job& job, const TrialRequest& request) {
  const bool has_file = !request.sample_path.empty();
  // An empty file tells a trial that crashed from a launcher that never started it.
  job.agree([&] {
    if (has_file && job.is_first()) experiment::replace_text_file(request.sample_path, "");
  });
  const auto [sample, lost] = experiment::run_trial(job, request.trial);
  if (speaks_for_job(job, lost)) {
    if (has_file) {
      experiment::replace_text_file(request.sample_path, to_json(sample));
    } else {
      print(to_json(sample));
    }
  }
  if (!is_expected(sample.outcome)) {
    const bool refused = sample.outcome == experiment::Outcome::refused;
    throw Error{refused ? ErrorKind::setting : ErrorKind::failure, sample.message, lost};
  }
  if (!lost.empty()) throw EndedAfterLoss{lost};
}

}  // namespace poolfft::cli
