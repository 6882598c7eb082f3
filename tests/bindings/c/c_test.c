// The C interface on 3 ranks, against direct sums. The sizes differ so that swapped axes show.
#include <complex.h>
#include <math.h>
#include <poolfft.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) check(condition, #condition, __LINE__)
#define SUCCEEDS(call) CHECK((call) == POOLFFT_SUCCESS)
#define FAILS(call, status, text) CHECK((call) == (status) && strstr(poolfft_last_error(), text) != NULL)
#define FOR_POINTS(box)                                                        \
  for (int64_t z = (box).start[0]; z < (box).start[0] + (box).shape[0]; ++z)   \
    for (int64_t y = (box).start[1]; y < (box).start[1] + (box).shape[1]; ++y) \
      for (int64_t x = (box).start[2]; x < (box).start[2] + (box).shape[2]; ++x)
#define AT(side)                                                                                   \
  ((z - (side).box.start[0]) * (side).strides[0] + (y - (side).box.start[1]) * (side).strides[1] + \
   (x - (side).box.start[2]) * (side).strides[2])

enum { nz = 6, ny = 5, nx = 8, points = nz * ny * nx, room = 4 * points };
static const int64_t shape[3] = {nz, ny, nx};
static const poolfft_box grid = {{0, 0, 0}, {nz, ny, nx}};
static const double pi = 3.14159265358979323846;
static poolfft_runtime* runtime;
static int rank;

static void check(int holds, const char* condition, int line) {
  if (holds) return;
  fprintf(stderr, "line %d: not %s. Last error: %s\n", line, condition, poolfft_last_error());
  exit(1);
}

static int is_near(double complex value, double complex expected) { return cabs(value - expected) < 1e-11; }

static double field(int64_t z, int64_t y, int64_t x) { return sin((double)(z * z + 3 * y * x + x + 1)); }

/// Of the field, padded to `length` along x.
static double complex spectrum(int64_t kz, int64_t ky, int64_t kx, int length) {
  double complex sum = 0;
  FOR_POINTS(grid) {
    sum += field(z, y, x) *
           cexp(-2 * pi * I * ((double)(z * kz) / nz + (double)(y * ky) / ny + (double)(x * kx) / length));
  }
  return sum;
}

static poolfft_plan* plan;
static poolfft_layout in;
static poolfft_layout out;

static void make_plan(poolfft_type type, poolfft_plan_options options) {
  options.size = sizeof options;
  poolfft_plan_destroy(plan);
  SUCCEEDS(poolfft_plan_create(&plan, runtime, type, shape, &options));
  in = poolfft_plan_layout(plan, POOLFFT_INPUT);
  out = poolfft_plan_layout(plan, POOLFFT_OUTPUT);
}

static void fill(double* u) { FOR_POINTS(in.box) u[AT(in)] = field(z, y, x); }

static void test_given_boxes_strides_and_batches(void) {
  const poolfft_box mine = {{0, 2 * rank, 0}, {nz, rank == 2 ? 0 : 2 + rank, nx}};
  const int64_t strides[3] = {1, 2 * nz * nx, nz};
  make_plan(POOLFFT_COMPLEX_DOUBLE,
            (poolfft_plan_options){.input = &mine, .input_strides = strides, .norm = POOLFFT_NORM_ORTHO});
  CHECK(rank == 2 ? in.elements == 0 : memcmp(&in.box, &mine, sizeof mine) == 0 && in.strides[2] == nz);
  static double complex own[room];
  void* fields[2] = {own, poolfft_make_input(plan)};
  void* spectra[2] = {poolfft_make_output(plan), poolfft_make_output(plan)};
  CHECK(fields[1] != NULL && spectra[0] != NULL && spectra[0] != spectra[1]);
  double complex* shared = fields[1];
  FOR_POINTS(in.box) shared[AT(in)] = I * (own[AT(in)] = field(z, y, x));

  SUCCEEDS(poolfft_forward_batch(plan, 2, fields, spectra, NULL));
  FOR_POINTS(out.box) {
    CHECK(is_near(((double complex*)spectra[0])[AT(out)], spectrum(z, y, x, nx) / sqrt(points)));
    CHECK(is_near(((double complex*)spectra[1])[AT(out)], I * spectrum(z, y, x, nx) / sqrt(points)));
  }
  const poolfft_call_options unscaled = {.size = sizeof unscaled, .norm = POOLFFT_NORM_NONE};
  SUCCEEDS(poolfft_backward_batch(plan, 2, spectra, fields, &unscaled));
  FOR_POINTS(in.box) CHECK(is_near(shared[AT(in)], I * field(z, y, x) * sqrt(points)));

  SUCCEEDS(poolfft_free(fields[1]));
  SUCCEEDS(poolfft_free(spectra[0]));
  SUCCEEDS(poolfft_free(spectra[1]));
  FAILS(poolfft_free(spectra[1]), POOLFFT_ERROR_ARGUMENT, "freed before");
}

