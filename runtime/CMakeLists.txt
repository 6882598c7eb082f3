poolfft_layer(
  recovery/backup.cpp
  platform/binding.cpp
  execution/codelet_set.cpp
  transport/communicator.cpp
  workers/runners.cpp workers/lease.cpp workers/model_folder.cpp platform/libraries.cpp platform/control_group.cpp execution/resources.cpp
  platform/device_choice.cpp
  progress_loop.cpp
  context.cpp
  execution/executor.cpp
  injection/faults.cpp
  injection/injector.cpp
  observation/json_list.cpp
  transport/mpi_transport.cpp
  memory/mapping.cpp
  transport/node.cpp
  execution/operands.cpp
  recovery/loss_agreement.cpp
  memory/payload.cpp
  execution/policy_library.cpp
  memory/process_copy.cpp
  execution/compiled_graph.cpp
  execution/request.cpp
  execution/row_mover.cpp
  execution/execution.cpp
  execution/execution_tasks.cpp
  
  workers/starpu_start.cpp
  observation/statistics.cpp
  observation/counters.cpp
  platform/topology.cpp
  observation/trace.cpp
  platform/waiting.cpp
  workers/worker_pool.cpp)
target_link_libraries(poolfft_runtime PUBLIC poolfft_scheduler poolfft_codelets deps::mpi
                      PRIVATE deps::starpu deps::hwloc Threads::Threads ${CMAKE_DL_LIBS})
