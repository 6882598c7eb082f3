poolfft_add_gtest(
  cli_test
  SOURCES arguments_test.cpp chunks_test.cpp conversion_test.cpp npy_header_test.cpp
  LIBRARIES poolfft_commands
  LABELS sanitize)

if(NOT POOLFFT_PYTHON)
  return()
endif()

add_library(cli_test_faults MODULE faults.cpp)
target_link_libraries(cli_test_faults PRIVATE ${CMAKE_DL_LIBS})

include(Environment.cmake)
foreach(part transform files maps commands ranks losses)
  add_test(NAME cli_${part} COMMAND ${POOLFFT_PYTHON} -m unittest test_${part}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(cli_${part} PROPERTIES TIMEOUT 300 ENVIRONMENT "${environment}")
endforeach()
set_tests_properties(cli_ranks cli_losses PROPERTIES LABELS ranks)
poolfft_build_for_labels(poolfft_cli ranks)
poolfft_build_for_labels(cli_test_faults ranks)
