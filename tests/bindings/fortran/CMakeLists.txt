if(NOT TARGET poolfft::fortran)
  return()
endif()

add_executable(fortran_test fortran_test.f90)
target_link_libraries(fortran_test PRIVATE poolfft::fortran)
# gfortran takes the bounds of an array that an assignment allocates for uninitialised.
target_compile_options(fortran_test PRIVATE
                       $<$<Fortran_COMPILER_ID:GNU>:-fcheck=bounds -O0 -Wno-maybe-uninitialized>)
add_test(NAME fortran_interface COMMAND ${POOLFFT_MPIEXEC_COMMAND} 3 $<TARGET_FILE:fortran_test>)
set_tests_properties(fortran_interface PROPERTIES TIMEOUT 120 PROCESSORS 3)

add_executable(fortran_losing losing.f90)
target_link_libraries(fortran_losing PRIVATE poolfft::fortran)
target_compile_options(fortran_losing PRIVATE
                       $<$<Fortran_COMPILER_ID:GNU>:-fcheck=bounds -O0 -Wno-maybe-uninitialized>)
poolfft_add_loss_test(fortran_losses "right on 2 ranks" 4 $<TARGET_FILE:fortran_losing>)
