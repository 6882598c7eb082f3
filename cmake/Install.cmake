# The program, the shared library, its headers and its packages. The prefix may be moved afterwards.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/poolfft)
# Libraries that we built stay out of the way of a host's own copies.
set(private_folder ${CMAKE_INSTALL_LIBDIR}/poolfft)
file(RELATIVE_PATH program_to_library ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})

# A cluster's MPI, FFTW, hwloc and StarPU are then found again without their modules.
set(foreign_folders "")
foreach(library IN LISTS MPI_CXX_LIBRARIES FFTW_fftw3_LIBRARY hwloc_LINK_LIBRARIES StarPU_LINK_LIBRARIES
                         Highway_LINK_LIBRARIES HDF5_LINK_LIBRARIES)
  get_filename_component(folder ${library} DIRECTORY)
  list(APPEND foreign_folders ${folder})
endforeach()
foreach(package IN ITEMS ${fmt_DIR} ${tomlplusplus_DIR} ${Heffte_DIR})
  if(package)
    get_filename_component(folder ${package}/../.. ABSOLUTE)
    list(APPEND foreign_folders ${folder})
  endif()
endforeach()
list(REMOVE_DUPLICATES foreign_folders)
list(REMOVE_ITEM foreign_folders ${CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES})

foreach(prefix IN ITEMS ${POOLFFT_BUILT_PREFIX} ${POOLFFT_STARPU_PREFIX})
  list(REMOVE_ITEM foreign_folders ${prefix}/lib)
  file(GLOB built_libraries ${prefix}/lib/libstarpu-*.so.* ${prefix}/lib/libhwloc.so.*)
  install(FILES ${built_libraries} DESTINATION ${private_folder})
  install(DIRECTORY ${prefix}/share/licenses/ DESTINATION ${CMAKE_INSTALL_DOCDIR} OPTIONAL)
endforeach()

set_property(TARGET poolfft PROPERTY INSTALL_RPATH $ORIGIN/poolfft ${foreign_folders})
if(POOLFFT_BUILD_PROGRAM)
  set_property(TARGET poolfft_cli PROPERTY INSTALL_RPATH $ORIGIN/${program_to_library}
               $ORIGIN/${program_to_library}/poolfft ${foreign_folders})
  install(TARGETS poolfft_cli)
endif()

foreach(module poolfft_mpi poolfft_cuda poolfft_opencl)
  if(TARGET ${module})
    # MPI or the toolkit is found again too.
    set_property(TARGET ${module} PROPERTY INSTALL_RPATH_USE_LINK_PATH ON)
    install(TARGETS ${module} DESTINATION ${private_folder})
  endif()
endforeach()

install(TARGETS poolfft EXPORT poolfft-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY tasks/include/ scheduler/include/ runtime/include/ fft3d/include/ bindings/c/include/ TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)

install(EXPORT poolfft-targets NAMESPACE poolfft:: DESTINATION ${package_folder})
configure_package_config_file(cmake/poolfft-config.cmake.in poolfft-config.cmake
                              INSTALL_DESTINATION ${package_folder})
write_basic_package_version_file(poolfft-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/poolfft-config.cmake ${PROJECT_BINARY_DIR}/poolfft-config-version.cmake
        DESTINATION ${package_folder})

set(pkg_config_folder ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
file(RELATIVE_PATH package_to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
string(REGEX REPLACE "/$" "" package_to_prefix ${package_to_prefix})
file(RELATIVE_PATH library_folder ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH include_folder ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/poolfft.pc.in poolfft.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/poolfft.pc DESTINATION ${pkg_config_folder})

foreach(fftw_part fftw fftw_mpi)
  if(TARGET poolfft_${fftw_part})
    # FFTW is found there if the linker has dropped the host's.
    set_property(TARGET poolfft_${fftw_part} PROPERTY INSTALL_RPATH $ORIGIN ${foreign_folders})
    install(TARGETS poolfft_${fftw_part} EXPORT poolfft-targets)
    string(REPLACE _ - fftw_package ${fftw_part})
    configure_file(cmake/poolfft-fftw.pc.in poolfft-${fftw_package}.pc @ONLY)
    install(FILES ${PROJECT_BINARY_DIR}/poolfft-${fftw_package}.pc DESTINATION ${pkg_config_folder})
  endif()
endforeach()

if(TARGET poolfft_fortran)
  if(POOLFFT_BUILD_PROGRAM)
    # scripts/run builds only the program, and its folder can be installed too.
    add_dependencies(poolfft_cli poolfft_fortran)
  endif()
  set(module_folder ${CMAKE_INSTALL_INCLUDEDIR}/poolfft/fortran)
  install(TARGETS poolfft_fortran EXPORT poolfft-fortran-targets INCLUDES DESTINATION ${module_folder})
  install(DIRECTORY $<TARGET_PROPERTY:poolfft_fortran,Fortran_MODULE_DIRECTORY>/ DESTINATION ${module_folder})
  install(EXPORT poolfft-fortran-targets NAMESPACE poolfft:: DESTINATION ${package_folder})
  configure_file(cmake/poolfft-fortran.pc.in poolfft-fortran.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/poolfft-fortran.pc DESTINATION ${pkg_config_folder})
endif()
