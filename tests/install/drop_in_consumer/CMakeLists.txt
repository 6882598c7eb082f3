# Hosts that were written for FFTW and for heFFTe.
cmake_minimum_required(VERSION 3.20)
project(drop_in_consumer LANGUAGES C CXX)

find_package(poolfft REQUIRED)
add_executable(fftw_host fftw_host.c)
target_include_directories(fftw_host PRIVATE ${FFTW_INCLUDE_DIR})
target_link_libraries(fftw_host PRIVATE poolfft::fftw ${FFTW_LIBRARY})

find_package(Heffte 2.3 REQUIRED COMPONENTS FFTW)
add_executable(heffte_host heffte_host.cpp)
set_target_properties(heffte_host PROPERTIES CXX_STANDARD 11)
target_link_libraries(heffte_host PRIVATE Heffte::Heffte)
