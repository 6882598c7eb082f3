// A program, or a plugin, that knows only FFTW. It makes a large plan and a tiny one, and checks a sum.
#include <fftw3.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int has_loaded_mpi(void) {
  FILE* maps = fopen("/proc/self/maps", "r");
  int found = 0;
  for (char line[4096]; fgets(line, sizeof line, maps) != NULL;) found |= strstr(line, "/libmpi") != NULL;
  fclose(maps);
  return found;
}

__attribute__((visibility("default"))) int transform(int threads) {
  const int n = 48;
  if (threads > 0) {
    fftw_init_threads();
    fftw_plan_with_nthreads(threads);
  }
  double* field = fftw_alloc_real(n * n * n);
  fftw_complex* spectrum = fftw_alloc_complex(n * n * (n / 2 + 1));
  fftw_plan large = fftw_plan_dft_r2c_3d(n, n, n, field, spectrum, FFTW_ESTIMATE);
  fftw_plan tiny = fftw_plan_dft_r2c_1d(8, field, spectrum, FFTW_ESTIMATE);
  double sum = 0;
  for (int index = 0; index < n * n * n; ++index) sum += field[index] = index % 1009;
  fftw_execute(tiny);
  for (int call = 0; call < 3; ++call) fftw_execute(large);
  const int is_right = fabs(spectrum[0][0] - sum) < 1e-6;
  fftw_destroy_plan(large);
  fftw_destroy_plan(tiny);
  fftw_free(field);
  fftw_free(spectrum);
  return is_right && !has_loaded_mpi() ? 0 : 3;
}

int main(int argc, char** argv) { return transform(argc > 1 ? atoi(argv[1]) : 0); }
