// FFTW-MPI's interface in one precision, with Fortran 2003's entries. See ../entries/precisions-inl.hpp.
// NOLINTBEGIN(misc-definitions-in-headers)
extern "C" {

POOLFFT_API Handle C_NAME(mpi_plan_many_dft)(int rank, const Index* n, Index count, Index in_block,
                                             Index out_block, Complex* in, Complex* out,
                                             HostCommunicator ranks, int sign, unsigned flags) {
  return plan_on_ranks(
      with_slabs({precision, kind_of_sign(sign), in, out, flags}, rank, n, count, in_block, out_block), ranks,
      REAL_FUNCTION(mpi_plan_many_dft), rank, n, count, in_block, out_block, in, out, ranks, sign);
}
POOLFFT_API Handle C_NAME(mpi_plan_dft)(int rank, const Index* n, Complex* in, Complex* out,
                                        HostCommunicator ranks, int sign, unsigned flags) {
  return C_NAME(mpi_plan_many_dft)(rank, n, 1, 0, 0, in, out, ranks, sign, flags);
}
POOLFFT_API Handle C_NAME(mpi_plan_dft_1d)(Index n0, Complex* in, Complex* out, HostCommunicator ranks,
                                           int sign, unsigned flags) {
  return C_NAME(mpi_plan_dft)(1, std::array{n0}.data(), in, out, ranks, sign, flags);
}
POOLFFT_API Handle C_NAME(mpi_plan_dft_2d)(Index n0, Index n1, Complex* in, Complex* out,
                                           HostCommunicator ranks, int sign, unsigned flags) {
  return C_NAME(mpi_plan_dft)(2, std::array{n0, n1}.data(), in, out, ranks, sign, flags);
}
POOLFFT_API Handle C_NAME(mpi_plan_dft_3d)(Index n0, Index n1, Index n2, Complex* in, Complex* out,
                                           HostCommunicator ranks, int sign, unsigned flags) {
  return C_NAME(mpi_plan_dft)(3, std::array{n0, n1, n2}.data(), in, out, ranks, sign, flags);
}
POOLFFT_API void C_NAME(mpi_execute_dft)(Handle plan, Complex* in, Complex* out) {
  if (!execute_plan(plan, in, out)) REAL_FUNCTION(mpi_execute_dft)(plan, in, out);
}

POOLFFT_API Handle C_NAME(mpi_plan_many_dft_r2c)(int rank, const Index* n, Index count, Index in_block,
                                                 Index out_block, Real* in, Complex* out,
                                                 HostCommunicator ranks, unsigned flags) {
  return plan_on_ranks(
      with_slabs({precision, Kind::real_to_complex, in, out, flags}, rank, n, count, in_block, out_block),
      ranks, REAL_FUNCTION(mpi_plan_many_dft_r2c), rank, n, count, in_block, out_block, in, out, ranks);
}
POOLFFT_API Handle C_NAME(mpi_plan_dft_r2c)(int rank, const Index* n, Real* in, Complex* out,
                                            HostCommunicator ranks, unsigned flags) {
  return C_NAME(mpi_plan_many_dft_r2c)(rank, n, 1, 0, 0, in, out, ranks, flags);
}
POOLFFT_API Handle C_NAME(mpi_plan_dft_r2c_2d)(Index n0, Index n1, Real* in, Complex* out,
                                               HostCommunicator ranks, unsigned flags) {
  return C_NAME(mpi_plan_dft_r2c)(2, std::array{n0, n1}.data(), in, out, ranks, flags);
}
POOLFFT_API Handle C_NAME(mpi_plan_dft_r2c_3d)(Index n0, Index n1, Index n2, Real* in, Complex* out,
                                               HostCommunicator ranks, unsigned flags) {
  return C_NAME(mpi_plan_dft_r2c)(3, std::array{n0, n1, n2}.data(), in, out, ranks, flags);
}
POOLFFT_API void C_NAME(mpi_execute_dft_r2c)(Handle plan, Real* in, Complex* out) {
  if (!execute_plan(plan, in, out)) REAL_FUNCTION(mpi_execute_dft_r2c)(plan, in, out);
}

POOLFFT_API Handle C_NAME(mpi_plan_many_dft_c2r)(int rank, const Index* n, Index count, Index in_block,
                                                 Index out_block, Complex* in, Real* out,
                                                 HostCommunicator ranks, unsigned flags) {
  return plan_on_ranks(
      with_slabs({precision, Kind::complex_to_real, in, out, flags}, rank, n, count, in_block, out_block),
      ranks, REAL_FUNCTION(mpi_plan_many_dft_c2r), rank, n, count, in_block, out_block, in, out, ranks);
}
POOLFFT_API Handle C_NAME(mpi_plan_dft_c2r)(int rank, const Index* n, Complex* in, Real* out,
                                            HostCommunicator ranks, unsigned flags) {
  return C_NAME(mpi_plan_many_dft_c2r)(rank, n, 1, 0, 0, in, out, ranks, flags);
}
POOLFFT_API Handle C_NAME(mpi_plan_dft_c2r_2d)(Index n0, Index n1, Complex* in, Real* out,
                                               HostCommunicator ranks, unsigned flags) {
  return C_NAME(mpi_plan_dft_c2r)(2, std::array{n0, n1}.data(), in, out, ranks, flags);
}
POOLFFT_API Handle C_NAME(mpi_plan_dft_c2r_3d)(Index n0, Index n1, Index n2, Complex* in, Real* out,
                                               HostCommunicator ranks, unsigned flags) {
  return C_NAME(mpi_plan_dft_c2r)(3, std::array{n0, n1, n2}.data(), in, out, ranks, flags);
}
POOLFFT_API void C_NAME(mpi_execute_dft_c2r)(Handle plan, Complex* in, Real* out) {
  if (!execute_plan(plan, in, out)) REAL_FUNCTION(mpi_execute_dft_c2r)(plan, in, out);
}

POOLFFT_API Handle C_NAME(mpi_plan_many_r2r)(int rank, const Index* n, Index count, Index in_block,
                                             Index out_block, Real* in, Real* out, HostCommunicator ranks,
                                             const fftw_r2r_kind* kinds, unsigned flags) {
  return plan_on_ranks(
      with_slabs({precision, Kind::real_to_real, in, out, flags}, rank, n, count, in_block, out_block, kinds),
      ranks, REAL_FUNCTION(mpi_plan_many_r2r), rank, n, count, in_block, out_block, in, out, ranks, kinds);
}
POOLFFT_API Handle C_NAME(mpi_plan_r2r)(int rank, const Index* n, Real* in, Real* out, HostCommunicator ranks,
                                        const fftw_r2r_kind* kinds, unsigned flags) {
  return C_NAME(mpi_plan_many_r2r)(rank, n, 1, 0, 0, in, out, ranks, kinds, flags);
}
POOLFFT_API Handle C_NAME(mpi_plan_r2r_2d)(Index n0, Index n1, Real* in, Real* out, HostCommunicator ranks,
                                           fftw_r2r_kind kind0, fftw_r2r_kind kind1, unsigned flags) {
  return C_NAME(mpi_plan_r2r)(2, std::array{n0, n1}.data(), in, out, ranks, std::array{kind0, kind1}.data(),
                              flags);
}
POOLFFT_API Handle C_NAME(mpi_plan_r2r_3d)(Index n0, Index n1, Index n2, Real* in, Real* out,
                                           HostCommunicator ranks, fftw_r2r_kind kind0, fftw_r2r_kind kind1,
                                           fftw_r2r_kind kind2, unsigned flags) {
  return C_NAME(mpi_plan_r2r)(3, std::array{n0, n1, n2}.data(), in, out, ranks,
                              std::array{kind0, kind1, kind2}.data(), flags);
}
POOLFFT_API void C_NAME(mpi_execute_r2r)(Handle plan, Real* in, Real* out) {
  if (!execute_plan(plan, in, out)) REAL_FUNCTION(mpi_execute_r2r)(plan, in, out);
}

POOLFFT_API Handle C_NAME(mpi_plan_many_transpose)(Index n0, Index n1, Index count, Index in_block,
                                                   Index out_block, Real* in, Real* out,
                                                   HostCommunicator ranks, unsigned flags) {
  return plan_on_ranks(
      with_transposition({precision, Kind::real_to_real, in, out, flags}, n0, n1, count, in_block, out_block),
      ranks, REAL_FUNCTION(mpi_plan_many_transpose), n0, n1, count, in_block, out_block, in, out, ranks);
}
POOLFFT_API Handle C_NAME(mpi_plan_transpose)(Index n0, Index n1, Real* in, Real* out, HostCommunicator ranks,
                                              unsigned flags) {
  return C_NAME(mpi_plan_many_transpose)(n0, n1, 1, 0, 0, in, out, ranks, flags);
}

POOLFFT_API Handle C_NAME(mpi_plan_many_dft_f03)(int rank, const Index* n, Index count, Index in_block,
                                                 Index out_block, Complex* in, Complex* out, int ranks,
                                                 int sign, unsigned flags) {
  return C_NAME(mpi_plan_many_dft)(rank, n, count, in_block, out_block, in, out, from_fortran(ranks), sign,
                                   flags);
}
POOLFFT_API Handle C_NAME(mpi_plan_dft_f03)(int rank, const Index* n, Complex* in, Complex* out, int ranks,
                                            int sign, unsigned flags) {
  return C_NAME(mpi_plan_dft)(rank, n, in, out, from_fortran(ranks), sign, flags);
}
POOLFFT_API Handle C_NAME(mpi_plan_dft_1d_f03)(Index n0, Complex* in, Complex* out, int ranks, int sign,
                                               unsigned flags) {
  return C_NAME(mpi_plan_dft_1d)(n0, in, out, from_fortran(ranks), sign, flags);
}
POOLFFT_API Handle C_NAME(mpi_plan_dft_2d_f03)(Index n0, Index n1, Complex* in, Complex* out, int ranks,
                                               int sign, unsigned flags) {
  return C_NAME(mpi_plan_dft_2d)(n0, n1, in, out, from_fortran(ranks), sign, flags);
}
POOLFFT_API Handle C_NAME(mpi_plan_dft_3d_f03)(Index n0, Index n1, Index n2, Complex* in, Complex* out,
                                               int ranks, int sign, unsigned flags) {
  return C_NAME(mpi_plan_dft_3d)(n0, n1, n2, in, out, from_fortran(ranks), sign, flags);
}

POOLFFT_API Handle C_NAME(mpi_plan_many_dft_r2c_f03)(int rank, const Index* n, Index count, Index in_block,
                                                     Index out_block, Real* in, Complex* out, int ranks,
                                                     unsigned flags) {
  return C_NAME(mpi_plan_many_dft_r2c)(rank, n, count, in_block, out_block, in, out, from_fortran(ranks),
                                       flags);
}
POOLFFT_API Handle C_NAME(mpi_plan_dft_r2c_f03)(int rank, const Index* n, Real* in, Complex* out, int ranks,
                                                unsigned flags) {
  return C_NAME(mpi_plan_dft_r2c)(rank, n, in, out, from_fortran(ranks), flags);
}
POOLFFT_API Handle C_NAME(mpi_plan_dft_r2c_2d_f03)(Index n0, Index n1, Real* in, Complex* out, int ranks,
                                                   unsigned flags) {
  return C_NAME(mpi_plan_dft_r2c_2d)(n0, n1, in, out, from_fortran(ranks), flags);
}
POOLFFT_API Handle C_NAME(mpi_plan_dft_r2c_3d_f03)(Index n0, Index n1, Index n2, Real* in, Complex* out,
                                                   int ranks, unsigned flags) {
  return C_NAME(mpi_plan_dft_r2c_3d)(n0, n1, n2, in, out, from_fortran(ranks), flags);
}

POOLFFT_API Handle C_NAME(mpi_plan_many_dft_c2r_f03)(int rank, const Index* n, Index count, Index in_block,
                                                     Index out_block, Complex* in, Real* out, int ranks,
                                                     unsigned flags) {
  return C_NAME(mpi_plan_many_dft_c2r)(rank, n, count, in_block, out_block, in, out, from_fortran(ranks),
                                       flags);
}
POOLFFT_API Handle C_NAME(mpi_plan_dft_c2r_f03)(int rank, const Index* n, Complex* in, Real* out, int ranks,
                                                unsigned flags) {
  return C_NAME(mpi_plan_dft_c2r)(rank, n, in, out, from_fortran(ranks), flags);
}
POOLFFT_API Handle C_NAME(mpi_plan_dft_c2r_2d_f03)(Index n0, Index n1, Complex* in, Real* out, int ranks,
                                                   unsigned flags) {
  return C_NAME(mpi_plan_dft_c2r_2d)(n0, n1, in, out, from_fortran(ranks), flags);
}
POOLFFT_API Handle C_NAME(mpi_plan_dft_c2r_3d_f03)(Index n0, Index n1, Index n2, Complex* in, Real* out,
                                                   int ranks, unsigned flags) {
  return C_NAME(mpi_plan_dft_c2r_3d)(n0, n1, n2, in, out, from_fortran(ranks), flags);
}

POOLFFT_API Handle C_NAME(mpi_plan_many_r2r_f03)(int rank, const Index* n, Index count, Index in_block,
                                                 Index out_block, Real* in, Real* out, int ranks,
                                                 const fftw_r2r_kind* kinds, unsigned flags) {
  return C_NAME(mpi_plan_many_r2r)(rank, n, count, in_block, out_block, in, out, from_fortran(ranks), kinds,
                                   flags);
}
POOLFFT_API Handle C_NAME(mpi_plan_r2r_f03)(int rank, const Index* n, Real* in, Real* out, int ranks,
                                            const fftw_r2r_kind* kinds, unsigned flags) {
  return C_NAME(mpi_plan_r2r)(rank, n, in, out, from_fortran(ranks), kinds, flags);
}
POOLFFT_API Handle C_NAME(mpi_plan_r2r_2d_f03)(Index n0, Index n1, Real* in, Real* out, int ranks,
                                               fftw_r2r_kind kind0, fftw_r2r_kind kind1, unsigned flags) {
  return C_NAME(mpi_plan_r2r_2d)(n0, n1, in, out, from_fortran(ranks), kind0, kind1, flags);
}
POOLFFT_API Handle C_NAME(mpi_plan_r2r_3d_f03)(Index n0, Index n1, Index n2, Real* in, Real* out, int ranks,
                                               fftw_r2r_kind kind0, fftw_r2r_kind kind1, fftw_r2r_kind kind2,
                                               unsigned flags) {
  return C_NAME(mpi_plan_r2r_3d)(n0, n1, n2, in, out, from_fortran(ranks), kind0, kind1, kind2, flags);
}

POOLFFT_API Handle C_NAME(mpi_plan_many_transpose_f03)(Index n0, Index n1, Index count, Index in_block,
                                                       Index out_block, Real* in, Real* out, int ranks,
                                                       unsigned flags) {
  return C_NAME(mpi_plan_many_transpose)(n0, n1, count, in_block, out_block, in, out, from_fortran(ranks),
                                         flags);
}
POOLFFT_API Handle C_NAME(mpi_plan_transpose_f03)(Index n0, Index n1, Real* in, Real* out, int ranks,
                                                  unsigned flags) {
  return C_NAME(mpi_plan_transpose)(n0, n1, in, out, from_fortran(ranks), flags);
}

}  // extern "C"
// NOLINTEND(misc-definitions-in-headers)
