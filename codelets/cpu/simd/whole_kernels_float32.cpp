namespace poolfft::codelets::simd {
using Real = float;
}

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "codelets/cpu/simd/whole_kernels_float32.cpp"
#include <hwy/foreach_target.h>

#include "codelets/cpu/simd/whole_kernels-inl.hpp"
