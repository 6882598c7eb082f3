// poolfft's C interface. Shapes, boxes and strides are {z, y, x}, x fastest, and indices count from 0.
//
// Creating, allocating, transforming and reading statistics are collective, in one order on all ranks.
// Destroying is not, takes NULL, and may happen in any order, also after MPI_Finalize.
//
// Option structs only ever gain fields, at the end. Set `size` to the struct's size, and leave at zero what
// you do not need: zero always means the default, as does a NULL pointer to the struct. A
// poolfft_tile may gain fields too. The other structs never change.
#ifndef POOLFFT_H
#define POOLFFT_H

// A program that defines this needs nothing of MPI, and its runtimes are one process each.
#ifndef POOLFFT_NO_MPI
#include <mpi.h>
#endif
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

// Errors

typedef enum poolfft_status {
  POOLFFT_SUCCESS = 0,
  POOLFFT_ERROR_ARGUMENT = 1,     ///< A bad shape, box, stride, pointer or call. Arrays and plan are intact.
  POOLFFT_ERROR_SETTING = 2,      ///< A bad runtime option or variable.
  POOLFFT_ERROR_LIMIT = 3,        ///< Beyond a stated limit, such as the length of an axis.
  POOLFFT_ERROR_MEMORY = 4,       ///< The node lacks the memory.
  POOLFFT_ERROR_UNAVAILABLE = 5,  ///< A request that this process or machine cannot meet.
  POOLFFT_ERROR_FAILURE = 6       ///< A transform could not finish. Its output is undefined.
} poolfft_status;

/// The text of this thread's last error, or "". It stays valid until the thread's next error.
const char* poolfft_last_error(void);
/// Returns how many ranks are at fault for that error, and writes the first `capacity` of them.
int poolfft_last_error_ranks(int* ranks, int capacity);
/// As "MAJOR.MINOR.PATCH".
const char* poolfft_version(void);

// Runtimes

typedef struct poolfft_runtime poolfft_runtime;

/// As poolfft::RuntimeOptions. A variable such as POOLFFT_WORKERS beats its field.
typedef struct poolfft_runtime_options {
  size_t size;
  int64_t workers;
  const char* devices;
  const char* policy;
  const char* transport;
  const char* inject;
  const char* stats;
  const char* trace;
  double timeout;  ///< In seconds. A negative one waits for ever.
  double join_timeout;
  int64_t device_memory;
  const char* wisdom;
} poolfft_runtime_options;

#ifndef POOLFFT_NO_MPI
/// On the ranks of `communicator`. Like all that create a handle, it leaves NULL after an error.
poolfft_status poolfft_runtime_create(poolfft_runtime** runtime, MPI_Comm communicator,
                                      const poolfft_runtime_options* options);
#endif
/// The same for a Fortran handle.
poolfft_status poolfft_runtime_create_fortran(poolfft_runtime** runtime, int communicator,
                                              const poolfft_runtime_options* options);
/// One process. Needs no MPI_Init.
poolfft_status poolfft_runtime_create_alone(poolfft_runtime** runtime,
                                            const poolfft_runtime_options* options);
void poolfft_runtime_destroy(poolfft_runtime* runtime);

// Functions that return no status give zeros for a NULL handle, and set the last error.
int poolfft_runtime_rank(const poolfft_runtime* runtime);
int poolfft_runtime_ranks(const poolfft_runtime* runtime);
int poolfft_runtime_workers(const poolfft_runtime* runtime);

// Plans

typedef struct poolfft_plan poolfft_plan;

/// The elements of physical space. A real plan's spectrum is complex.
typedef enum poolfft_type {
  POOLFFT_FLOAT = 1,
  POOLFFT_DOUBLE = 2,
  POOLFFT_COMPLEX_FLOAT = 3,
  POOLFFT_COMPLEX_DOUBLE = 4
} poolfft_type;

typedef enum poolfft_purpose {
  POOLFFT_FOURIER = 0,
  POOLFFT_REAL_TO_REAL = 1,   ///< `kinds` has no periodic axis, and the spectrum is real.
  POOLFFT_REDISTRIBUTION = 2  ///< Moves the grid unchanged between the input and the output boxes.
} poolfft_purpose;