static void test_real_in_place(void) {
  make_plan(POOLFFT_FLOAT, (poolfft_plan_options){.real_axis = POOLFFT_AXIS_Z});
  CHECK(out.shape[0] == nz / 2 + 1 && out.type == POOLFFT_COMPLEX_FLOAT && out.element_bytes == 8);
  CHECK(poolfft_plan_buffer_size(plan) >= 2 * out.elements);
  CHECK(poolfft_plan_wavenumber(plan, POOLFFT_AXIS_Z, 3) == 3 &&
        poolfft_plan_wavenumber(plan, POOLFFT_AXIS_X, 7) == -1);
  float* u = poolfft_make_buffer(plan);
  FOR_POINTS(in.box) u[AT(in)] = (float)field(z, y, x);
  SUCCEEDS(poolfft_forward(plan, u, u, NULL));
  FOR_POINTS(out.box) CHECK(cabs(((float complex*)u)[AT(out)] - spectrum(z, y, x, nx)) < 2e-5);
  SUCCEEDS(poolfft_backward(plan, u, u, NULL));
  FOR_POINTS(in.box) CHECK(fabs(u[AT(in)] - field(z, y, x)) < 1e-6);
  SUCCEEDS(poolfft_free(u));
}

static void test_other_kinds(void) {
  double u[room];
  double v[room];
  double complex w[room];
  make_plan(POOLFFT_DOUBLE, (poolfft_plan_options){.padded_shape = {0, 0, 12}, .modes = {0, 0, 5}});
  CHECK(out.shape[2] == 3);
  fill(u);
  SUCCEEDS(poolfft_forward(plan, u, w, NULL));
  FOR_POINTS(out.box) CHECK(is_near(w[AT(out)], spectrum(z, y, x, 12)));

  make_plan(POOLFFT_DOUBLE,
            (poolfft_plan_options){.purpose = POOLFFT_REAL_TO_REAL,
                                   .kinds = {POOLFFT_KIND_DCT2, POOLFFT_KIND_NONE, POOLFFT_KIND_NONE}});
  CHECK(out.type == POOLFFT_DOUBLE);
  fill(u);
  SUCCEEDS(poolfft_forward(plan, u, v, NULL));
  FOR_POINTS(out.box) {
    double sum = 0;
    for (int n = 0; n < nz; ++n) sum += 2 * field(n, y, x) * cos(pi * (double)z * (n + 0.5) / nz);
    CHECK(is_near(v[AT(out)], sum));
  }

  const poolfft_box columns = {{0, 0, 3 * rank}, {nz, ny, rank == 2 ? 2 : 3}};
  make_plan(POOLFFT_DOUBLE, (poolfft_plan_options){.purpose = POOLFFT_REDISTRIBUTION, .output = &columns});
  fill(u);
  SUCCEEDS(poolfft_forward(plan, u, v, NULL));
  FOR_POINTS(columns) CHECK(v[AT(out)] == field(z, y, x));
}

static poolfft_layout layout_in(const poolfft_tile* tile, int array) {
  poolfft_layout layout = {.box = tile->box};
  memcpy(layout.strides, tile->arrays[array].strides, sizeof layout.strides);
  return layout;
}

/// Moves the field by the three distances in `context`.
static int shift(const poolfft_tile* tile, void* context) {
  const poolfft_layout layout = layout_in(tile, 0);
  FOR_POINTS(tile->box) {
    const int64_t index[3] = {z, y, x};
    double turns = 0;
    for (int axis = 0; axis < 3; ++axis)
      turns += ((int*)context)[axis] * tile->wavenumbers[axis][index[axis] - tile->box.start[axis]] /
               (double)shape[axis];
    ((double complex*)tile->arrays[0].data)[AT(layout)] *= cexp(2 * pi * I * turns);
  }
  return 0;
}

static int give_up(const poolfft_tile* tile, void* context) { return tile != context ? 7 : 0; }

