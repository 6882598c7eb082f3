target_sources(
  poolfft_codelets
  PRIVATE ../cuda/driver.cpp
          allocations.cpp
          device_context.cpp
          context_device.cpp
          direct_transform.cpp
          errors.cpp
          extension.cpp
          host_pieces.cpp
          line_passes.cpp
          modules.cpp
          mover.cpp
          pipeline.cpp
          registry.cpp
          workspace.cpp)
target_link_libraries(poolfft_codelets PRIVATE Threads::Threads ${CMAKE_DL_LIBS})

# Makes the module poolfft_<kind> from the given sources. It sees the headers of this layer, and links none of it.
function(poolfft_device_module kind)
  add_library(poolfft_${kind} MODULE ${ARGN})
  target_include_directories(poolfft_${kind} PRIVATE $<TARGET_PROPERTY:poolfft_codelets,INTERFACE_INCLUDE_DIRECTORIES>)
  set_target_properties(poolfft_${kind} PROPERTIES OUTPUT_NAME poolfft-${kind}-${PROJECT_VERSION}
                                                   LIBRARY_OUTPUT_DIRECTORY ${POOLFFT_MODULE_FOLDER})
  add_dependencies(poolfft_codelets poolfft_${kind})
endfunction()

set(module_names "")
foreach(kind cuda opencl)
  set(name "")
  if(TARGET deps::${kind})
    add_subdirectory(../${kind} ${kind})
    set(name libpoolfft-${kind}-${PROJECT_VERSION}.so)
  endif()
  string(TOUPPER POOLFFT_${kind}_MODULE macro)
  list(APPEND module_names ${macro}="${name}")
endforeach()
set_source_files_properties(modules.cpp TARGET_DIRECTORY poolfft_codelets
                            PROPERTIES COMPILE_DEFINITIONS "${module_names}")