/// Which direction divides by the number of points. A plan's default is BACKWARD, a call's is its plan's.
typedef enum poolfft_norm {
  POOLFFT_NORM_DEFAULT = 0,
  POOLFFT_NORM_BACKWARD = 1,
  POOLFFT_NORM_ORTHO = 2,
  POOLFFT_NORM_FORWARD = 3,
  POOLFFT_NORM_NONE = 4
} poolfft_norm;

typedef enum poolfft_axis {
  POOLFFT_AXIS_DEFAULT = 0,
  POOLFFT_AXIS_Z = 1,
  POOLFFT_AXIS_Y = 2,
  POOLFFT_AXIS_X = 3
} poolfft_axis;

/// The transform along one axis. The cosine and sine transforms are those of `scipy.fft`.
typedef enum poolfft_kind {
  POOLFFT_KIND_PERIODIC = 0,
  POOLFFT_KIND_NONE = 1,
  POOLFFT_KIND_DCT1 = 2,
  POOLFFT_KIND_DCT2 = 3,
  POOLFFT_KIND_DCT3 = 4,
  POOLFFT_KIND_DCT4 = 5,
  POOLFFT_KIND_DST1 = 6,
  POOLFFT_KIND_DST2 = 7,
  POOLFFT_KIND_DST3 = 8,
  POOLFFT_KIND_DST4 = 9
} poolfft_kind;

typedef enum poolfft_decomposition {
  POOLFFT_DECOMPOSITION_DEFAULT = 0,
  POOLFFT_SLABS = 1,
  POOLFFT_PENCILS = 2
} poolfft_decomposition;

/// The input is always physical space, and the output the spectrum.
typedef enum poolfft_side { POOLFFT_INPUT = 1, POOLFFT_OUTPUT = 2 } poolfft_side;

typedef struct poolfft_box {
  int64_t start[3];
  int64_t shape[3];
} poolfft_box;

/// As poolfft::Sphere. A basis of zeros stands for unit vectors.
typedef struct poolfft_sphere {
  double cutoff;
  double shift[3];
  double basis[3][3];
} poolfft_sphere;

/// This rank's modes in the order of its packed arrays: kz, ky and kx for each, signed or as indices.
typedef struct poolfft_mode_list {
  const int64_t* wavenumbers;
  int64_t count;
} poolfft_mode_list;

/// As poolfft::PlanOptions. The plan copies what the pointers point to.
typedef struct poolfft_plan_options {
  size_t size;
  const poolfft_box* input;  ///< This rank's part. Give each on all ranks or on none.
  const poolfft_box* output;
  const int64_t* input_strides;  ///< Three, in elements. NULL is dense.
  const int64_t* output_strides;
  poolfft_purpose purpose;
  poolfft_kind kinds[3];
  poolfft_axis real_axis;  ///< The one that a real plan halves; by default x.
  poolfft_norm norm;
  int overwrite_input;
  int free_output;
  poolfft_decomposition decomposition;
  int process_grid[2];
  int64_t padded_shape[3];
  int64_t modes[3];
  int64_t grain;
  /// Above 0, a plan without wisdom times its candidates for at most so long.
  double tuning_seconds;
  /// The relative L2 error that a transform may have, so that it can send fewer bits between nodes.
  double tolerance;
  /// With an even number of `modes`, a complex plan treats the highest as a real one does.
  int64_t split_nyquist;
  /// With one of these, the spectrum is packed: one row of modes, of which each rank has a range.
  const poolfft_sphere* sphere;
  const poolfft_mode_list* mode_list;
  /// Calls finish although ranks die or freeze. See `poolfft_plan_recovery`.
  int64_t resilient;
} poolfft_plan_options;

/// One side of a plan, on this rank.
typedef struct poolfft_layout {
  int64_t shape[3];  ///< Of the whole grid.
  poolfft_box box;
  int64_t strides[3];  ///< In elements.
  int64_t elements;    ///< From the box's first to its last.
  int64_t element_bytes;
  poolfft_type type;
} poolfft_layout;

poolfft_status poolfft_plan_create(poolfft_plan** plan, const poolfft_runtime* runtime, poolfft_type type,
                                   const int64_t shape[3], const poolfft_plan_options* options);
/// For {y, x}. All else has it as a 3D grid of one plane.
poolfft_status poolfft_plan_create_2d(poolfft_plan** plan, const poolfft_runtime* runtime, poolfft_type type,
                                      const int64_t shape[2], const poolfft_plan_options* options);
