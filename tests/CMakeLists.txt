include(Testing)

# Compiling the tests takes longer than running them, so they are optimised less than the library.
if(NOT POOLFFT_SANITIZE)
  add_compile_options($<$<CONFIG:Release>:-Og>)
endif()

foreach(folder support tasks scheduler codelets devices runtime fft3d tuning bench experiment simulator cli hdf5
                bindings/c bindings/fortran python examples released install docs formats fuzz)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  endif()
endforeach()
