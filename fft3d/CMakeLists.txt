set(below poolfft_runtime deps::mpi_headers)
poolfft_part(settings settings.cpp)
poolfft_part(planning blueprint.cpp choice.cpp operands.cpp packed_spectrum.cpp planner.cpp specification.cpp)
set_source_files_properties(planning/choice.cpp PROPERTIES COMPILE_OPTIONS -O0)
poolfft_part(graph batches.cpp function_record.cpp graph_state.cpp multiplication.cpp operation_record.cpp)
poolfft_part(plan plan_state.cpp)
poolfft_part(recovery balance.cpp recovery.cpp restoring.cpp safe_point.cpp succession.cpp)
poolfft_part(tuning trial_runner.cpp tuner.cpp tuning.cpp wisdom.cpp wisdom_file.cpp wisdom_key.cpp)
# These decide and keep records, and take no time beside the transforms that they run.
target_compile_options(${below} PRIVATE -O0)

add_library(poolfft_fft3d OBJECT description.cpp graph.cpp mpi_runtime.cpp plan.cpp runtime.cpp state.cpp)
poolfft_expose_folder(poolfft_fft3d)
target_link_libraries(poolfft_fft3d PUBLIC ${below})
set_source_files_properties(runtime.cpp PROPERTIES COMPILE_DEFINITIONS POOLFFT_VERSION="${PROJECT_VERSION}")

# What programs link. It shows them the public headers and nothing of the layers under it. They get MPI too, unless
# they have the property POOLFFT_NO_MPI.
add_library(poolfft SHARED)
add_library(poolfft::poolfft ALIAS poolfft)
set(without_mpi $<BOOL:$<TARGET_PROPERTY:POOLFFT_NO_MPI>>)
target_link_libraries(poolfft PRIVATE poolfft_fft3d INTERFACE $<$<NOT:${without_mpi}>:MPI::MPI_CXX>)
target_compile_definitions(poolfft INTERFACE $<${without_mpi}:POOLFFT_NO_MPI>)
target_compile_features(poolfft PUBLIC cxx_std_17)
foreach(folder tasks scheduler runtime fft3d)
  target_include_directories(poolfft PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/${folder}/include>)
endforeach()