void poolfft_plan_destroy(poolfft_plan* plan);

poolfft_layout poolfft_plan_layout(const poolfft_plan* plan, poolfft_side side);
/// The storage that a call in place needs, in input elements.
int64_t poolfft_plan_buffer_size(const poolfft_plan* plan);
int64_t poolfft_plan_workspace_bytes(const poolfft_plan* plan);
/// The signed frequency of a global index of the spectrum, or the index along a halved or non-periodic axis.
int64_t poolfft_plan_wavenumber(const poolfft_plan* plan, poolfft_axis axis, int64_t index);
/// Writes kz, ky and kx for each point of this rank's output box, x fastest. A packed spectrum needs this.
poolfft_status poolfft_plan_wavenumbers(const poolfft_plan* plan, int64_t* wavenumbers);

// Zero-filled arrays that the ranks of a node share, which makes them faster than the host's own. They are
// NULL only after an error.
void* poolfft_make_input(const poolfft_plan* plan);
void* poolfft_make_output(const poolfft_plan* plan);
/// For calls in place.
void* poolfft_make_buffer(const poolfft_plan* plan);
/// `count` arrays in a row. With positive strides, each starts the layout's `elements` after the one before
/// it.
void* poolfft_make_batch(const poolfft_plan* plan, poolfft_side side, int64_t count);
poolfft_status poolfft_free(void* array);

// Calls

/// An array's values in a tile. On the host, `strides[2]` is 1.
typedef struct poolfft_view {
  void* data;  ///< The value at the tile's first point.
  int64_t strides[3];
  int64_t element_bytes;
} poolfft_view;

/// What a function works on. It only ever gains fields, at the end.
typedef struct poolfft_tile {
  poolfft_box box;
  const double* wavenumbers[3];  ///< For each axis, from the tile's first point on.
  const poolfft_view* arrays;
  int64_t array_count;
  double* results;      ///< Where a reduction's function stores its tile's values.
  void* stream;         ///< Where a device form queues its work.
  int64_t batch_index;  ///< Which of a batch's trips it belongs to.
  /// It is one row of a packed spectrum, and has all three wavenumbers for each of its points.
  int64_t is_packed;
} poolfft_tile;

/// Many threads call it at once. Anything but 0 ends the call with POOLFFT_ERROR_FAILURE on all ranks.
typedef int (*poolfft_function)(const poolfft_tile* tile, void* context);

typedef struct poolfft_call_options {
  size_t size;
  poolfft_norm norm;
  int overwrite_input;  ///< Above 0 allows it and below 0 forbids it, whatever the plan says.
  void* stream;         ///< Orders arrays in device memory.
  /// The function does the same on every rank, and so may be given any rank's tiles.
  int movable;
  /// Called on the host instead of the function where all arrays lie on one device.
  poolfft_function on_device;
  /// A poolfft_axis along which the function's tiles hold whole lines. Where those lie on several ranks, it
  /// must be `movable` too.
  int64_t whole_lines;
} poolfft_call_options;

/// In place if both start at one address. Any other overlap is an error.
poolfft_status poolfft_forward(poolfft_plan* plan, const void* from, void* to,
                               const poolfft_call_options* options);
poolfft_status poolfft_backward(poolfft_plan* plan, const void* from, void* to,
                                const poolfft_call_options* options);
/// `count` fields in one pool.
poolfft_status poolfft_forward_batch(poolfft_plan* plan, int64_t count, void* const* from, void* const* to,
                                     const poolfft_call_options* options);
poolfft_status poolfft_backward_batch(poolfft_plan* plan, int64_t count, void* const* from, void* const* to,
                                      const poolfft_call_options* options);
/// Forward, `function` on the spectrum as `arrays[0]`, and backward. `to` may be `from`.
poolfft_status poolfft_convolve(poolfft_plan* plan, const void* from, void* to, poolfft_function function,
                                void* context, const poolfft_call_options* options);

/// An array of a function. It has the box and element strides of one side of a plan, and elements of any
/// size.
typedef struct poolfft_access {
  const void* data;
  int64_t element_bytes;
  int is_written;
} poolfft_access;

