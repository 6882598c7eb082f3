#include "runtime/observation/counters.hpp"

namespace poolfft::runtime {

Columns::Columns(const tasks::Graph& graph) {
  for (const tasks::Stage& stage : graph.stages) {
    const bool has_column = names.size() + 1 < most || std::ranges::count(names, stage.name()) > 0;
    const std::string name = has_column ? stage.name() : "other";
    of_stage.push_back(std::ranges::find(names, name) - names.begin());
    if (of_stage.back() == names.size()) names.push_back(name);
  }
}

std::string Counters::name_of(Kind kind) {
  return std::array{"cpu", "cuda", "opencl"}[static_cast<std::size_t>(kind)];
}

Counters::Counters(const std::vector<Kind>& kinds) : rank_{static_cast<int>(kinds.size())} {
  for (const Kind kind : kinds) workers_.push_back({kind});
}

void Counters::start(const Columns& columns, double time) {
  columns_ = &columns;
  rank_.started_at = time;
  // In parts, since a tiny call would feel the clearing of all columns.
  for (Worker& worker : workers_) {
    worker.retried = worker.bytes_copied = worker.bytes_packed = 0;
    worker.packing_seconds = worker.busy_seconds = worker.finished_at = 0;
    std::fill_n(worker.columns.begin(), columns.names.size(), Worker::Column{});
  }
}

void Counters::stop(double time, const SentCounts& sent, Index faults_fired) {
  rank_ = {rank_.workers, sent, faults_fired, rank_.started_at, time - rank_.started_at};
}

Statistics Counters::summarize(const std::vector<Rank>& ranks, const std::vector<Worker>& workers,
                               const std::vector<int>& nodes) const {
  Statistics statistics;
  if (columns_ == nullptr) return statistics;

  statistics.stages = columns_->names;
  for (std::size_t number = 0; number < ranks.size(); ++number) {
    const Rank& rank = ranks[number];
    RankStatistics& out = statistics.ranks.emplace_back();
    out.node = nodes[number];
    out.tasks_moved.resize(statistics.stages.size());
    out.bytes_sent = rank.sent.bytes;
    out.messages_sent = rank.sent.messages;
    out.control_bytes_sent = rank.sent.control_bytes;
    out.control_messages_sent = rank.sent.control_messages;
    out.seconds = rank.seconds;
    out.faults_fired = rank.faults_fired;
    for (const Worker& worker :
         std::span{workers}.subspan(number * workers.size() / ranks.size(), rank.workers)) {
      WorkerStatistics& own = out.workers.emplace_back();
      own = {{},
             worker.busy_seconds,
             std::max(0.0, rank.seconds - worker.busy_seconds - worker.packing_seconds),
             std::max(0.0, worker.finished_at - rank.started_at),
             name_of(worker.kind),
             {},
             worker.is_retired,
             worker.bytes_packed,
             worker.packing_seconds};
      for (std::size_t column = 0; column < statistics.stages.size(); ++column) {
        own.tasks.push_back(worker.columns[column].tasks);
        own.seconds.push_back(worker.columns[column].seconds);
        out.tasks_moved[column] += worker.columns[column].moved;
      }
      out.tasks_retried += worker.retried;
      out.bytes_copied += worker.bytes_copied;
    }
  }
  return statistics;
}

}  // namespace poolfft::runtime
