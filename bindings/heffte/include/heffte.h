// heFFTe's interface, for C++11 and for C, computed by poolfft.
#pragma once

#define Heffte_VERSION_MAJOR 2
#define Heffte_VERSION_MINOR 4
#define Heffte_VERSION_PATCH 1
#define Heffte_ENABLE_FFTW

#ifdef __cplusplus
// Hosts count on heFFTe's header for these.
#include <algorithm>
#include <cassert>
#include <cmath>
#include <iomanip>
#include <iostream>
#include <numeric>

#include "heffte_fft3d.h"
#else
#include "heffte_c.h"
#endif
