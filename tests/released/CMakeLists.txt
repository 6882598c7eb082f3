# Compiling it is the test.
add_library(released_cpp_names OBJECT names.cpp)
target_link_libraries(released_cpp_names PRIVATE poolfft::poolfft deps::starpu)
target_compile_options(released_cpp_names PRIVATE -O0)

# The interpreter loads the library, and would have to be built with the sanitizers too.
if(POOLFFT_PYTHON AND NOT POOLFFT_SANITIZE)
  add_test(NAME released_names COMMAND ${POOLFFT_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/names.py
                                       $<TARGET_FILE:poolfft_cli> $<TARGET_FILE:poolfft>)
  set_tests_properties(released_names PROPERTIES TIMEOUT 120)
endif()
