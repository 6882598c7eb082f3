poolfft_device_module(opencl backend.cpp  memory.cpp move_program.cpp platform.cpp vkfft.cpp)
target_link_libraries(poolfft_opencl PRIVATE deps::opencl ${CMAKE_DL_LIBS})
# VkFFT's host code only writes kernels, and is slow to optimise or to instrument.
set_source_files_properties(vkfft.cpp PROPERTIES COMPILE_OPTIONS "-O0;-fno-sanitize=all")

# The move kernel is compiled on the device's own machine, so its text goes into the module as a string.
set(kernel ${CMAKE_CURRENT_SOURCE_DIR}/../device/move_kernel.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${kernel})
file(READ ${kernel} kernel_text)
file(CONFIGURE OUTPUT move_kernel.inc CONTENT "R\"kernel(@kernel_text@)kernel\"\n" @ONLY)
target_include_directories(poolfft_opencl PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
