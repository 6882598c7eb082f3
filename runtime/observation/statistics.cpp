#include <poolfft/statistics.hpp>

#include <nlohmann/json.hpp>
#include <numeric>

namespace poolfft {
namespace {

Index sum_of(const std::vector<Index>& counts) {
  return std::accumulate(counts.begin(), counts.end(), Index{0});
}

}  // namespace

double Statistics::seconds() const {
  return ranks.empty() ? 0 : std::ranges::max(ranks, {}, &RankStatistics::seconds).seconds;
}

Index Statistics::tasks() const {
  Index count = 0;
  for (const std::string& stage : stages) count += tasks(stage);
  return count;
}

Index Statistics::tasks(const std::string& stage) const {
  const std::size_t index = std::ranges::find(stages, stage) - stages.begin();
  if (index == stages.size()) return 0;
  Index count = 0;
  for (const RankStatistics& rank : ranks) {
    for (const WorkerStatistics& worker : rank.workers) count += worker.tasks[index];
  }
  return count;
}

Index Statistics::tasks_moved() const {
  Index count = 0;
  for (const RankStatistics& rank : ranks) count += sum_of(rank.tasks_moved);
  return count;
}

Index Statistics::bytes_sent() const {
  Index bytes = 0;
  for (const RankStatistics& rank : ranks) bytes += rank.bytes_sent;
  return bytes;
}

double Statistics::finish_gap_seconds() const {
  std::vector<double> finishes;
  for (const RankStatistics& rank : ranks) {
    for (const WorkerStatistics& worker : rank.workers) {
      if (sum_of(worker.tasks) > 0) finishes.push_back(worker.finish_seconds);
    }
  }
  return finishes.empty() ? 0 : std::ranges::max(finishes) - std::ranges::min(finishes);
}

std::string Statistics::to_json() const {
  using Json = nlohmann::ordered_json;
  // As {"Z": 64, "YX": 64}.
  const auto by_stage = [&](const auto& values) {
    Json object = Json::object();
    for (std::size_t stage = 0; stage < stages.size(); ++stage) object[stages[stage]] = values[stage];
    return object;
  };
  std::vector<Index> all_tasks;
  for (const std::string& stage : stages) all_tasks.push_back(tasks(stage));
  Json all_ranks = Json::array();
  for (const RankStatistics& rank : ranks) {
    Json workers = Json::array();
    for (const WorkerStatistics& worker : rank.workers) {
      workers.push_back({{"worker", workers.size()},
                         {"device", worker.device},
                         {"retired", worker.is_retired},
                         {"tasks", by_stage(worker.tasks)},
                         {"seconds", by_stage(worker.seconds)},
                         {"busy_seconds", worker.busy_seconds},
                         {"idle_seconds", worker.idle_seconds},
                         {"finish_seconds", worker.finish_seconds},
                         {"bytes_packed", worker.bytes_packed},
                         {"packing_seconds", worker.packing_seconds}});
    }
    all_ranks.push_back({{"rank", all_ranks.size()},
                         {"node", rank.node},
                         {"seconds", rank.seconds},
                         {"tasks_moved", by_stage(rank.tasks_moved)},
                         {"tasks_retried", rank.tasks_retried},
                         {"bytes_sent", rank.bytes_sent},
                         {"messages_sent", rank.messages_sent},
                         {"control_bytes_sent", rank.control_bytes_sent},
                         {"control_messages_sent", rank.control_messages_sent},
                         {"bytes_copied", rank.bytes_copied},
                         {"faults_fired", rank.faults_fired},
                         {"workers", workers}});
  }
  const Json run{{"policy", policy},
                 {"seconds", seconds()},
                 {"tasks", tasks()},
                 {"tasks_by_stage", by_stage(all_tasks)},
                 {"tasks_moved", tasks_moved()},
                 {"bytes_sent", bytes_sent()},
                 {"finish_gap_seconds", finish_gap_seconds()},
                 {"ranks", all_ranks}};
  // A policy may be a path, in any encoding.
  return run.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace poolfft
