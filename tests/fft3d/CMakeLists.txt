add_library(poolfft_trials STATIC trial.cpp dice.cpp)
target_link_libraries(poolfft_trials PUBLIC poolfft::poolfft poolfft_test_support)

poolfft_add_gtest(api_test
  SOURCES allocation_test.cpp batch_test.cpp fork_test.cpp guest_test.cpp limits_test.cpp refusal_test.cpp
          report_test.cpp transform_test.cpp
  LIBRARIES poolfft_trials deps::fftw nlohmann_json::nlohmann_json
  LABELS sanitize starpu
  TIMEOUT 300)
poolfft_add_gtest(workers_test
  SOURCES host_starpu_test.cpp workers_test.cpp
  LIBRARIES poolfft_trials deps::starpu
  LABELS sanitize scheduler starpu
  TIMEOUT 300)
if(TARGET deps::fftw_threads)
  target_link_libraries(api_test PRIVATE deps::fftw_threads)
  set_property(SOURCE guest_test.cpp PROPERTY COMPILE_DEFINITIONS POOLFFT_TEST_FFTW_THREADS)
endif()

add_subdirectory(ranks)
