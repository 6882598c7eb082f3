# A host that wants nothing of MPI.
cmake_minimum_required(VERSION 3.20)
project(serial_consumer LANGUAGES CXX)
find_package(poolfft 0.1 REQUIRED)

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE -Wl,--no-as-needed poolfft::poolfft)
set_target_properties(consumer PROPERTIES POOLFFT_NO_MPI ON)
