if(POOLFFT_PYTHON)
  add_test(NAME layers_have_no_cycle COMMAND ${POOLFFT_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/test_cycles.py)
endif()
