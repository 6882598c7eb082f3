poolfft_add_gtest(platform_test SOURCES control_group_test.cpp LIBRARIES poolfft_runtime_platform LABELS sanitize)

# These are hosts whose surroundings are set before poolfft loads.
if(POOLFFT_SANITIZE)
  return()
endif()
add_executable(large_machine large_machine.cpp)
target_link_libraries(large_machine PRIVATE poolfft::poolfft)
add_test(NAME platform_large_machine COMMAND large_machine)
set_tests_properties(platform_large_machine PROPERTIES TIMEOUT 60 ENVIRONMENT "HWLOC_SYNTHETIC=core:1200 pu:1")

if(POOLFFT_PYTHON)
  add_test(NAME platform_hidden_openmp
           COMMAND ${POOLFFT_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/hidden_openmp.py $<TARGET_FILE:poolfft>)
  set_tests_properties(platform_hidden_openmp PROPERTIES TIMEOUT 60 SKIP_RETURN_CODE 77)
endif()
