// Times single plans, with and without poolfft, in one process. Run it under `poolfft run`.
//
// Each line of the input is a problem: PRECISION KIND SHAPE COUNT LAYOUT THREADS, as "d c2c 64x64 3 ic 1".
// The layout is in place or not (i, o), and its transforms lie consecutively or mixed (c, m).
#include <dlfcn.h>
#include <fftw3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

typedef struct {
  char precision, kind[4], layout[3];
  int rank, n[4], count, threads;
} Problem;

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void* function(void* library, const Problem* problem, const char* name) {
  char full[64];
  snprintf(full, sizeof full, "fftw%s_%s", problem->precision == 's' ? "f" : "", name);
  return dlsym(library, full);
}

static void* make_plan(void* library, const Problem* p, void* in, void* out, unsigned flags) {
  const int is_mixed = p->layout[1] == 'm';
  int points = 1;
  for (int axis = 0; axis < p->rank; ++axis) points *= p->n[axis];
  const int half = points / p->n[p->rank - 1] * (p->n[p->rank - 1] / 2 + 1);
  const int stride = is_mixed ? p->count : 1;
  const int whole = is_mixed ? 1 : points;
  const int spectrum = is_mixed ? 1 : half;
  const int reals = is_mixed || in != out ? whole : 2 * half;
  const fftw_r2r_kind kind =
      p->kind[0] == 'd' ? (fftw_r2r_kind)(FFTW_REDFT00 + p->kind[2] - '0') : FFTW_REDFT10;
  const fftw_r2r_kind kinds[] = {kind, kind, kind, kind};
#define PLAN(name, in_distance, out_distance, ...)         \
  ((__typeof__(&fftw_##name))function(library, p, #name))( \
      p->rank, p->n, p->count, in, NULL, stride, in_distance, out, NULL, stride, out_distance, __VA_ARGS__)
  if (strcmp(p->kind, "c2c") == 0) return PLAN(plan_many_dft, whole, whole, FFTW_FORWARD, flags);
  if (strcmp(p->kind, "r2c") == 0) return PLAN(plan_many_dft_r2c, reals, spectrum, flags);
  if (strcmp(p->kind, "c2r") == 0) return PLAN(plan_many_dft_c2r, spectrum, reals, flags);
  return PLAN(plan_many_r2r, whole, whole, kinds, flags);
}

static void compare(const Problem* problem, unsigned flags) {
  void* libraries[] = {dlopen(problem->precision == 's' ? "libfftw3f.so.3" : "libfftw3.so.3", RTLD_LAZY),
                       RTLD_DEFAULT};
  size_t bytes = 16 * (size_t)problem->count;
  for (int axis = 0; axis < problem->rank; ++axis) bytes *= problem->n[axis];
  void* in = fftw_malloc(bytes);
  void* out = problem->layout[0] == 'i' ? in : fftw_malloc(bytes);
  fftw_plan_with_nthreads(problem->threads);
  fftwf_plan_with_nthreads(problem->threads);
  void* plans[2];
  void (*execute[2])(void*);
  double planning[2];
  double best[] = {1e9, 1e9};
  // poolfft plans first, without FFTW's wisdom. What it leaves to FFTW is then the same plan on both sides.
  for (int side = 1; side >= 0; --side) {
    const double start = now();
    plans[side] = make_plan(libraries[side], problem, in, out, flags);
    planning[side] = now() - start;
    execute[side] = (void (*)(void*))function(libraries[side], problem, "execute");
  }
  // Zeros stay zeros, however often they are transformed.
  memset(in, 0, bytes);
  const int calls = 1 + (int)(200000 / bytes);
  const double start = now();
  for (int round = 0; round < 4 || now() - start < 0.015; ++round) {
    for (int side = 0; side < 2; ++side) {
      const double before = now();
      for (int call = 0; call < calls; ++call) execute[side](plans[side]);
      const double seconds = (now() - before) / calls;
      if (seconds < best[side]) best[side] = seconds;
    }
  }
  printf("%12.0f %12.0f %6.2f %9.2f %9.2f\n", best[0] * 1e9, best[1] * 1e9, best[0] / best[1],
         planning[0] * 1e3, planning[1] * 1e3);
  for (int side = 0; side < 2; ++side)
    ((void (*)(void*))function(libraries[side], problem, "destroy_plan"))(plans[side]);
  if (out != in) fftw_free(out);
  fftw_free(in);
}

int main(int argc, char** argv) {
  const unsigned flags = argc > 1 && strcmp(argv[1], "estimate") == 0 ? FFTW_ESTIMATE : FFTW_MEASURE;
  fftw_init_threads();
  fftwf_init_threads();
  printf("%-34s %12s %12s %6s %9s %9s\n", "problem", "FFTW ns", "poolfft ns", "ratio", "plan ms", "plan ms");
  Problem p;
  for (char shape[64];
       scanf(" %c %3s %63s %d %2s %d", &p.precision, p.kind, shape, &p.count, p.layout, &p.threads) == 6;) {
    p.rank = sscanf(shape, "%dx%dx%dx%d", &p.n[0], &p.n[1], &p.n[2], &p.n[3]);
    printf("%c %s %-16s %6d %s %d ", p.precision, p.kind, shape, p.count, p.layout, p.threads);
    compare(&p, flags);
    fflush(stdout);
  }
  return 0;
}
