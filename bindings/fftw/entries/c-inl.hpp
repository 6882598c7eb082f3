// FFTW's C interface in one precision. See precisions-inl.hpp.
// NOLINTBEGIN(misc-definitions-in-headers,readability-inconsistent-declaration-parameter-name)

/// FFTW's own basic planners call on to ours, in a host that has taken them from FFTW's library handle, as
/// Python's ctypes does. That host executes out of our sight, and must not be left with a mere estimate.
#define RETURN_TO_FFTW_IF_IT_CALLS(name, ...) \
  if (is_in_fftw(precision, __builtin_return_address(0))) return REAL_FUNCTION(name)(__VA_ARGS__)

extern "C" {

POOLFFT_API Handle C_NAME(plan_many_dft)(int rank, const int* n, int count, Complex* in,
                                         const int* in_lengths, int in_stride, int in_distance, Complex* out,
                                         const int* out_lengths, int out_stride, int out_distance, int sign,
                                         unsigned flags) {
  RETURN_TO_FFTW_IF_IT_CALLS(plan_many_dft, rank, n, count, in, in_lengths, in_stride, in_distance, out,
                             out_lengths, out_stride, out_distance, sign, flags);
  return plan_locally(
      with_many({precision, kind_of_sign(sign), in, out, flags}, rank, n, count,
                {in_lengths, in_stride, in_distance}, {out_lengths, out_stride, out_distance}),
      REAL_FUNCTION(plan_many_dft), rank, n, count, in, in_lengths, in_stride, in_distance, out, out_lengths,
      out_stride, out_distance, sign);
}

POOLFFT_API Handle C_NAME(plan_many_dft_r2c)(int rank, const int* n, int count, Real* in,
                                             const int* in_lengths, int in_stride, int in_distance,
                                             Complex* out, const int* out_lengths, int out_stride,
                                             int out_distance, unsigned flags) {
  RETURN_TO_FFTW_IF_IT_CALLS(plan_many_dft_r2c, rank, n, count, in, in_lengths, in_stride, in_distance, out,
                             out_lengths, out_stride, out_distance, flags);
  return plan_locally(
      with_many({precision, Kind::real_to_complex, in, out, flags}, rank, n, count,
                {in_lengths, in_stride, in_distance}, {out_lengths, out_stride, out_distance}),
      REAL_FUNCTION(plan_many_dft_r2c), rank, n, count, in, in_lengths, in_stride, in_distance, out,
      out_lengths, out_stride, out_distance);
}

POOLFFT_API Handle C_NAME(plan_many_dft_c2r)(int rank, const int* n, int count, Complex* in,
                                             const int* in_lengths, int in_stride, int in_distance, Real* out,
                                             const int* out_lengths, int out_stride, int out_distance,
                                             unsigned flags) {
  RETURN_TO_FFTW_IF_IT_CALLS(plan_many_dft_c2r, rank, n, count, in, in_lengths, in_stride, in_distance, out,
                             out_lengths, out_stride, out_distance, flags);
  return plan_locally(
      with_many({precision, Kind::complex_to_real, in, out, flags}, rank, n, count,
                {in_lengths, in_stride, in_distance}, {out_lengths, out_stride, out_distance}),
      REAL_FUNCTION(plan_many_dft_c2r), rank, n, count, in, in_lengths, in_stride, in_distance, out,
      out_lengths, out_stride, out_distance);
}

POOLFFT_API Handle C_NAME(plan_many_r2r)(int rank, const int* n, int count, Real* in, const int* in_lengths,
                                         int in_stride, int in_distance, Real* out, const int* out_lengths,
                                         int out_stride, int out_distance, const fftw_r2r_kind* kinds,
                                         unsigned flags) {
  RETURN_TO_FFTW_IF_IT_CALLS(plan_many_r2r, rank, n, count, in, in_lengths, in_stride, in_distance, out,
                             out_lengths, out_stride, out_distance, kinds, flags);
  return plan_locally(
      with_many({precision, Kind::real_to_real, in, out, flags}, rank, n, count,
                {in_lengths, in_stride, in_distance}, {out_lengths, out_stride, out_distance}, kinds),
      REAL_FUNCTION(plan_many_r2r), rank, n, count, in, in_lengths, in_stride, in_distance, out, out_lengths,
      out_stride, out_distance, kinds);
}

#define GURU_PLANNERS(guru, Dimension)                                                                      \
  POOLFFT_API Handle C_NAME(plan_##guru##_dft)(int rank, const Dimension* axes, int batch_rank,             \
                                               const Dimension* batch, Complex* in, Complex* out, int sign, \
                                               unsigned flags) {                                            \
    return plan_locally(                                                                                    \
        with_guru({precision, kind_of_sign(sign), in, out, flags}, rank, axes, batch_rank, batch),          \
        REAL_FUNCTION(plan_##guru##_dft), rank, axes, batch_rank, batch, in, out, sign);                    \
  }                                                                                                         \
  POOLFFT_API Handle C_NAME(plan_##guru##_dft_r2c)(int rank, const Dimension* axes, int batch_rank,         \
                                                   const Dimension* batch, Real* in, Complex* out,          \
                                                   unsigned flags) {                                        \
    return plan_locally(                                                                                    \
        with_guru({precision, Kind::real_to_complex, in, out, flags}, rank, axes, batch_rank, batch),       \
        REAL_FUNCTION(plan_##guru##_dft_r2c), rank, axes, batch_rank, batch, in, out);                      \
  }                                                                                                         \
  POOLFFT_API Handle C_NAME(plan_##guru##_dft_c2r)(int rank, const Dimension* axes, int batch_rank,         \
                                                   const Dimension* batch, Complex* in, Real* out,          \
                                                   unsigned flags) {                                        \
    return plan_locally(                                                                                    \
        with_guru({precision, Kind::complex_to_real, in, out, flags}, rank, axes, batch_rank, batch),       \
        REAL_FUNCTION(plan_##guru##_dft_c2r), rank, axes, batch_rank, batch, in, out);                      \
  }                                                                                                         \
  POOLFFT_API Handle C_NAME(plan_##guru##_r2r)(int rank, const Dimension* axes, int batch_rank,             \
                                               const Dimension* batch, Real* in, Real* out,                 \
                                               const fftw_r2r_kind* kinds, unsigned flags) {                \
    return plan_locally(                                                                                    \
        with_guru({precision, Kind::real_to_real, in, out, flags}, rank, axes, batch_rank, batch, kinds),   \
        REAL_FUNCTION(plan_##guru##_r2r), rank, axes, batch_rank, batch, in, out, kinds);                   \
  }
GURU_PLANNERS(guru, fftw_iodim)
GURU_PLANNERS(guru64, fftw_iodim64)
#undef GURU_PLANNERS

// FFTW's own basic planners would reach the advanced ones above too, unless it was linked with -Bsymbolic.

POOLFFT_API Handle C_NAME(plan_dft)(int rank, const int* n, Complex* in, Complex* out, int sign,
                                    unsigned flags) {
  RETURN_TO_FFTW_IF_IT_CALLS(plan_dft, rank, n, in, out, sign, flags);
  return C_NAME(plan_many_dft)(rank, n, 1, in, nullptr, 1, 1, out, nullptr, 1, 1, sign, flags);
}
POOLFFT_API Handle C_NAME(plan_dft_1d)(int n0, Complex* in, Complex* out, int sign, unsigned flags) {
  return C_NAME(plan_dft)(1, std::array{n0}.data(), in, out, sign, flags);
}
POOLFFT_API Handle C_NAME(plan_dft_2d)(int n0, int n1, Complex* in, Complex* out, int sign, unsigned flags) {
  return C_NAME(plan_dft)(2, std::array{n0, n1}.data(), in, out, sign, flags);
}
POOLFFT_API Handle C_NAME(plan_dft_3d)(int n0, int n1, int n2, Complex* in, Complex* out, int sign,
                                       unsigned flags) {
  return C_NAME(plan_dft)(3, std::array{n0, n1, n2}.data(), in, out, sign, flags);
}

POOLFFT_API Handle C_NAME(plan_dft_r2c)(int rank, const int* n, Real* in, Complex* out, unsigned flags) {
  RETURN_TO_FFTW_IF_IT_CALLS(plan_dft_r2c, rank, n, in, out, flags);
  return C_NAME(plan_many_dft_r2c)(rank, n, 1, in, nullptr, 1, 1, out, nullptr, 1, 1, flags);
}
POOLFFT_API Handle C_NAME(plan_dft_r2c_1d)(int n0, Real* in, Complex* out, unsigned flags) {
  return C_NAME(plan_dft_r2c)(1, std::array{n0}.data(), in, out, flags);
}
POOLFFT_API Handle C_NAME(plan_dft_r2c_2d)(int n0, int n1, Real* in, Complex* out, unsigned flags) {
  return C_NAME(plan_dft_r2c)(2, std::array{n0, n1}.data(), in, out, flags);
}
POOLFFT_API Handle C_NAME(plan_dft_r2c_3d)(int n0, int n1, int n2, Real* in, Complex* out, unsigned flags) {
  return C_NAME(plan_dft_r2c)(3, std::array{n0, n1, n2}.data(), in, out, flags);
}

POOLFFT_API Handle C_NAME(plan_dft_c2r)(int rank, const int* n, Complex* in, Real* out, unsigned flags) {
  RETURN_TO_FFTW_IF_IT_CALLS(plan_dft_c2r, rank, n, in, out, flags);
  return C_NAME(plan_many_dft_c2r)(rank, n, 1, in, nullptr, 1, 1, out, nullptr, 1, 1, flags);
}
POOLFFT_API Handle C_NAME(plan_dft_c2r_1d)(int n0, Complex* in, Real* out, unsigned flags) {
  return C_NAME(plan_dft_c2r)(1, std::array{n0}.data(), in, out, flags);
}
POOLFFT_API Handle C_NAME(plan_dft_c2r_2d)(int n0, int n1, Complex* in, Real* out, unsigned flags) {
  return C_NAME(plan_dft_c2r)(2, std::array{n0, n1}.data(), in, out, flags);
}
POOLFFT_API Handle C_NAME(plan_dft_c2r_3d)(int n0, int n1, int n2, Complex* in, Real* out, unsigned flags) {
  return C_NAME(plan_dft_c2r)(3, std::array{n0, n1, n2}.data(), in, out, flags);
}

POOLFFT_API Handle C_NAME(plan_r2r)(int rank, const int* n, Real* in, Real* out, const fftw_r2r_kind* kinds,
                                    unsigned flags) {
  RETURN_TO_FFTW_IF_IT_CALLS(plan_r2r, rank, n, in, out, kinds, flags);
  return C_NAME(plan_many_r2r)(rank, n, 1, in, nullptr, 1, 1, out, nullptr, 1, 1, kinds, flags);
}
POOLFFT_API Handle C_NAME(plan_r2r_1d)(int n0, Real* in, Real* out, fftw_r2r_kind kind0, unsigned flags) {
  return C_NAME(plan_r2r)(1, std::array{n0}.data(), in, out, std::array{kind0}.data(), flags);
}
POOLFFT_API Handle C_NAME(plan_r2r_2d)(int n0, int n1, Real* in, Real* out, fftw_r2r_kind kind0,
                                       fftw_r2r_kind kind1, unsigned flags) {
  return C_NAME(plan_r2r)(2, std::array{n0, n1}.data(), in, out, std::array{kind0, kind1}.data(), flags);
}
POOLFFT_API Handle C_NAME(plan_r2r_3d)(int n0, int n1, int n2, Real* in, Real* out, fftw_r2r_kind kind0,
                                       fftw_r2r_kind kind1, fftw_r2r_kind kind2, unsigned flags) {
  return C_NAME(plan_r2r)(3, std::array{n0, n1, n2}.data(), in, out, std::array{kind0, kind1, kind2}.data(),
                          flags);
}

POOLFFT_API void C_NAME(execute)(Handle plan) {
  if (!execute_plan(plan)) REAL_FUNCTION(execute)(plan);
}
POOLFFT_API void C_NAME(execute_dft)(Handle plan, Complex* in, Complex* out) {
  if (!execute_plan(plan, in, out)) REAL_FUNCTION(execute_dft)(plan, in, out);
}
POOLFFT_API void C_NAME(execute_dft_r2c)(Handle plan, Real* in, Complex* out) {
  if (!execute_plan(plan, in, out)) REAL_FUNCTION(execute_dft_r2c)(plan, in, out);
}
POOLFFT_API void C_NAME(execute_dft_c2r)(Handle plan, Complex* in, Real* out) {
  if (!execute_plan(plan, in, out)) REAL_FUNCTION(execute_dft_c2r)(plan, in, out);
}
POOLFFT_API void C_NAME(execute_r2r)(Handle plan, Real* in, Real* out) {
  if (!execute_plan(plan, in, out)) REAL_FUNCTION(execute_r2r)(plan, in, out);
}

POOLFFT_API void C_NAME(destroy_plan)(Handle plan) {
  forget_plan(plan);
  REAL_FUNCTION(destroy_plan)(plan);
}

POOLFFT_API void* C_NAME(malloc)(std::size_t bytes) {
  void* const array = allocate_aligned(bytes);
  return array != nullptr ? array : REAL_FUNCTION(malloc)(bytes);
}
POOLFFT_API Real* C_NAME(alloc_real)(std::size_t count) {
  return static_cast<Real*>(C_NAME(malloc)(count * sizeof(Real)));
}
POOLFFT_API Complex* C_NAME(alloc_complex)(std::size_t count) {
  return static_cast<Complex*>(C_NAME(malloc)(count * sizeof(Complex)));
}
POOLFFT_API void C_NAME(free)(void* array) {
  if (!free_aligned(array)) REAL_FUNCTION(free)(array);
}

}  // extern "C"

#undef RETURN_TO_FFTW_IF_IT_CALLS
// NOLINTEND(misc-definitions-in-headers,readability-inconsistent-declaration-parameter-name)
