# The files in version-N/ are frozen: users hold files like them. See docs/formats.md.
poolfft_add_gtest(formats_test SOURCES machine_test.cpp trace_test.cpp wisdom_test.cpp
                  LIBRARIES poolfft_experiment poolfft_machine)
target_compile_definitions(formats_test PRIVATE POOLFFT_SAMPLES="${CMAKE_CURRENT_SOURCE_DIR}")
target_compile_options(formats_test PRIVATE -O0)

if(POOLFFT_PYTHON)
  include(../cli/Environment.cmake)
  add_test(NAME formats_program COMMAND ${POOLFFT_PYTHON} -m unittest test_program
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(formats_program PROPERTIES TIMEOUT 300 ENVIRONMENT "${environment}")
endif()
