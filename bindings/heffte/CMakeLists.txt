# heFFTe's interface. Its headers and package go to folders of their own, where no search finds them by accident.
if(NOT POOLFFT_BUILD_PROGRAM)
  return()
endif()
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

add_library(poolfft_heffte SHARED c_functions.cpp transform.cpp)
target_include_directories(poolfft_heffte PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> PRIVATE ../common)
target_link_libraries(poolfft_heffte PRIVATE poolfft::poolfft)
target_compile_options(poolfft_heffte PRIVATE $<$<CONFIG:Release>:-O1>)
set_target_properties(poolfft_heffte PROPERTIES
  EXPORT_NAME heffte
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  INSTALL_RPATH $ORIGIN
  INSTALL_RPATH_USE_LINK_PATH ON
  UNITY_BUILD ON)

set(header_folder ${CMAKE_INSTALL_INCLUDEDIR}/poolfft/heffte)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/poolfft/heffte)
install(TARGETS poolfft_heffte EXPORT poolfft-targets INCLUDES DESTINATION ${header_folder})
install(DIRECTORY include/ DESTINATION ${header_folder})

set(has_cuda FALSE)
if(TARGET poolfft_cuda)
  set(has_cuda TRUE)
endif()
configure_file(HeffteConfig.cmake.in HeffteConfig.cmake @ONLY)
write_basic_package_version_file(HeffteConfigVersion.cmake VERSION 2.4.1 COMPATIBILITY SameMajorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/HeffteConfig.cmake ${CMAKE_CURRENT_BINARY_DIR}/HeffteConfigVersion.cmake
        DESTINATION ${package_folder})
