# A module that only `poolfft simulate` loads, so that no other command pays for SimGrid and its libraries.
# Later versions of SimGrid have renamed its settings and changed how platforms are built.
pkg_check_modules(SimGrid QUIET IMPORTED_TARGET simgrid>=3.32 simgrid<3.34)
if(NOT SimGrid_FOUND)
  message(STATUS "Found no SimGrid 3.32 or 3.33: building without the simulator")
  return()
endif()

add_library(poolfft_simulator MODULE cluster.cpp simulation.cpp network.cpp platform.cpp gpu.cpp rank.cpp rank_gpu.cpp rank_tasks.cpp module.cpp)
target_link_libraries(poolfft_simulator PRIVATE poolfft_fft3d poolfft_machine PkgConfig::SimGrid)
# It has the library's inner layers to itself, and must not mix them with those of the shared library.
target_link_options(poolfft_simulator PRIVATE LINKER:-Bsymbolic-functions)
set_target_properties(poolfft_simulator PROPERTIES OUTPUT_NAME poolfft-simulator-${PROJECT_VERSION}
                      LIBRARY_OUTPUT_DIRECTORY ${POOLFFT_MODULE_FOLDER} INSTALL_RPATH $ORIGIN
                      INSTALL_RPATH_USE_LINK_PATH ON)
include(GNUInstallDirs)
install(TARGETS poolfft_simulator DESTINATION ${CMAKE_INSTALL_LIBDIR}/poolfft)
