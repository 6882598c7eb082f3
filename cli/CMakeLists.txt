add_subdirectory(../bench/experiment ${PROJECT_BINARY_DIR}/bench/experiment)

add_library(poolfft_files STATIC
  files/array_reader.cpp
  files/array_writer.cpp
  files/chunks.cpp
  files/conversion.cpp
  files/dtype.cpp
  files/file.cpp
  files/hyperslab.cpp
  files/known_formats.cpp
  files/mrc_header.cpp
  files/npy_header.cpp
  files/output_file.cpp
  files/temporary_name.cpp
  progress.cpp
  text.cpp)
poolfft_expose_folder(poolfft_files)
target_link_libraries(poolfft_files PUBLIC poolfft_bench)
add_subdirectory(files/hdf5)

# All but main(), so that tests can link it.
add_library(
  poolfft_commands STATIC
  arguments.cpp
  axis_map.cpp
  child_process.cpp
  commands/bench.cpp
  commands/demo.cpp
  commands/experiment.cpp
  commands/info.cpp
  commands/model.cpp
  commands/model_output.cpp
  commands/plan.cpp
  commands/run.cpp
  commands/simulate.cpp
  commands/transform.cpp
  commands/trial.cpp
  commands/tune.cpp
  job_ending.cpp
  json.cpp
  launcher.cpp
  liveness_monitor.cpp
  values.cpp)
target_link_libraries(poolfft_commands PUBLIC poolfft_files poolfft_experiment poolfft_model poolfft_scheduler
                      PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
target_include_directories(poolfft_commands PRIVATE $<TARGET_PROPERTY:poolfft_fftw_entries,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_definitions(poolfft_commands PRIVATE POOLFFT_FFTW_LIBRARY="$<TARGET_SONAME_FILE_NAME:poolfft_fftw_mpi>")
# These run once. Optimising them would take far longer than it ever saves, so loops over data belong in poolfft_files.
target_compile_options(poolfft_commands PRIVATE -O0)

add_executable(poolfft_cli main.cpp)
target_link_libraries(poolfft_cli PRIVATE poolfft_commands)
set_target_properties(poolfft_cli PROPERTIES OUTPUT_NAME poolfft RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# scripts/run builds only the program, and its folder can be installed too.
add_dependencies(poolfft_cli poolfft_fftw_mpi poolfft_heffte)
if(TARGET poolfft_simulator)
  add_dependencies(poolfft_cli poolfft_simulator)
endif()
