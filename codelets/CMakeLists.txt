poolfft_layer(
  cpu/codelet.cpp
  cpu/composite/grids.cpp
  cpu/composite/nyquist_lines.cpp
  cpu/composite/packed.cpp
  cpu/composite/twiddled.cpp
  cpu/copy.cpp
  cpu/fftw_lines.cpp
  cpu/fftw_plan.cpp
  cpu/product.cpp
  cpu/rounding.cpp
  cpu/long_trigonometric_lines.cpp
  cpu/simd/across_lines.cpp
  cpu/simd/along_lines.cpp
  cpu/simd/gapped_rows.cpp
  cpu/simd/kernels.cpp
  cpu/simd/kernels_float32.cpp
  cpu/simd/kernels_float64.cpp
  cpu/simd/large_planes.cpp
  cpu/simd/lines.cpp
  cpu/simd/pass_sequence.cpp
  cpu/simd/rader.cpp
  cpu/simd/radices.cpp
  cpu/simd/real_across_lines.cpp
  cpu/simd/real_lines.cpp
  cpu/simd/tiles.cpp
  cpu/simd/trigonometric_lines.cpp
  cpu/simd/trigonometric_terms.cpp
  cpu/simd/whole_kernels_float32.cpp
  cpu/simd/whole_kernels_float64.cpp
  cpu/simd/whole_lines.cpp)
target_link_libraries(poolfft_codelets PUBLIC poolfft_tasks PRIVATE deps::fftw deps::highway)
target_compile_definitions(poolfft_codelets PRIVATE
  "HWY_DISABLED_TARGETS=~(HWY_AVX3|HWY_AVX2|HWY_NEON|HWY_EMU128|HWY_SCALAR)")
# Kernels that must give the same bits would differ if the compiler chose what to fuse.
target_compile_options(poolfft_codelets PRIVATE -ffp-contract=off)
# The kernels are unrolled by hand. A higher level only clones their loops.
set(kernel_options -O2)
if(POOLFFT_SANITIZE)
  # Checks on locals and pointers keep every vector out of the registers, and a file then takes over seven
  # minutes to compile. The address sanitizer still sees each load and store.
  set(kernel_options -O1 -g0 -fno-sanitize-address-use-after-scope
                     -fno-sanitize=null,alignment,pointer-overflow,object-size,vptr -DPOOLFFT_FEW_WHOLE_LENGTHS)
endif()
set_source_files_properties(cpu/simd/kernels_float32.cpp cpu/simd/kernels_float64.cpp
  cpu/simd/whole_kernels_float32.cpp cpu/simd/whole_kernels_float64.cpp
  PROPERTIES COMPILE_OPTIONS "${kernel_options}")

if(NOT POOLFFT_CPU_CODELETS_ONLY)
  add_subdirectory(device)
endif()
