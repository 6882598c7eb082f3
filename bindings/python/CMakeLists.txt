# The Python package is built by pip, which brings nanobind. See pyproject.toml.
if(NOT SKBUILD)
  return()
endif()

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(poolfft_python NOMINSIZE NB_SUPPRESS_WARNINGS native/module.cpp)
target_include_directories(poolfft_python PRIVATE ../common)
target_link_libraries(poolfft_python PRIVATE poolfft::poolfft)
# Its warnings are not ours, and optimising it further would only lengthen the build.
target_compile_options(nanobind-static PRIVATE -w -O1)
# It only passes a communicator on, so it needs MPI's types and none of its libraries.
target_link_options(poolfft_python PRIVATE LINKER:--as-needed)
set_target_properties(poolfft_python PROPERTIES OUTPUT_NAME _core INSTALL_RPATH $ORIGIN/lib)

# The libraries lie as in an installed prefix, so their search paths hold here too. A wheel cannot hold links,
# so each is there once, under the name that the loader asks for.
set(library_folder poolfft/lib)
install(TARGETS poolfft_python LIBRARY DESTINATION poolfft COMPONENT python)
install(TARGETS poolfft LIBRARY DESTINATION ${library_folder} COMPONENT python NAMELINK_SKIP)
install(CODE "set(folder \"\${CMAKE_INSTALL_PREFIX}/${library_folder}\")
              file(RENAME \"\${folder}/$<TARGET_FILE_NAME:poolfft>\" \"\${folder}/$<TARGET_SONAME_FILE_NAME:poolfft>\")"
        COMPONENT python)

set(POOLFFT_WHEEL_LICENSES "" CACHE PATH "From scripts/build-wheel: makes the wheel portable, with these licences")
if(POOLFFT_WHEEL_LICENSES)
  include(Portable.cmake)
  return()
endif()

foreach(module poolfft_mpi poolfft_cuda poolfft_opencl)
  if(TARGET ${module})
    install(TARGETS ${module} LIBRARY DESTINATION ${library_folder}/poolfft COMPONENT python)
  endif()
endforeach()

foreach(prefix IN ITEMS ${POOLFFT_BUILT_PREFIX} ${POOLFFT_STARPU_PREFIX})
  file(GLOB built_libraries ${prefix}/lib/libstarpu-*.so.* ${prefix}/lib/libhwloc.so.*)
  list(FILTER built_libraries INCLUDE REGEX "\\.so\\.[0-9]+$")
  foreach(link IN LISTS built_libraries)
    get_filename_component(name ${link} NAME)
    file(REAL_PATH ${link} library)
    install(FILES ${library} DESTINATION ${library_folder}/poolfft RENAME ${name} COMPONENT python)
  endforeach()
  install(DIRECTORY ${prefix}/share/licenses DESTINATION poolfft COMPONENT python OPTIONAL)
endforeach()
