#include <poolfft/statistics.hpp>

#include <iomanip>
#include <locale>
#include <numeric>
#include <sstream>

namespace poolfft {
namespace {

Index sum_of(const std::vector<Index>& counts) {
  return std::accumulate(counts.begin(), counts.end(), Index{0});
}

/// As {"Z": 64, "YX": 64}.
template <class Count>
void write_by_stage(std::ostream& out, const std::vector<std::string>& stages, Count count) {
  out << "{";
  for (std::size_t stage = 0; stage < stages.size(); ++stage) {
    out << (stage > 0 ? ", " : "") << '"' << stages[stage] << "\": " << count(stage);
  }
  out << "}";
}

void write_rank(std::ostream& out, const std::vector<std::string>& stages, const RankStatistics& rank) {
  out << ", \"node\": " << rank.node << ", \"seconds\": " << rank.seconds << ", \"tasks_moved\": ";
  write_by_stage(out, stages, [&](std::size_t stage) { return rank.tasks_moved[stage]; });
  out << ", \"tasks_retried\": " << rank.tasks_retried << ", \"bytes_sent\": " << rank.bytes_sent
      << ", \"messages_sent\": " << rank.messages_sent
      << ", \"control_bytes_sent\": " << rank.control_bytes_sent
      << ", \"control_messages_sent\": " << rank.control_messages_sent
      << ", \"bytes_copied\": " << rank.bytes_copied << ", \"faults_fired\": " << rank.faults_fired
      << ", \"workers\": [";
  for (std::size_t number = 0; number < rank.workers.size(); ++number) {
    const WorkerStatistics& worker = rank.workers[number];
    out << (number > 0 ? ", " : "") << "{\"worker\": " << number << ", \"device\": \"" << worker.device
        << "\", \"retired\": " << (worker.is_retired ? "true" : "false") << ", \"tasks\": ";
    write_by_stage(out, stages, [&](std::size_t stage) { return worker.tasks[stage]; });
    out << ", \"seconds\": ";
    write_by_stage(out, stages, [&](std::size_t stage) { return worker.seconds[stage]; });
    out << ", \"busy_seconds\": " << worker.busy_seconds << ", \"idle_seconds\": " << worker.idle_seconds
        << ", \"finish_seconds\": " << worker.finish_seconds << "}";
  }
  out << "]";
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
  std::ostringstream out;
  out.imbue(std::locale::classic());
  out << "{\"policy\": " << std::quoted(policy) << ", \"seconds\": " << seconds()
      << ", \"tasks\": " << tasks() << ", \"tasks_by_stage\": ";
  write_by_stage(out, stages, [&](std::size_t stage) { return tasks(stages[stage]); });
  out << ", \"tasks_moved\": " << tasks_moved() << ", \"bytes_sent\": " << bytes_sent()
      << ", \"finish_gap_seconds\": " << finish_gap_seconds() << ", \"ranks\": [";
  for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
    out << (rank > 0 ? ", " : "") << "{\"rank\": " << rank;
    write_rank(out, stages, ranks[rank]);
    out << "}";
  }
  out << "]}";
  return out.str();
}

}  // namespace poolfft
