// On 5 ranks: rank 1 dies before a resilient call, rank 0 under a simulation, and rank 4 while that is set up
// again. The launcher's status says nothing once a rank is killed, so the survivors print their verdict.
#include <complex.h>
#include <poolfft.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(condition) check(condition, #condition, __LINE__)
#define SUCCEEDS(call) CHECK((call) == POOLFFT_SUCCESS)

static const int64_t shape[3] = {8, 6, 4};
enum { plane = 6 * 4, points = 8 * plane };

static void check(int holds, const char* condition, int line) {
  if (holds) return;
  fprintf(stderr, "WRONG: line %d: not %s. Last error: %s\n", line, condition, poolfft_last_error());
  _Exit(1);
}

static double z_of(const poolfft_box* slab, int64_t offset) {
  const int64_t z = slab->start[0] + offset / plane;
  return (double)z;
}

static int fill(const poolfft_box* box, void* values, void* calls) {
  for (int64_t i = 0; i < box->shape[0] * plane; ++i) ((double complex*)values)[i] = z_of(box, i);
  if (calls != NULL) ++*(int*)calls;
  return 0;
}

static poolfft_runtime* survive_in_a_call(const poolfft_runtime* runtime) {
  const poolfft_plan_options options = {.size = sizeof options, .resilient = 1};
  poolfft_plan* plan = NULL;
  poolfft_recovery* recovery = NULL;
  int reloads = 0;
  SUCCEEDS(poolfft_plan_create(&plan, runtime, POOLFFT_COMPLEX_DOUBLE, shape, &options));
  SUCCEEDS(poolfft_plan_set_reload(plan, fill, &reloads));
  const poolfft_box box = poolfft_plan_layout(plan, POOLFFT_INPUT).box;
  double complex field[points] = {0};
  // One rank's mistake must not spoil a later recovery.
  CHECK(poolfft_forward(plan, field, box.start[0] == 0 ? NULL : field, NULL) == POOLFFT_ERROR_ARGUMENT);
  for (int call = 0; call < 2; ++call) {
    CHECK(recovery == NULL);
    fill(&box, field, NULL);
    if (call == 1 && poolfft_runtime_rank(runtime) == 1) raise(SIGKILL);
    SUCCEEDS(poolfft_forward(plan, field, field, NULL));
    SUCCEEDS(poolfft_plan_recovery(&recovery, plan));
  }
  int lost = -1;
  CHECK(poolfft_recovery_lost(recovery, &lost, 0) == 1 && lost == -1);
  CHECK(poolfft_recovery_lost(recovery, &lost, 1) == 1 && lost == 1 && reloads == 1);
  CHECK(poolfft_recovery_result(recovery, 1) == NULL);
  poolfft_plan_destroy(plan);
  poolfft_runtime* survivors = NULL;
  SUCCEEDS(poolfft_recovery_plan(&plan, recovery));
  SUCCEEDS(poolfft_recovery_runtime(&survivors, recovery));
  const double complex* const source = poolfft_recovery_source(recovery, 0);
  const double complex* const result = poolfft_recovery_result(recovery, 0);
  CHECK(source[0] == (double)poolfft_plan_layout(plan, POOLFFT_INPUT).box.start[0]);
  if (poolfft_runtime_rank(survivors) == 0)
    CHECK(cabs(result[0] - 3.5 * points) + cabs(field[0] - result[0]) < 1e-9);
  poolfft_plan_destroy(plan);
  poolfft_recovery_destroy(recovery);
  return survivors;
}

struct Simulation {
  poolfft_plan* plan;
  poolfft_box box;
  double complex field[points];
  int step;
  int first_rank;
};

static int set_up(poolfft_state* state, const poolfft_runtime* runtime, void* context) {
  struct Simulation* const own = context;
  poolfft_plan_destroy(own->plan);
  const poolfft_plan_options options = {.size = sizeof options, .resilient = 1};
  if (poolfft_plan_create(&own->plan, runtime, POOLFFT_COMPLEX_DOUBLE, shape, &options) != POOLFFT_SUCCESS)
    return 1;
  if (poolfft_state_is_restoring(state) && own->first_rank == 4) {
    // So that the others meet the loss in their call, and not while they plan.
    for (const double start = MPI_Wtime(); MPI_Wtime() < start + 0.2;) {
    }
    raise(SIGKILL);
  }
  double complex kernel[points] = {0};
  if (poolfft_forward(own->plan, kernel, kernel, NULL) != POOLFFT_SUCCESS) return 1;
  own->box = poolfft_plan_layout(own->plan, POOLFFT_INPUT).box;
  if (!poolfft_state_is_restoring(state)) fill(&own->box, own->field, NULL);
  return poolfft_state_add(state, "field", own->plan, POOLFFT_INPUT, own->field, 0) ||
         poolfft_state_add_value(state, "step", &own->step, sizeof own->step);
}

int main(void) {
  MPI_Init(NULL, NULL);
  poolfft_runtime* runtime = NULL;
  SUCCEEDS(poolfft_runtime_create(&runtime, MPI_COMM_WORLD, NULL));
  const int first_rank = poolfft_runtime_rank(runtime);
  runtime = survive_in_a_call(runtime);

  struct Simulation own = {.first_rank = first_rank};
  poolfft_state* state = NULL;
  int has_changed = 1;
  CHECK(poolfft_state_create(&state, runtime, NULL, NULL) == POOLFFT_ERROR_ARGUMENT);
  SUCCEEDS(poolfft_state_create(&state, runtime, set_up, &own));
  SUCCEEDS(poolfft_state_rebalance(state, 0, &has_changed));
  CHECK(!has_changed && poolfft_state_speed(state, 2) == 1);
  while (own.step < 4) {
    for (int i = 0; i < points; ++i) own.field[i] += 10;
    if (++own.step == 3 && first_rank == 0) raise(SIGKILL);
    if (own.step % 2 != 0 || poolfft_state_save(state) == POOLFFT_SUCCESS) continue;
    SUCCEEDS(poolfft_state_recover(state, &has_changed));
    CHECK(has_changed && own.step == 2);
  }
  int lost = -1;
  CHECK(poolfft_state_lost(state, &lost, 1) == 2 && lost == 0 && own.box.shape[0] == 4);
  for (int i = 0; i < 4 * plane; ++i) CHECK(own.field[i] == z_of(&own.box, i) + 40);

  SUCCEEDS(poolfft_state_runtime(&runtime, state));
  int right = 1;
  MPI_Allreduce(MPI_IN_PLACE, &right, 1, MPI_INT, MPI_SUM, poolfft_runtime_communicator(runtime));
  printf("right on %d ranks\n", right);
  fflush(stdout);
  _Exit(0);  // MPI_Finalize may wait for the dead.
}
