// Includes the file that ENTRIES names once for each precision. There C_NAME(name) is FFTW's C function,
// FORTRAN_NAME(name) its Fortran one, and REAL_FUNCTION(name) the real FFTW's.
#include <fftw3.h>

#include "fftw/real_fftw.hpp"

#define TEXT_OF_EXPANDED(name) #name
#define TEXT_OF(name) TEXT_OF_EXPANDED(name)
#define REAL_FUNCTION(name)                                                              \
  [] {                                                                                   \
    static const auto function =                                                         \
        reinterpret_cast<decltype(&C_NAME(name))>(real_function(TEXT_OF(C_NAME(name)))); \
    return function;                                                                     \
  }()

#define C_NAME(name) fftw_##name
#define FORTRAN_NAME(name) dfftw_##name
namespace poolfft::fftw::in_double {
#include ENTRIES
}  // namespace poolfft::fftw::in_double
#undef C_NAME
#undef FORTRAN_NAME

#define C_NAME(name) fftwf_##name
#define FORTRAN_NAME(name) sfftw_##name
namespace poolfft::fftw::in_single {
#include ENTRIES
}  // namespace poolfft::fftw::in_single
#undef C_NAME
#undef FORTRAN_NAME
#undef ENTRIES