static int count_and_sum(const poolfft_tile* tile, void* context) {
  (void)context;
  const poolfft_layout layout = layout_in(tile, 0);
  tile->results[0] = tile->results[1] = 0;
  FOR_POINTS(tile->box) {
    tile->results[0] += 1;
    tile->results[1] += ((double*)tile->arrays[0].data)[AT(layout)];
  }
  return 0;
}

static int subtract_mean(const poolfft_tile* tile, void* graph) {
  const poolfft_layout from = layout_in(tile, 0);
  const poolfft_layout to = layout_in(tile, 1);
  double sum = 0;
  if (poolfft_graph_value(graph, 0, 1, &sum) != POOLFFT_SUCCESS) return 1;
  FOR_POINTS(tile->box)
  ((double*)tile->arrays[1].data)[AT(to)] = ((double*)tile->arrays[0].data)[AT(from)] - sum / points;
  return 0;
}

static void test_convolution_and_graph(void) {
  double u[room];
  double v[room];
  double complex w[room];
  int distances[3] = {1, 2, 3};
  make_plan(POOLFFT_DOUBLE, (poolfft_plan_options){0});
  fill(u);
  SUCCEEDS(poolfft_convolve(plan, u, v, shift, distances, NULL));
  FOR_POINTS(in.box) CHECK(is_near(v[AT(in)], field((z + 1) % nz, (y + 2) % ny, (x + 3) % nx)));
  FAILS(poolfft_convolve(plan, u, v, give_up, NULL, NULL), POOLFFT_ERROR_FAILURE, "returned 7");

  poolfft_graph* graph = NULL;
  poolfft_future* future = NULL;
  const poolfft_access arrays[2] = {{u, sizeof *u, 0}, {v, sizeof *v, 1}};
  const poolfft_call_options movable = {.size = sizeof movable, .movable = 1};
  int reduction = -1;
  SUCCEEDS(poolfft_graph_create(&graph, runtime));
  SUCCEEDS(poolfft_graph_reduce(graph, plan, POOLFFT_INPUT, 1, arrays, count_and_sum, NULL, POOLFFT_SUM, 2,
                                &reduction, NULL));
  SUCCEEDS(poolfft_graph_await(graph, reduction));
  SUCCEEDS(poolfft_graph_apply(graph, plan, POOLFFT_INPUT, 2, arrays, subtract_mean, graph, NULL));
  SUCCEEDS(poolfft_graph_forward(graph, plan, v, w, NULL));
  SUCCEEDS(poolfft_graph_backward(graph, plan, w, u, NULL));
  SUCCEEDS(poolfft_graph_convolve(graph, plan, u, u, shift, distances, &movable));
  SUCCEEDS(poolfft_submit(&future, graph));
  for (int is_done = 0; !is_done;) SUCCEEDS(poolfft_test(future, &is_done));
  SUCCEEDS(poolfft_wait(future));
  const double complex mean = spectrum(0, 0, 0, nx) / points;
  FOR_POINTS(in.box) CHECK(is_near(u[AT(in)], field((z + 1) % nz, (y + 2) % ny, (x + 3) % nx) - mean));
  double count = 0;
  SUCCEEDS(poolfft_graph_value(graph, reduction, 0, &count));
  CHECK(count == points);
  FAILS(poolfft_graph_await(graph, 1), POOLFFT_ERROR_ARGUMENT, "no reduction");

  poolfft_statistics* statistics = NULL;
  SUCCEEDS(poolfft_graph_statistics(&statistics, graph));
  CHECK(poolfft_statistics_tasks(statistics) > 0 && poolfft_statistics_seconds(statistics) > 0);
  CHECK(strstr(poolfft_statistics_json(statistics), "\"owner\"") != NULL);
  poolfft_statistics_destroy(statistics);
  poolfft_future_destroy(future);
  poolfft_graph_destroy(graph);
}

