# scripts/fuzz links and runs these. Here they are only compiled, so that they keep up with the code and are linted.
add_library(fuzz_harnesses OBJECT inject.cpp npy.cpp)
target_link_libraries(fuzz_harnesses PRIVATE poolfft_commands poolfft_runtime)
