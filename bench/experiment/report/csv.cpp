#include <fmt/format.h>

#include <string_view>

#include "bench/experiment/report/report.hpp"
#include "bench/experiment/report/summary.hpp"
#include "bench/file_format.hpp"

namespace poolfft::experiment {
namespace {

constexpr bench::FileFormat summary_format{"poolfft-summary", 1};
constexpr bench::FileFormat samples_format{"poolfft-samples", 1};

using Cells = std::vector<std::string>;

std::string text_cell(std::string_view text) {
  if (text.empty()) return "";
  // Spreadsheets run what starts like a formula even in quotes, and some trim it first.
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  const bool is_formula =
      first != std::string_view::npos && std::string_view{"=+-@"}.find(text[first]) != std::string_view::npos;
  std::string cell = is_formula ? "\"'" : "\"";
  for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
  return cell + '"';
}

std::string list_cell(const Cells& items) { return text_cell(fmt::format("{}", fmt::join(items, " "))); }

std::string number_cell(std::optional<double> value) { return value ? fmt::format("{:.6g}", *value) : ""; }

void add_median(Cells& cells, const std::optional<Median>& median) {
  cells.push_back(median ? number_cell(median->value) : "");
  const bool has_interval = median && median->confidence;
  cells.push_back(has_interval ? number_cell(median->confidence->low) : "");
  cells.push_back(has_interval ? number_cell(median->confidence->high) : "");
}

/// The columns that both files have: each setting's value, its label where any has one, and the format.
class CaseColumns {
 public:
  CaseColumns(const Results& results, const bench::FileFormat& format) : format_(format) {
    for (const std::string& name : setting_names(results)) {
      columns_.push_back({name, false});
      const bool has_label = std::ranges::any_of(results.cases, [&](const CaseResults& found) {
        const Setting* const setting = found.subject.find(name);
        return setting != nullptr && !setting->label.empty();
      });
      if (has_label) columns_.push_back({name, true});
    }
  }

  [[nodiscard]] std::string heading(std::string_view further_columns) const {
    std::string line = "case,";
    for (const auto& [name, is_label] : columns_) line += name + (is_label ? "_label," : ",");
    return fmt::format("{}{},format,version\r\n", line, further_columns);
  }

  [[nodiscard]] std::string row(int number, const Case& subject, const Cells& further_cells) const {
    Cells cells;
    for (const auto& [name, is_label] : columns_) {
      const Setting* const setting = subject.find(name);
      cells.push_back(setting == nullptr ? "" : text_cell(is_label ? setting->label : setting->value));
    }
    return fmt::format("{},{},{},{},{}\r\n", number, fmt::join(cells, ","), fmt::join(further_cells, ","),
                       format_.name, format_.version);
  }

 private:
  struct Column {
    std::string name;
    bool is_label;
  };
  bench::FileFormat format_;
  std::vector<Column> columns_;
};

}  // namespace

std::string summary_csv(const Results& results) {
  const CaseColumns columns{results, summary_format};
  std::string csv = columns.heading(
      "outcomes,seconds,seconds_low,seconds_high,speedup,speedup_low,speedup_high,ideal_seconds,"
      "end_gap_seconds,end_gap_low,end_gap_high,last_stage,last_task_seconds,seconds_to_error,message,"
      "end_gap_tasks,end_gap_tasks_low,end_gap_tasks_high,most_idle_share,idle_seconds,unfired_faults,busy_"
      "launches");
  int number = 0;
  for (const Summary& summary : summarize(results)) {
    Cells cells{text_cell(summary.outcomes)};
    add_median(cells, summary.seconds);
    add_median(cells, summary.speedup);
    cells.push_back(number_cell(summary.ideal_seconds));
    add_median(cells, summary.end_gap);
    cells.push_back(text_cell(summary.last_stage));
    cells.push_back(summary.last_task ? number_cell(summary.last_task->value) : "");
    cells.push_back(summary.seconds_to_error ? number_cell(summary.seconds_to_error->value) : "");
    cells.push_back(text_cell(summary.message));
    add_median(cells, summary.end_gap_tasks);
    Cells idle;
    for (const IdleTime& time : summary.idle) idle.push_back(number_cell(time.seconds));
    Cells unfired;
    for (const auto& [fault, count] : summary.unfired_faults) unfired.push_back(fault);
    cells.insert(cells.end(), {number_cell(summary.most_idle()), list_cell(idle), list_cell(unfired),
                               std::to_string(summary.busy_samples)});
    csv += columns.row(++number, summary.subject(), cells);
  }
  return csv;
}

std::string samples_csv(const Results& results) {
  const CaseColumns columns{results, samples_format};
  std::string csv = columns.heading(
      "round,outcome,seconds,error,message,end_gap_seconds,last_stage,last_task_seconds,tasks,tasks_moved,"
      "tasks_retried,bytes_sent,unfired_faults,cpu_pressure");
  constexpr std::size_t columns_with_balance = 12;
  int number = 0;
  for (const CaseResults& found : results.cases) {
    ++number;
    for (const auto& [round, sample] : found.samples) {
      Cells cells{std::to_string(round), text_cell(name_of(sample.outcome)), number_cell(sample.seconds),
                  number_cell(sample.error), text_cell(sample.message)};
      if (const std::optional<Balance>& balance = sample.balance) {
        cells.insert(
            cells.end(),
            {number_cell(balance->end_gap), text_cell(balance->last_stage), number_cell(balance->last_task),
             std::to_string(balance->tasks), std::to_string(balance->tasks_moved),
             std::to_string(balance->tasks_retried), std::to_string(balance->bytes_sent)});
      }
      cells.resize(columns_with_balance);
      cells.insert(cells.end(), {list_cell(sample.unfired_faults), number_cell(sample.cpu_pressure)});
      csv += columns.row(number, found.subject, cells);
    }
  }
  return csv;
}

}  // namespace poolfft::experiment
