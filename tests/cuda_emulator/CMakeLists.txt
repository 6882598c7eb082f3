# Stand-ins for NVIDIA's driver, runtime and cuFFT, with their sonames and symbol versions. They are never installed.
if(NOT TARGET deps::cuda OR CUDAToolkit_VERSION VERSION_LESS 12)
  return()
endif()

function(poolfft_emulated_library name soversion)
  add_library(poolfft_emulated_${name} SHARED ${ARGN})
  target_include_directories(poolfft_emulated_${name} SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  # Streams may still be running when a program unloads the library.
  target_link_options(poolfft_emulated_${name} PRIVATE -Wl,-z,nodelete,--no-undefined,--exclude-libs,ALL)
  set_target_properties(
    poolfft_emulated_${name} PROPERTIES OUTPUT_NAME ${name} SOVERSION ${soversion} CXX_VISIBILITY_PRESET default
                                        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/lib)
  if(name STREQUAL cuda)
    target_link_libraries(poolfft_emulated_cuda PUBLIC Threads::Threads ${CMAKE_DL_LIBS})
    return()
  endif()
  set(exports ${CMAKE_CURRENT_BINARY_DIR}/${name}.map)
  file(CONFIGURE OUTPUT ${exports} CONTENT "lib${name}.so.${soversion} { global: cu*; __cuda*; local: *; };\n")
  target_link_options(poolfft_emulated_${name} PRIVATE -Wl,--version-script=${exports})
  target_link_libraries(poolfft_emulated_${name} PRIVATE poolfft_emulated_cuda)
endfunction()

find_file(POOLFFT_CUFFT_HEADER cufft.h HINTS ${CUDAToolkit_INCLUDE_DIRS} REQUIRED)
file(STRINGS ${POOLFFT_CUFFT_HEADER} cufft_major REGEX "define CUFFT_VER_MAJOR")
string(REGEX MATCH "[0-9]+" cufft_major "${cufft_major}")

poolfft_emulated_library(cuda 1 driver.cpp machine.cpp memory.cpp streams.cpp)
poolfft_emulated_library(cudart ${CUDAToolkit_VERSION_MAJOR} runtime_devices.cpp runtime_kernels.cpp
                         runtime_memory.cpp runtime_streams.cpp)
target_include_directories(poolfft_emulated_cudart
                           PRIVATE $<TARGET_PROPERTY:poolfft_codelets,INTERFACE_INCLUDE_DIRECTORIES>)
# Its kernels run once for each element.
target_compile_options(poolfft_emulated_cudart PRIVATE -O2)
poolfft_emulated_library(cufft ${cufft_major} cufft.cpp transform.cpp)
target_link_libraries(poolfft_emulated_cufft PRIVATE deps::fftw)
set_target_properties(poolfft_emulated_cufft PROPERTIES POOLFFT_HAS_OWN_FFTW ${POOLFFT_PRIVATE_FFTW})

add_custom_target(poolfft_cuda_emulator DEPENDS poolfft_emulated_cudart poolfft_emulated_cufft)
poolfft_build_for_labels(poolfft_cuda_emulator devices)

# Lists that start a command on the emulator: always and with four GPUs, or with one where the machine has no real one.
set(emulate ${PROJECT_SOURCE_DIR}/scripts/emulate-cuda --build-folder ${PROJECT_BINARY_DIR})
set(POOLFFT_ON_EMULATOR ${emulate} --devices 4 PARENT_SCOPE)
set(POOLFFT_ON_CUDA ${emulate} --unless-gpu PARENT_SCOPE)

add_executable(cuda_emulator_test emulator_test.cpp)
target_link_libraries(cuda_emulator_test PRIVATE deps::cuda GTest::gtest_main ${CMAKE_DL_LIBS})
add_dependencies(cuda_emulator_test poolfft_cuda_emulator)
add_test(NAME cuda_emulator_test COMMAND ${emulate} --devices 2 $<TARGET_FILE:cuda_emulator_test> --gtest_brief=1)
set_tests_properties(cuda_emulator_test PROPERTIES TIMEOUT 120 LABELS devices)
poolfft_build_for_labels(cuda_emulator_test devices)
