poolfft_add_gtest(
  bench_test
  SOURCES median_test.cpp sampler_test.cpp thread_pool_test.cpp workloads_test.cpp
  LIBRARIES poolfft_bench
  LABELS sanitize)

# The command fails if any contender's result is wrong. Three ranks cut this grid unevenly.
foreach(workload convolution taylor-green batch)
  add_test(NAME bench_${workload}_on_3 COMMAND ${POOLFFT_MPIEXEC_COMMAND} 3 $<TARGET_FILE:poolfft_cli> bench
                                               --workload ${workload} --shape 10x7x8 --rounds 1)
  set_tests_properties(bench_${workload}_on_3 PROPERTIES TIMEOUT 120)
endforeach()

function(add_refusal_test name message)
  add_test(NAME bench_refuses_${name} COMMAND poolfft_cli bench --shape 8x8x8 ${ARGN})
  set_tests_properties(bench_refuses_${name} PROPERTIES TIMEOUT 120 PASS_REGULAR_EXPRESSION "${message}")
endfunction()
add_refusal_test(single_convolution "does not go with --precision" --workload convolution --precision single)
add_refusal_test(batch_in_place "does not go with --in-place" --workload batch --in-place)
add_refusal_test(flat_vortex "under 4 points" --workload taylor-green --shape 8x3x8)
add_refusal_test(unknown_kind "one or three of" --kinds dct2,dct2)
add_refusal_test(mixed_kinds "does not go with cosines" --kinds periodic,dct2,dct2)
add_refusal_test(vast_layout "too large to address" --strides 2147483647,8,1 --fields 2147483647)
add_refusal_test(real_strides "does not go with --strides" --real --strides 64,8,1)
