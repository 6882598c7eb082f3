// FFTW's legacy Fortran interface in one precision. See precisions-inl.hpp. Its guru planners stay FFTW's,
// and call the C ones. NOLINTBEGIN(misc-definitions-in-headers,bugprone-macro-parentheses)

/// Compilers add one underscore to a name, or two.
#define SUBROUTINE(name, ...)                                                                          \
  [[gnu::alias(TEXT_OF(FORTRAN_NAME(name##_)))]] POOLFFT_API void FORTRAN_NAME(name##__)(__VA_ARGS__); \
  POOLFFT_API void FORTRAN_NAME(name##_)(__VA_ARGS__)

extern "C" {

SUBROUTINE(plan_many_dft, Handle* plan, const int* rank, const int* n, const int* count, Complex* in,
           const int* in_lengths, const int* in_stride, const int* in_distance, Complex* out,
           const int* out_lengths, const int* out_stride, const int* out_distance, const int* sign,
           const int* flags) {
  *plan = C_NAME(plan_many_dft)(
      *rank, reversed(rank, n).data(), *count, in, reversed(rank, in_lengths).data(), *in_stride,
      *in_distance, out, reversed(rank, out_lengths).data(), *out_stride, *out_distance, *sign, *flags);
}
SUBROUTINE(plan_dft, Handle* plan, const int* rank, const int* n, Complex* in, Complex* out, const int* sign,
           const int* flags) {
  *plan = C_NAME(plan_dft)(*rank, reversed(rank, n).data(), in, out, *sign, *flags);
}
SUBROUTINE(plan_dft_1d, Handle* plan, const int* n0, Complex* in, Complex* out, const int* sign,
           const int* flags) {
  *plan = C_NAME(plan_dft_1d)(*n0, in, out, *sign, *flags);
}
SUBROUTINE(plan_dft_2d, Handle* plan, const int* n0, const int* n1, Complex* in, Complex* out,
           const int* sign, const int* flags) {
  *plan = C_NAME(plan_dft_2d)(*n1, *n0, in, out, *sign, *flags);
}
SUBROUTINE(plan_dft_3d, Handle* plan, const int* n0, const int* n1, const int* n2, Complex* in, Complex* out,
           const int* sign, const int* flags) {
  *plan = C_NAME(plan_dft_3d)(*n2, *n1, *n0, in, out, *sign, *flags);
}
SUBROUTINE(execute_dft, const Handle* plan, Complex* in, Complex* out) {
  C_NAME(execute_dft)(*plan, in, out);
}

SUBROUTINE(plan_many_dft_r2c, Handle* plan, const int* rank, const int* n, const int* count, Real* in,
           const int* in_lengths, const int* in_stride, const int* in_distance, Complex* out,
           const int* out_lengths, const int* out_stride, const int* out_distance, const int* flags) {
  *plan = C_NAME(plan_many_dft_r2c)(*rank, reversed(rank, n).data(), *count, in,
                                    reversed(rank, in_lengths).data(), *in_stride, *in_distance, out,
                                    reversed(rank, out_lengths).data(), *out_stride, *out_distance, *flags);
}
SUBROUTINE(plan_dft_r2c, Handle* plan, const int* rank, const int* n, Real* in, Complex* out,
           const int* flags) {
  *plan = C_NAME(plan_dft_r2c)(*rank, reversed(rank, n).data(), in, out, *flags);
}
SUBROUTINE(plan_dft_r2c_1d, Handle* plan, const int* n0, Real* in, Complex* out, const int* flags) {
  *plan = C_NAME(plan_dft_r2c_1d)(*n0, in, out, *flags);
}
SUBROUTINE(plan_dft_r2c_2d, Handle* plan, const int* n0, const int* n1, Real* in, Complex* out,
           const int* flags) {
  *plan = C_NAME(plan_dft_r2c_2d)(*n1, *n0, in, out, *flags);
}
SUBROUTINE(plan_dft_r2c_3d, Handle* plan, const int* n0, const int* n1, const int* n2, Real* in, Complex* out,
           const int* flags) {
  *plan = C_NAME(plan_dft_r2c_3d)(*n2, *n1, *n0, in, out, *flags);
}
SUBROUTINE(execute_dft_r2c, const Handle* plan, Real* in, Complex* out) {
  C_NAME(execute_dft_r2c)(*plan, in, out);
}

SUBROUTINE(plan_many_dft_c2r, Handle* plan, const int* rank, const int* n, const int* count, Complex* in,
           const int* in_lengths, const int* in_stride, const int* in_distance, Real* out,
           const int* out_lengths, const int* out_stride, const int* out_distance, const int* flags) {
  *plan = C_NAME(plan_many_dft_c2r)(*rank, reversed(rank, n).data(), *count, in,
                                    reversed(rank, in_lengths).data(), *in_stride, *in_distance, out,
                                    reversed(rank, out_lengths).data(), *out_stride, *out_distance, *flags);
}
SUBROUTINE(plan_dft_c2r, Handle* plan, const int* rank, const int* n, Complex* in, Real* out,
           const int* flags) {
  *plan = C_NAME(plan_dft_c2r)(*rank, reversed(rank, n).data(), in, out, *flags);
}
SUBROUTINE(plan_dft_c2r_1d, Handle* plan, const int* n0, Complex* in, Real* out, const int* flags) {
  *plan = C_NAME(plan_dft_c2r_1d)(*n0, in, out, *flags);
}
SUBROUTINE(plan_dft_c2r_2d, Handle* plan, const int* n0, const int* n1, Complex* in, Real* out,
           const int* flags) {
  *plan = C_NAME(plan_dft_c2r_2d)(*n1, *n0, in, out, *flags);
}
SUBROUTINE(plan_dft_c2r_3d, Handle* plan, const int* n0, const int* n1, const int* n2, Complex* in, Real* out,
           const int* flags) {
  *plan = C_NAME(plan_dft_c2r_3d)(*n2, *n1, *n0, in, out, *flags);
}
SUBROUTINE(execute_dft_c2r, const Handle* plan, Complex* in, Real* out) {
  C_NAME(execute_dft_c2r)(*plan, in, out);
}

SUBROUTINE(plan_many_r2r, Handle* plan, const int* rank, const int* n, const int* count, Real* in,
           const int* in_lengths, const int* in_stride, const int* in_distance, Real* out,
           const int* out_lengths, const int* out_stride, const int* out_distance, const int* kinds,
           const int* flags) {
  *plan =
      C_NAME(plan_many_r2r)(*rank, reversed(rank, n).data(), *count, in, reversed(rank, in_lengths).data(),
                            *in_stride, *in_distance, out, reversed(rank, out_lengths).data(), *out_stride,
                            *out_distance, reversed<fftw_r2r_kind>(rank, kinds).data(), *flags);
}
SUBROUTINE(plan_r2r, Handle* plan, const int* rank, const int* n, Real* in, Real* out, const int* kinds,
           const int* flags) {
  *plan = C_NAME(plan_r2r)(*rank, reversed(rank, n).data(), in, out,
                           reversed<fftw_r2r_kind>(rank, kinds).data(), *flags);
}
SUBROUTINE(plan_r2r_1d, Handle* plan, const int* n0, Real* in, Real* out, const fftw_r2r_kind* kind0,
           const int* flags) {
  *plan = C_NAME(plan_r2r_1d)(*n0, in, out, *kind0, *flags);
}
SUBROUTINE(plan_r2r_2d, Handle* plan, const int* n0, const int* n1, Real* in, Real* out,
           const fftw_r2r_kind* kind0, const fftw_r2r_kind* kind1, const int* flags) {
  *plan = C_NAME(plan_r2r_2d)(*n1, *n0, in, out, *kind1, *kind0, *flags);
}
SUBROUTINE(plan_r2r_3d, Handle* plan, const int* n0, const int* n1, const int* n2, Real* in, Real* out,
           const fftw_r2r_kind* kind0, const fftw_r2r_kind* kind1, const fftw_r2r_kind* kind2,
           const int* flags) {
  *plan = C_NAME(plan_r2r_3d)(*n2, *n1, *n0, in, out, *kind2, *kind1, *kind0, *flags);
}
SUBROUTINE(execute_r2r, const Handle* plan, Real* in, Real* out) { C_NAME(execute_r2r)(*plan, in, out); }

SUBROUTINE(execute, const Handle* plan) { C_NAME(execute)(*plan); }
SUBROUTINE(destroy_plan, const Handle* plan) { C_NAME(destroy_plan)(*plan); }

}  // extern "C"

#undef SUBROUTINE
// NOLINTEND(misc-definitions-in-headers,bugprone-macro-parentheses)
