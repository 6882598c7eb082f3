add_library(
  poolfft_experiment STATIC
  balance.cpp
  cpu_pressure.cpp
  design.cpp
  design_file.cpp
  journal.cpp
  launch.cpp
  process.cpp
  records.cpp
  report/csv.cpp
  report/findings.cpp
  report/html.cpp
  report/report.cpp
  report/slowdown_chart.cpp
  report/summary.cpp
  report/svg.cpp
  report/timeline_chart.cpp
  statistics_file.cpp
  sweep.cpp
  text_file.cpp
  trace_file.cpp
  trial.cpp)
target_link_libraries(poolfft_experiment PUBLIC poolfft_bench
                      PRIVATE nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus)
# Nothing here is timed, and optimising it would take longer than it ever saves. Only traces can be long.
target_compile_options(poolfft_experiment PRIVATE -O0)
set_source_files_properties(trace_file.cpp PROPERTIES COMPILE_OPTIONS -O1)