static void test_errors(void) {
  double u[room] = {0};
  double complex w[room];
  int at_fault[2] = {-1, -1};
  make_plan(POOLFFT_DOUBLE, (poolfft_plan_options){0});
  FAILS(poolfft_forward(plan, rank == 1 ? NULL : u, w, NULL), POOLFFT_ERROR_ARGUMENT, "null pointer");
  CHECK(poolfft_last_error_ranks(at_fault, 2) == 1 && at_fault[0] == 1 && at_fault[1] == -1);
  SUCCEEDS(poolfft_forward(plan, u, w, NULL));
  FAILS(poolfft_forward(NULL, u, w, NULL), POOLFFT_ERROR_ARGUMENT, "the plan is");
  FAILS(poolfft_convolve(plan, u, u, NULL, NULL, NULL), POOLFFT_ERROR_ARGUMENT, "the function is");
  CHECK(poolfft_make_input(NULL) == NULL);

  poolfft_plan* other = plan;
  FAILS(poolfft_plan_create(&other, runtime, POOLFFT_FLOAT, (int64_t[]){1, 1, 1 << 25}, NULL),
        POOLFFT_ERROR_LIMIT, "2^24");
  CHECK(other == NULL);
  FAILS(poolfft_plan_create(&other, runtime, 0, shape, NULL), POOLFFT_ERROR_ARGUMENT, "poolfft_type");
  FAILS(poolfft_plan_create(&other, runtime, POOLFFT_FLOAT, shape, &(poolfft_plan_options){0}),
        POOLFFT_ERROR_ARGUMENT, "size");
}

static void test_tuning(void) {
  const char* path = "c_test_wisdom.json";
  if (rank > 0) return;
  remove(path);
  const poolfft_runtime_options options = {.size = sizeof options, .workers = 1, .wisdom = path};
  const poolfft_plan_options measured = {.size = sizeof measured, .tuning_seconds = 30};
  poolfft_runtime* alone = NULL;
  poolfft_plan* tuned = NULL;
  SUCCEEDS(poolfft_runtime_create_alone(&alone, &options));
  const poolfft_plan_options negative = {.size = sizeof negative, .tolerance = -1};
  FAILS(poolfft_plan_create(&tuned, alone, POOLFFT_DOUBLE, (int64_t[]){4, 4, 4}, &negative),
        POOLFFT_ERROR_ARGUMENT, "tolerance is -1");
  SUCCEEDS(poolfft_plan_create(&tuned, alone, POOLFFT_FLOAT, shape, &measured));
  CHECK(remove(path) == 0);
  poolfft_plan_destroy(tuned);
  poolfft_runtime_destroy(alone);
}

/// Adds the trip's number times its field to the array, and doubles the field.
static int accumulate(const poolfft_tile* tile, void* context) {
  (void)context;
  const poolfft_view* const views = tile->arrays;
  const poolfft_box local = {{0}, {tile->box.shape[0], tile->box.shape[1], tile->box.shape[2]}};
  FOR_POINTS(local) {
    double* const value = (double*)views[0].data + z * views[0].strides[0] + y * views[0].strides[1] + x;
    ((double*)views[1].data)[z * views[1].strides[0] + y * views[1].strides[1] + x] +=
        (double)tile->batch_index * *value;
    *value *= 2;
  }
  return tile->box.shape[0] == nz && !tile->is_packed ? 0 : 1;
}

static void test_sphere_through_space(void) {
  const poolfft_sphere sphere = {.cutoff = 2};
  make_plan(POOLFFT_DOUBLE, (poolfft_plan_options){.sphere = &sphere});
  CHECK(out.shape[0] == 1 && out.shape[2] == 17);
  double complex* const bands = poolfft_make_batch(plan, POOLFFT_OUTPUT, 3);
  void* const each[3] = {bands, bands + out.elements, bands + 2 * out.elements};
  double u[room];
  double total[room] = {0};
  fill(u);
  for (int band = 0; band < 3; ++band) SUCCEEDS(poolfft_forward(plan, u, each[band], NULL));
  SUCCEEDS(poolfft_backward(plan, bands, u, NULL));

  const poolfft_access array = {total, sizeof(double), 1};
  const poolfft_fields fields = {3, 1, each, 1, each, 1, &array};
  const poolfft_call_options options = {.size = sizeof options, .movable = 1, .whole_lines = POOLFFT_AXIS_Z};
  SUCCEEDS(poolfft_through_space(plan, &fields, accumulate, NULL, &options));
  int64_t k[17][3];
  SUCCEEDS(poolfft_plan_wavenumbers(plan, &k[0][0]));
  for (int64_t mode = 0; mode < out.elements; ++mode)
    CHECK(is_near(bands[2 * out.elements + mode], 2 * spectrum(k[mode][0], k[mode][1], k[mode][2], nx)));
  FOR_POINTS(in.box) CHECK(is_near(total[AT(in)], 3 * u[AT(in)]));
  SUCCEEDS(poolfft_free(bands));

  const int64_t twice[2][3] = {{1, rank, 0}, {1, rank, 0}};
  const poolfft_mode_list list = {&twice[0][0], 2};
  poolfft_plan* other = NULL;
  FAILS(poolfft_plan_create(&other, runtime, POOLFFT_DOUBLE, shape,
                            &(poolfft_plan_options){sizeof(poolfft_plan_options), .mode_list = &list}),
        POOLFFT_ERROR_ARGUMENT, "(1, 0, 0) is listed twice");
  SUCCEEDS(poolfft_plan_create_2d(&other, runtime, POOLFFT_DOUBLE, shape, NULL));
  const poolfft_layout plane = poolfft_plan_layout(other, POOLFFT_OUTPUT);
  CHECK(plane.shape[0] == 1 && plane.shape[1] == nz && plane.shape[2] == ny / 2 + 1 &&
        plane.box.shape[1] == 2);
  poolfft_plan_destroy(other);
}

