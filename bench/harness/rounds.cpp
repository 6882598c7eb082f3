#include "bench/harness/rounds.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "bench/harness/stopwatch.hpp"

namespace poolfft::bench {
namespace {

/// The fewest that give a confidence interval.
constexpr int minimum_rounds = 6;

/// The samples of one contender.
class Record {
 public:
  explicit Record(Contender& contender) : contender_(&contender) {}

  /// A sample that is checked but not kept.
  double warm_up(Sampler& sampler, int calls) {
    const Sample sample = sampler.take(*contender_, calls);
    if (std::isnan(sample.error) || sample.error > error_) error_ = sample.error;
    return sample.seconds;
  }

  void add_sample(Sampler& sampler, int calls) {
    seconds_.push_back(warm_up(sampler, calls));
    if (const std::optional<Statistics> statistics = contender_->statistics()) {
      traffic_.push_back({static_cast<double>(statistics->tasks()),
                          static_cast<double>(statistics->tasks_moved()),
                          static_cast<double>(statistics->bytes_sent()), statistics->finish_gap_seconds()});
    }
  }

  [[nodiscard]] Timing summary(const Job& job, const Record& baseline, double tolerance) const {
    const Contender::Traits& traits = contender_->traits();
    Timing timing{.name = traits.name,
                  .configuration = traits.configuration,
                  .planning_seconds = job.maximum(traits.planning_seconds),
                  .samples = seconds_,
                  .seconds = median_of(seconds_),
                  .ratio = median_ratio(seconds_, baseline.seconds_),
                  .correct = error_ <= tolerance};
    if (traits.transforms) timing.error = error_;
    if (!traffic_.empty()) {
      timing.traffic = {median_traffic(&CallCounts::tasks), median_traffic(&CallCounts::tasks_moved),
                        median_traffic(&CallCounts::bytes_sent),
                        median_traffic(&CallCounts::finish_gap_seconds)};
    }
    return timing;
  }

 private:
  [[nodiscard]] double median_traffic(double CallCounts::*quantity) const {
    std::vector<double> values;
    values.reserve(traffic_.size());
    for (const CallCounts& traffic : traffic_) values.push_back(traffic.*quantity);
    return median_of(values).value;
  }

  Contender* contender_;
  std::vector<double> seconds_;
  std::vector<CallCounts> traffic_;
  double error_ = 0;
};

}  // namespace

void run_rounds(const Job& job, const Settings& settings, Sampler& sampler,
                const std::vector<std::unique_ptr<Contender>>& contenders, Comparison& comparison) {
  std::vector<Record> records;
  double fastest = std::numeric_limits<double>::infinity();
  for (const auto& contender : contenders) {
    Record& record = records.emplace_back(*contender);
    record.warm_up(sampler, 1);  // The first call touches the pages.
    if (contender->traits().transforms) fastest = std::min(fastest, record.warm_up(sampler, 1));
  }
  const int calls = sampler.calls_for(fastest);

  const Stopwatch stopwatch;
  const auto wants_round = [&](int round) {
    if (settings.rounds > 0) return round < settings.rounds;
    return round < minimum_rounds || job.maximum(stopwatch.seconds()) < settings.seconds;
  };
  for (int round = 0; wants_round(round); ++round) {
    // Every other round runs backwards, so that nobody always follows the same contender.
    for (std::size_t turn = 0; turn < records.size(); ++turn) {
      records[round % 2 == 0 ? turn : records.size() - 1 - turn].add_sample(sampler, calls);
    }
  }

  comparison.calls_per_sample = calls;
  comparison.tolerance = sampler.tolerance(comparison.plan_tolerance);
  for (const Record& record : records) {
    comparison.timings.push_back(record.summary(job, records.front(), comparison.tolerance));
  }
}

}  // namespace poolfft::bench
