// What FFTW allows a program to do. The argument names one habit, and the status is 0 if all went well.
#include <dlfcn.h>
#include <fenv.h>
#include <fftw3.h>
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { n = 30, points = n * n * n, threads = 8 };

static void require(int holds) {
  if (!holds) _exit(3);
}

static fftw_plan plan_cube(void) {
  return fftw_plan_dft_3d(n, n, n, NULL, NULL, FFTW_FORWARD, FFTW_ESTIMATE);
}

static void transform_ones(fftw_plan plan) {
  require(plan != NULL);
  fftw_complex* values = fftw_alloc_complex(points);
  for (int index = 0; index < points; ++index) values[index][0] = values[index][1] = 1;
  fftw_execute_dft(plan, values, values);
  require(fabs(values[0][0] - points) < 1e-9 && fabs(values[1][0]) < 1e-9);
  fftw_free(values);
}

static void plan_and_transform(void) {
  fftw_plan plan = plan_cube();
  transform_ones(plan);
  fftw_destroy_plan(plan);
}

/// As `gfortran -ffpe-trap=invalid,zero,overflow` does.
static void trap_arithmetic_errors(void) {
  feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
  plan_and_transform();
}

static atomic_int busy_threads = threads;

static void* execute_for_a_while(void* plan) {
  for (int call = 0; call < 20; ++call) transform_ones(plan);
  --busy_threads;
  return NULL;
}

/// Threads that execute at once make poolfft start runtimes, and plan on them.
static void fork_beside_threads(void) {
  pthread_t others[threads];
  fftw_plan plan = plan_cube();
  for (int index = 0; index < threads; ++index)
    pthread_create(&others[index], NULL, execute_for_a_while, plan);
  for (int children = 0; children < 40 && busy_threads > 0; ++children) {
    if (fork() != 0) continue;
    alarm(30);
    transform_ones(plan);
    plan_and_transform();
    _exit(0);
  }
  for (int index = 0; index < threads; ++index) pthread_join(others[index], NULL);
  for (int status = 0; wait(&status) > 0;) require(status == 0);
}

static void* plan_at_once(void* start) {
  // poolfft leaves this prime to FFTW at a glance, so that such threads reach FFTW's planner first.
  static atomic_int plans;
  const int length = ++plans % 2 == 0 ? n : 4099;
  pthread_barrier_wait(start);
  fftw_plan plan = fftw_plan_dft_2d(n, length, NULL, NULL, FFTW_FORWARD, FFTW_ESTIMATE);
  require(plan != NULL);
  fftw_destroy_plan(plan);
  return NULL;
}

/// FFTW builds its planner in the first call that needs it, and again after each cleanup.
static void plan_on_threads(void) {
  pthread_barrier_t start;
  pthread_barrier_init(&start, NULL, threads);
  fftw_make_planner_thread_safe();
  for (int round = 0; round < 100; ++round) {
    pthread_t others[threads];
    for (int index = 0; index < threads; ++index) pthread_create(&others[index], NULL, plan_at_once, &start);
    for (int index = 0; index < threads; ++index) pthread_join(others[index], NULL);
    fftw_cleanup();
  }
}

/// As Python's ctypes does. Such a host executes its plans out of poolfft's sight.
static void plan_through_a_handle(void) {
  void* library = dlopen("libfftw3.so.3", RTLD_LAZY);
#define PLAN(name, ...)                                \
  do {                                                 \
    __typeof__(&(name)) planner = NULL;                \
    *(void**)&planner = dlsym(library, #name);         \
    require(planner(__VA_ARGS__, FFTW_ESTIMATE) != 0); \
  } while (0)
  PLAN(fftw_plan_dft_2d, n, n, NULL, NULL, FFTW_FORWARD);
  PLAN(fftw_plan_dft_r2c_2d, n, n, NULL, NULL);
  PLAN(fftw_plan_dft_c2r_2d, n, n, NULL, NULL);
  PLAN(fftw_plan_r2r_2d, n, n, NULL, NULL, FFTW_REDFT10, FFTW_REDFT10);
}

int main(int argc, char** argv) {
  require(argc == 2);
  if (strcmp(argv[1], "trap") == 0) trap_arithmetic_errors();
  if (strcmp(argv[1], "fork") == 0) fork_beside_threads();
  if (strcmp(argv[1], "planners") == 0) plan_on_threads();
  if (strcmp(argv[1], "handle") == 0) plan_through_a_handle();
  return 0;
}
