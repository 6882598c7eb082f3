// With LIBRARY, an FFTW-MPI on an MPI that poolfft was not built with. Without, its host.
#include <fftw3.h>
#include <stddef.h>
#include <string.h>

enum { world = 0x44000000 };

fftw_plan fftw_mpi_plan_many_dft(int rank, const ptrdiff_t* n, ptrdiff_t count, ptrdiff_t in_block,
                                 ptrdiff_t out_block, fftw_complex* in, fftw_complex* out, int ranks,
                                 int sign, unsigned flags);

#ifdef LIBRARY

int MPI_Get_library_version(char* text, int* length) {
  *length = (int)strlen(strcpy(text, "Another MPI 9, with more to say"));
  return 0;
}

void fftw_mpi_init(void) {}

fftw_plan fftw_mpi_plan_many_dft(int rank, const ptrdiff_t* n, ptrdiff_t count, ptrdiff_t in_block,
                                 ptrdiff_t out_block, fftw_complex* in, fftw_complex* out, int ranks,
                                 int sign, unsigned flags) {
  if (rank != 2 || count != 1 || in_block != 0 || out_block != 0 || ranks != world) return NULL;
  return fftw_plan_dft_2d((int)n[0], (int)n[1], in, out, sign, flags);
}

#else

int main(void) {
  const ptrdiff_t n[] = {4, 4};
  fftw_complex field[16] = {{1, 0}};
  for (int call = 0; call < 2; ++call) {
    fftw_plan plan = fftw_mpi_plan_many_dft(2, n, 1, 0, 0, field, field, world, FFTW_FORWARD, FFTW_ESTIMATE);
    if (plan == NULL) return 3;
    fftw_execute_dft(plan, field, field);
    fftw_destroy_plan(plan);
  }
  return field[0][0] == 16 ? 0 : 3;
}

#endif
