add_library(poolfft_fft3d OBJECT planning/blueprint.cpp description.cpp graph.cpp graph/graph_state.cpp planning/operands.cpp
            graph/operation_record.cpp plan.cpp plan/plan_state.cpp planning/planner.cpp recovery/recovery.cpp runtime.cpp settings/settings.cpp
            planning/specification.cpp)
# These decide and keep records, and take no time beside the transforms that they run.
set(tuner_sources planning/choice.cpp tuning/trial_runner.cpp tuning/tuner.cpp tuning/tuning.cpp tuning/wisdom.cpp tuning/wisdom_file.cpp tuning/wisdom_key.cpp)
target_sources(poolfft_fft3d PRIVATE ${tuner_sources})
set_source_files_properties(${tuner_sources} PROPERTIES COMPILE_OPTIONS -O0)
poolfft_expose_folder(poolfft_fft3d)
target_link_libraries(poolfft_fft3d PUBLIC poolfft_runtime)
set_source_files_properties(runtime.cpp PROPERTIES COMPILE_DEFINITIONS POOLFFT_VERSION="${PROJECT_VERSION}")

# What programs link. It shows them the public headers and MPI, and nothing of the layers under it.
add_library(poolfft SHARED)
add_library(poolfft::poolfft ALIAS poolfft)
target_link_libraries(poolfft PRIVATE poolfft_fft3d PUBLIC MPI::MPI_CXX)
target_compile_features(poolfft PUBLIC cxx_std_17)
foreach(folder tasks scheduler runtime fft3d)
  target_include_directories(poolfft PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/${folder}/include>)
endforeach()