/// What a function gets that works between two transforms. Its tile has a view for each of the `inputs` or of
/// the `outputs`, whichever are more, and then one for each array. The first views hold the inputs when it is
/// called, and the outputs when it returns.
typedef struct poolfft_fields {
  int64_t trips;  ///< The length of a batch, or 1.
  int64_t inputs;
  void* const* from;  ///< The inputs of each trip in turn.
  int64_t outputs;
  void* const* to;  ///< An output may be any input of its trip.
  int64_t array_count;
  const poolfft_access* arrays;  ///< These lie on the side that the function works on.
} poolfft_fields;

/// Forward, `function` on the spectra, and backward.
poolfft_status poolfft_convolve_fields(poolfft_plan* plan, const poolfft_fields* fields,
                                       poolfft_function function, void* context,
                                       const poolfft_call_options* options);
/// Backward, `function` in physical space, and forward.
poolfft_status poolfft_through_space(poolfft_plan* plan, const poolfft_fields* fields,
                                     poolfft_function function, void* context,
                                     const poolfft_call_options* options);

// Graphs

typedef struct poolfft_graph poolfft_graph;
typedef struct poolfft_future poolfft_future;

typedef enum poolfft_combine { POOLFFT_SUM = 0, POOLFFT_MIN = 1, POOLFFT_MAX = 2 } poolfft_combine;

/// Operations take effect as if one ran after the other. All ranks record the same. A graph keeps what it
/// needs of its plans, but only the addresses of arrays and contexts. On several ranks, a bad array is
/// reported by `poolfft_submit`.
poolfft_status poolfft_graph_create(poolfft_graph** graph, const poolfft_runtime* runtime);
void poolfft_graph_destroy(poolfft_graph* graph);

poolfft_status poolfft_graph_forward(poolfft_graph* graph, const poolfft_plan* plan, const void* from,
                                     void* to, const poolfft_call_options* options);
poolfft_status poolfft_graph_backward(poolfft_graph* graph, const poolfft_plan* plan, const void* from,
                                      void* to, const poolfft_call_options* options);
poolfft_status poolfft_graph_convolve(poolfft_graph* graph, const poolfft_plan* plan, const void* from,
                                      void* to, poolfft_function function, void* context,
                                      const poolfft_call_options* options);
poolfft_status poolfft_graph_convolve_fields(poolfft_graph* graph, const poolfft_plan* plan,
                                             const poolfft_fields* fields, poolfft_function function,
                                             void* context, const poolfft_call_options* options);
poolfft_status poolfft_graph_through_space(poolfft_graph* graph, const poolfft_plan* plan,
                                           const poolfft_fields* fields, poolfft_function function,
                                           void* context, const poolfft_call_options* options);
/// Calls `function` for tiles that cover that side of the plan.
poolfft_status poolfft_graph_apply(poolfft_graph* graph, const poolfft_plan* plan, poolfft_side side,
                                   int count, const poolfft_access* arrays, poolfft_function function,
                                   void* context, const poolfft_call_options* options);
/// The same for a function that stores 1 to 8 `values`. `reduction` gets a number for the two calls below.
poolfft_status poolfft_graph_reduce(poolfft_graph* graph, const poolfft_plan* plan, poolfft_side side,
                                    int count, const poolfft_access* arrays, poolfft_function function,
                                    void* context, poolfft_combine combine, int values, int* reduction,
                                    const poolfft_call_options* options);
/// The functions that are recorded from now on wait for this reduction, and may read its values.
poolfft_status poolfft_graph_await(poolfft_graph* graph, int reduction);
/// Of the last run, with the same bits on all ranks.
poolfft_status poolfft_graph_value(const poolfft_graph* graph, int reduction, int index, double* value);

/// Starts a graph. Its arrays are the pool's until `poolfft_wait` has returned or `poolfft_test` said done.
poolfft_status poolfft_submit(poolfft_future** future, poolfft_graph* graph);
poolfft_status poolfft_wait(poolfft_future* future);
/// Does a little of the work.
poolfft_status poolfft_test(poolfft_future* future, int* is_done);
/// In one process it waits. On ranks it never does, and the arrays must outlive the run.
void poolfft_future_destroy(poolfft_future* future);

// Statistics

typedef struct poolfft_statistics poolfft_statistics;

/// Of the last call or run, on all ranks.
poolfft_status poolfft_plan_statistics(poolfft_statistics** statistics, const poolfft_plan* plan);
poolfft_status poolfft_graph_statistics(poolfft_statistics** statistics, poolfft_graph* graph);
void poolfft_statistics_destroy(poolfft_statistics* statistics);

