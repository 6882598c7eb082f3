# The CPU codelets and their tests alone, so that a cross build needs neither MPI nor StarPU. See scripts/test --arm.
cmake_minimum_required(VERSION 3.20)
project(poolfft_codelets_on_aarch64 LANGUAGES CXX)

get_filename_component(root ${PROJECT_SOURCE_DIR}/../../.. ABSOLUTE)
include(${root}/cmake/Compiler.cmake)
include(${root}/cmake/Layers.cmake)
add_compile_options(-Wno-psabi)

foreach(name hwy fftw3 fftw3f gtest gtest_main)
  find_library(${name}_library ${name} REQUIRED)
endforeach()
find_path(headers hwy/highway.h REQUIRED)
include_directories(SYSTEM ${headers})
add_library(deps::highway INTERFACE IMPORTED)
target_link_libraries(deps::highway INTERFACE ${hwy_library})
add_library(deps::fftw INTERFACE IMPORTED)
target_link_libraries(deps::fftw INTERFACE ${fftw3_library} ${fftw3f_library})

# The codelets need little of tasks/.
add_library(poolfft_tasks STATIC ${root}/tasks/rounding.cpp)
target_compile_options(poolfft_tasks PRIVATE -ffunction-sections)
target_link_options(poolfft_tasks INTERFACE LINKER:--gc-sections)
target_include_directories(poolfft_tasks PUBLIC ${root} ${root}/tasks/include)
set(POOLFFT_CPU_CODELETS_ONLY ON)
add_subdirectory(${root}/codelets codelets)

add_executable(codelets_test ../accuracy_test.cpp ../harness.cpp ../shortened_test.cpp ../trigonometric_test.cpp
                             ../views_test.cpp ${root}/tests/support/oracle.cpp)
target_include_directories(codelets_test PRIVATE ${root}/tests)
target_compile_definitions(codelets_test PRIVATE POOLFFT_EMULATED)
target_link_libraries(codelets_test PRIVATE poolfft_codelets ${gtest_main_library} ${gtest_library})

enable_testing()
# Emulation is slow, so the tests run side by side.
include(GoogleTest)
gtest_discover_tests(codelets_test DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 900)
