set(below poolfft_scheduler poolfft_codelets Threads::Threads ${CMAKE_DL_LIBS})
poolfft_part(platform binding.cpp control_group.cpp device_choice.cpp libraries.cpp liveness.cpp topology.cpp
             waiting.cpp)
target_link_libraries(${below} PRIVATE deps::hwloc)

poolfft_part(observation counters.cpp json_list.cpp statistics.cpp trace.cpp)
target_link_libraries(${below} PRIVATE fmt::fmt-header-only nlohmann_json::nlohmann_json)
target_compile_options(${below} PRIVATE $<$<CONFIG:Release>:-O1>)

poolfft_part(injection faults.cpp injector.cpp)
poolfft_part(memory mapping.cpp payload.cpp peer_mappings.cpp process_copy.cpp segment.cpp shared_file.cpp)

poolfft_part(transport communicator.cpp membership.cpp mpi_transport.cpp node.cpp)
# Only this module links MPI.
add_library(poolfft_mpi MODULE transport/mpi/blocking_call.cpp transport/mpi/mpi_network.cpp platform/waiting.cpp)
target_include_directories(poolfft_mpi PRIVATE $<TARGET_PROPERTY:${below},INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(poolfft_mpi PRIVATE deps::mpi Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(poolfft_mpi PROPERTIES OUTPUT_NAME poolfft-mpi-${PROJECT_VERSION}
                                             LIBRARY_OUTPUT_DIRECTORY ${POOLFFT_MODULE_FOLDER})
target_compile_definitions(${below} PRIVATE POOLFFT_MPI_MODULE="libpoolfft-mpi-${PROJECT_VERSION}.so")
add_dependencies(${below} poolfft_mpi)

poolfft_part(workers drivers.cpp helper_thread.cpp lease.cpp model_folder.cpp runners.cpp starpu_start.cpp
             worker_pool.cpp)
target_link_libraries(${below} PRIVATE deps::starpu)

poolfft_part(execution codelet_set.cpp compiled_graph.cpp execution.cpp execution_devices.cpp
             execution_messages.cpp execution_tasks.cpp executor.cpp operands.cpp policy_library.cpp request.cpp
             resources.cpp row_mover.cpp staging_queue.cpp started_tasks.cpp)
poolfft_part(recovery backup.cpp keepers.cpp loss_agreement.cpp)

poolfft_layer(context.cpp progress_loop.cpp)
target_link_libraries(poolfft_runtime PUBLIC ${below})