double poolfft_statistics_seconds(const poolfft_statistics* statistics);
double poolfft_statistics_finish_gap_seconds(const poolfft_statistics* statistics);
int64_t poolfft_statistics_tasks(const poolfft_statistics* statistics);
int64_t poolfft_statistics_tasks_moved(const poolfft_statistics* statistics);
int64_t poolfft_statistics_bytes_sent(const poolfft_statistics* statistics);
/// All of them, for each rank, worker and stage. The text lives as long as the handle.
const char* poolfft_statistics_json(const poolfft_statistics* statistics);

// Lost and slow ranks

typedef struct poolfft_recovery poolfft_recovery;
typedef struct poolfft_state poolfft_state;

#ifndef POOLFFT_NO_MPI
/// The one that it was made from, or the survivors' after a recovery.
MPI_Comm poolfft_runtime_communicator(const poolfft_runtime* runtime);
#endif
int poolfft_runtime_communicator_fortran(const poolfft_runtime* runtime);

/// Writes any box of a call's source again, dense and row-major. Anything but 0 fails the recovery.
typedef int (*poolfft_reload)(const poolfft_box* box, void* values, void* context);
/// On all ranks or on none. The plan's later calls, other than batches, then keep no copy. NULL undoes that.
poolfft_status poolfft_plan_set_reload(poolfft_plan* plan, poolfft_reload reload, void* context);

/// Gives a handle once after a resilient call that lost ranks, and else NULL.
poolfft_status poolfft_plan_recovery(poolfft_recovery** recovery, poolfft_plan* plan);
void poolfft_recovery_destroy(poolfft_recovery* recovery);
/// Returns how many ranks were lost, and writes the first `capacity` of them.
int poolfft_recovery_lost(const poolfft_recovery* recovery, int* ranks, int capacity);
/// New handles: of the survivors, and of the same transform on them.
poolfft_status poolfft_recovery_runtime(poolfft_runtime** runtime, const poolfft_recovery* recovery);
poolfft_status poolfft_recovery_plan(poolfft_plan** plan, const poolfft_recovery* recovery);
/// The whole of a field of the call, in that plan's boxes. They live as long as the recovery.
void* poolfft_recovery_source(const poolfft_recovery* recovery, int64_t field);
void* poolfft_recovery_result(const poolfft_recovery* recovery, int64_t field);

/// Makes the host's plans, arrays and graphs on `runtime`, which is only lent, and names its state. It
/// returns anything but 0 where one of its calls has failed.
typedef int (*poolfft_set_up)(poolfft_state* state, const poolfft_runtime* runtime, void* context);
/// As poolfft::State. Calls `set_up`, and marks the first safe point.
poolfft_status poolfft_state_create(poolfft_state** state, const poolfft_runtime* runtime,
                                    poolfft_set_up set_up, void* context);
void poolfft_state_destroy(poolfft_state* state);
/// In the set-up. The array has the box and strides of that side, and its type if `element_bytes` is 0.
poolfft_status poolfft_state_add(poolfft_state* state, const char* name, const poolfft_plan* plan,
                                 poolfft_side side, void* array, int64_t element_bytes);
/// The same for something that is equal on all ranks.
poolfft_status poolfft_state_add_value(poolfft_state* state, const char* name, void* value, int64_t bytes);
/// In the set-up: a safe point will overwrite what is named.
int poolfft_state_is_restoring(const poolfft_state* state);
/// Marks a safe point. It succeeds on all survivors or fails on all.
poolfft_status poolfft_state_save(poolfft_state* state);
/// After an error: if ranks were lost, sets up on the survivors and goes back to the last safe point.
poolfft_status poolfft_state_recover(poolfft_state* state, int* has_recovered);
/// Moves the state to boxes that fit the ranks' speeds, if that pays. `has_moved` may be NULL.
poolfft_status poolfft_state_rebalance(poolfft_state* state, double seconds_left, int* has_moved);
/// A new handle of the runtime that it is on now.
poolfft_status poolfft_state_runtime(poolfft_runtime** runtime, const poolfft_state* state);
/// As `poolfft_recovery_lost`, for all losses and in the numbers of the first runtime.
int poolfft_state_lost(const poolfft_state* state, int* ranks, int capacity);
/// As the boxes were last fitted, where the fastest rank has 1.
double poolfft_state_speed(const poolfft_state* state, int rank);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
