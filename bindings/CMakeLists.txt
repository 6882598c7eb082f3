add_subdirectory(c)
add_subdirectory(fortran)
add_subdirectory(python)
