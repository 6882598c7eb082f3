# scripts/fuzz links and runs these. Here they are only compiled, so that they keep up with the code and are linted.
foreach(parser inject npy)
  add_library(fuzz_${parser} OBJECT ${parser}.cpp)
  target_link_libraries(fuzz_${parser} PRIVATE poolfft_commands poolfft_runtime)
endforeach()
