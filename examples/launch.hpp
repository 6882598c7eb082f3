// What the examples share: a runtime with or without mpirun, and an exit status.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <exception>

#include <poolfft/poolfft.hpp>

/// Calls `example(runtime)`, which says whether its results were right.
template <class Example>
int launch(const Example& example) {
  const bool has_launcher = std::getenv("OMPI_COMM_WORLD_SIZE") != nullptr ||
                            std::getenv("PMI_RANK") != nullptr || std::getenv("PMIX_RANK") != nullptr;
  if (has_launcher) MPI_Init(nullptr, nullptr);
  bool is_right = false;
  try {
    is_right = example(has_launcher ? poolfft::Runtime{MPI_COMM_WORLD} : poolfft::Runtime{});
    if (!is_right) std::fprintf(stderr, "the result is wrong\n");
  } catch (const std::exception& error) {
    // All ranks throw poolfft's errors together, so none is left waiting.
    std::fprintf(stderr, "%s\n", error.what());
  }
  std::fflush(stdout);
  if (has_launcher) MPI_Finalize();
  return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