static void test_options_of_spectra(void) {
  double complex u[room];
  double complex w[room];
  make_plan(POOLFFT_COMPLEX_DOUBLE, (poolfft_plan_options){.modes = {0, 0, 4}, .split_nyquist = 1});
  FOR_POINTS(in.box) u[AT(in)] = field(z, y, x);
  SUCCEEDS(poolfft_forward(plan, u, w, NULL));
  FOR_POINTS(out.box) {
    if (x == 2) CHECK(is_near(w[AT(out)], spectrum(z, y, 2, nx) + spectrum(z, y, -2, nx)));
  }

  const poolfft_sphere along_x = {.cutoff = 2, .basis = {{3, 0, 0}, {0, 3, 0}, {0, 0, 1}}};
  make_plan(POOLFFT_COMPLEX_DOUBLE, (poolfft_plan_options){.sphere = &along_x});
  CHECK(out.shape[2] == 5);
  FAILS(poolfft_plan_wavenumber(plan, POOLFFT_AXIS_X, 0), 0, "use poolfft_plan_wavenumbers");
  const poolfft_fields too_many = {.trips = 1, .inputs = 1025};
  FAILS(poolfft_through_space(plan, &too_many, accumulate, NULL, NULL), POOLFFT_ERROR_ARGUMENT,
        "1 to 1024 inputs");
}

static int fail_to_set_up(poolfft_state* state, const poolfft_runtime* current, void* context) {
  (void)state;
  (void)current;
  (void)context;
  return 7;
}

static void test_failing_set_up(void) {
  poolfft_state* state = NULL;
  FAILS(poolfft_state_create(&state, runtime, fail_to_set_up, NULL), POOLFFT_ERROR_FAILURE,
        "the set-up returned 7");
  CHECK(state == NULL);
}

static void test_older_and_newer_programs(void) {
  struct {
    poolfft_runtime_options known;
    int64_t added;
  } newer = {{.size = sizeof newer, .workers = 1, .policy = "no such"}, 1};
  poolfft_runtime* alone = NULL;
  FAILS(poolfft_runtime_create_alone(&alone, &newer.known), POOLFFT_ERROR_UNAVAILABLE, "newer");
  newer.added = 0;
  FAILS(poolfft_runtime_create_alone(&alone, &newer.known), POOLFFT_ERROR_SETTING, "no such");
  newer.known.size = offsetof(poolfft_runtime_options, policy);
  SUCCEEDS(poolfft_runtime_create_alone(&alone, &newer.known));
  CHECK(poolfft_runtime_ranks(alone) == 1 && poolfft_runtime_workers(alone) == 1);
  poolfft_runtime_destroy(alone);
}

int main(int argc, char** argv) {
  FAILS(poolfft_runtime_create_fortran(&runtime, 0, NULL), POOLFFT_ERROR_ARGUMENT, "MPI_Init");
  MPI_Init(&argc, &argv);
  const poolfft_runtime_options options = {.size = sizeof options, .workers = 1, .policy = "owner"};
  SUCCEEDS(poolfft_runtime_create(&runtime, MPI_COMM_WORLD, &options));
  rank = poolfft_runtime_rank(runtime);
  CHECK(poolfft_runtime_ranks(runtime) == 3);

  test_given_boxes_strides_and_batches();
  test_real_in_place();
  test_other_kinds();
  test_convolution_and_graph();
  test_sphere_through_space();
  test_options_of_spectra();
  test_failing_set_up();
  test_errors();
  test_tuning();
  test_older_and_newer_programs();

  poolfft_runtime_destroy(runtime);
  MPI_Finalize();
  poolfft_plan_destroy(plan);
  return 0;
}
