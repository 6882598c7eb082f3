// It calls only functions that poolfft takes over, so that the linker may drop FFTW.
#include <fftw3.h>

int main(void) {
  fftw_complex line[16] = {{2, 0}};
  fftw_plan plan = fftw_plan_dft_1d(16, line, line, FFTW_FORWARD, FFTW_ESTIMATE);
  fftw_execute(plan);
  fftw_destroy_plan(plan);
  return line[15][0] == 2 ? 0 : 1;
}
