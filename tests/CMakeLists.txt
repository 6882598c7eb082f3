include(Testing)

# Compiling the tests takes longer than running them, so they are optimised less than the library.
if(NOT POOLFFT_SANITIZE)
  add_compile_options($<$<CONFIG:Release>:-Og>)
  set(CMAKE_UNITY_BUILD OFF)
else()
  # In a unit of several sources, locals may shadow the private names of another.
  add_compile_options(-Wno-shadow)
endif()

foreach(folder support layers tasks scheduler codelets platform recovery cuda_emulator devices fft3d tuning bench experiment
                simulator cli hdf5 bindings/c bindings/fftw bindings/fortran bindings/heffte python released install docs
                formats fuzz)
  add_subdirectory(${folder})
endforeach()
