! poolfft.h as Fortran sees it. The order of axes is still that of C.
module poolfft_header
  use, intrinsic :: iso_c_binding
  implicit none

  integer(c_int), parameter :: poolfft_success = 0, poolfft_error_argument = 1, poolfft_error_setting = 2, &
      poolfft_error_limit = 3, poolfft_error_memory = 4, poolfft_error_unavailable = 5, &
      poolfft_error_failure = 6
  integer(c_int), parameter :: poolfft_real_single = 1, poolfft_real_double = 2, &
      poolfft_complex_single = 3, poolfft_complex_double = 4
  integer(c_int), parameter :: poolfft_fourier = 0, poolfft_real_to_real = 1, poolfft_redistribution = 2
  integer(c_int), parameter :: poolfft_norm_backward = 1, poolfft_norm_ortho = 2, &
      poolfft_norm_forward = 3, poolfft_norm_none = 4
  integer(c_int), parameter :: poolfft_kind_periodic = 0, poolfft_kind_none = 1, &
      poolfft_kind_dct1 = 2, poolfft_kind_dct2 = 3, poolfft_kind_dct3 = 4, poolfft_kind_dct4 = 5, &
      poolfft_kind_dst1 = 6, poolfft_kind_dst2 = 7, poolfft_kind_dst3 = 8, poolfft_kind_dst4 = 9
  integer(c_int), parameter :: poolfft_slabs = 1, poolfft_pencils = 2
  integer(c_int), parameter :: poolfft_input = 1, poolfft_output = 2
  integer(c_int), parameter :: poolfft_sum = 0, poolfft_min = 1, poolfft_max = 2

  type, bind(c) :: c_runtime_options
    integer(c_size_t) :: size = 0
    integer(c_int64_t) :: workers = 0
    type(c_ptr) :: devices = c_null_ptr, policy = c_null_ptr, transport = c_null_ptr, inject = c_null_ptr
    type(c_ptr) :: stats = c_null_ptr, trace = c_null_ptr
    real(c_double) :: timeout = 0, join_timeout = 0
    integer(c_int64_t) :: device_memory = 0
    type(c_ptr) :: wisdom = c_null_ptr
  end type

  type, bind(c) :: c_box
    integer(c_int64_t) :: start(3), shape(3)
  end type

  type, bind(c) :: c_sphere
    real(c_double) :: cutoff, shift(3), basis(3, 3)
  end type

  type, bind(c) :: c_mode_list
    type(c_ptr) :: wavenumbers = c_null_ptr
    integer(c_int64_t) :: count = 0
  end type

  type, bind(c) :: c_plan_options
    integer(c_size_t) :: size = 0
    type(c_ptr) :: input = c_null_ptr, output = c_null_ptr
    type(c_ptr) :: input_strides = c_null_ptr, output_strides = c_null_ptr
    integer(c_int) :: purpose = 0, kinds(3) = 0, real_axis = 0, norm = 0, overwrite_input = 0, free_output = 0
    integer(c_int) :: decomposition = 0, process_grid(2) = 0
    integer(c_int64_t) :: padded_shape(3) = 0, modes(3) = 0, grain = 0
    real(c_double) :: tuning_seconds = 0, tolerance = 0
    integer(c_int64_t) :: split_nyquist = 0
    type(c_ptr) :: sphere = c_null_ptr, mode_list = c_null_ptr
    integer(c_int64_t) :: resilient = 0
  end type

  type, bind(c) :: c_layout
    integer(c_int64_t) :: shape(3)
    type(c_box) :: box
    integer(c_int64_t) :: strides(3), elements, element_bytes
    integer(c_int) :: type
  end type

  type, bind(c) :: c_view
    type(c_ptr) :: data
    integer(c_int64_t) :: strides(3), element_bytes
  end type

  type, bind(c) :: c_tile
    type(c_box) :: box
    type(c_ptr) :: wavenumbers(3), arrays
    integer(c_int64_t) :: array_count
    type(c_ptr) :: results, stream
    integer(c_int64_t) :: batch_index, is_packed
  end type

  type, bind(c) :: c_call_options
    integer(c_size_t) :: size = 0
    integer(c_int) :: norm = 0, overwrite_input = 0
    type(c_ptr) :: stream = c_null_ptr
    integer(c_int) :: movable = 0
    type(c_funptr) :: on_device = c_null_funptr
    integer(c_int64_t) :: whole_lines = 0
  end type

  type, bind(c) :: c_access
    type(c_ptr) :: data
    integer(c_int64_t) :: element_bytes
    integer(c_int) :: is_written
  end type

  type, bind(c) :: c_fields
    integer(c_int64_t) :: trips = 1, inputs = 0
    type(c_ptr) :: from = c_null_ptr
    integer(c_int64_t) :: outputs = 0
    type(c_ptr) :: to = c_null_ptr
    integer(c_int64_t) :: array_count = 0
    type(c_ptr) :: arrays = c_null_ptr
  end type

  ! The signatures that several functions of one handle share.
  abstract interface
    integer(c_int) function creates(created, handle) bind(c)
      import
      type(c_ptr) :: created
      type(c_ptr), value :: handle
    end function
    subroutine destroys(handle) bind(c)
      import
      type(c_ptr), value :: handle
    end subroutine
    integer(c_int) function gives_int(handle) bind(c)
      import
      type(c_ptr), value :: handle
    end function
    integer(c_int64_t) function gives_int64(handle) bind(c)
      import
      type(c_ptr), value :: handle
    end function
    real(c_double) function gives_double(handle) bind(c)
      import
      type(c_ptr), value :: handle
    end function
    type(c_ptr) function gives_address(handle) bind(c)
      import
      type(c_ptr), value :: handle
    end function
  end interface

  interface
    type(c_ptr) function poolfft_last_error() bind(c)
      import
    end function
    integer(c_int) function poolfft_runtime_create_fortran(runtime, communicator, options) bind(c)
      import
      type(c_ptr) :: runtime
      integer(c_int), value :: communicator
      type(c_runtime_options), intent(in) :: options
    end function
    integer(c_int) function poolfft_runtime_create_alone(runtime, options) bind(c)
      import
      type(c_ptr) :: runtime
      type(c_runtime_options), intent(in) :: options
    end function
    integer(c_int) function poolfft_plan_create(plan, runtime, type, shape, options) bind(c)
      import
      type(c_ptr) :: plan
      type(c_ptr), value :: runtime
      integer(c_int), value :: type
      integer(c_int64_t) :: shape(3)
      type(c_plan_options), intent(in) :: options
    end function
    type(c_layout) function poolfft_plan_layout(plan, side) bind(c)
      import
      type(c_ptr), value :: plan
      integer(c_int), value :: side
    end function
    integer(c_int64_t) function poolfft_plan_wavenumber(plan, axis, index) bind(c)
      import
      type(c_ptr), value :: plan
      integer(c_int), value :: axis
      integer(c_int64_t), value :: index
    end function
    integer(c_int) function poolfft_forward(plan, from, to, options) bind(c)
      import
      type(c_ptr), value :: plan, from, to
      type(c_call_options), intent(in) :: options
    end function
    integer(c_int) function poolfft_forward_batch(plan, count, from, to, options) bind(c)
      import
      type(c_ptr), value :: plan
      integer(c_int64_t), value :: count
      type(c_ptr) :: from(*), to(*)
      type(c_call_options), intent(in) :: options
    end function
    integer(c_int) function poolfft_graph_forward(graph, plan, from, to, options) bind(c)
      import
      type(c_ptr), value :: graph, plan, from, to
      type(c_call_options), intent(in) :: options
    end function
    integer(c_int) function poolfft_plan_wavenumbers(plan, wavenumbers) bind(c)
      import
      type(c_ptr), value :: plan
      integer(c_int64_t) :: wavenumbers(*)
    end function
    integer(c_int) function poolfft_through_space(plan, fields, work, context, options) bind(c)
      import
      type(c_ptr), value :: plan, context
      type(c_fields), intent(in) :: fields
      type(c_funptr), value :: work
      type(c_call_options), intent(in) :: options
    end function
    integer(c_int) function poolfft_graph_through_space(graph, plan, fields, work, context, options) bind(c)
      import
      type(c_ptr), value :: graph, plan, context
      type(c_fields), intent(in) :: fields
      type(c_funptr), value :: work
      type(c_call_options), intent(in) :: options
    end function
    integer(c_int) function poolfft_graph_apply(graph, plan, side, count, arrays, work, context, &
        options) bind(c)
      import
      type(c_ptr), value :: graph, plan, context
      integer(c_int), value :: side, count
      type(c_access), intent(in) :: arrays(*)
      type(c_funptr), value :: work
      type(c_call_options), intent(in) :: options
    end function
    integer(c_int) function poolfft_graph_reduce(graph, plan, side, count, arrays, work, context, combine, &
        values, reduction, options) bind(c)
      import
      type(c_ptr), value :: graph, plan, context
      integer(c_int), value :: side, count, combine, values
      type(c_access), intent(in) :: arrays(*)
      type(c_funptr), value :: work
      integer(c_int) :: reduction
      type(c_call_options), intent(in) :: options
    end function
    integer(c_int) function poolfft_graph_await(graph, reduction) bind(c)
      import
      type(c_ptr), value :: graph
      integer(c_int), value :: reduction
    end function
    integer(c_int) function poolfft_graph_value(graph, reduction, index, value) bind(c)
      import
      type(c_ptr), value :: graph
      integer(c_int), value :: reduction, index
      real(c_double) :: value
    end function
    integer(c_int) function poolfft_test(future, is_done) bind(c)
      import
      type(c_ptr), value :: future
      integer(c_int) :: is_done
    end function
  end interface

  procedure(destroys), bind(c) :: poolfft_runtime_destroy, poolfft_plan_destroy, poolfft_graph_destroy, &
      poolfft_future_destroy, poolfft_statistics_destroy
  procedure(creates), bind(c) :: poolfft_graph_create, poolfft_submit, poolfft_plan_statistics, &
      poolfft_graph_statistics
  procedure(gives_int), bind(c) :: poolfft_runtime_rank, poolfft_runtime_ranks, poolfft_runtime_workers, &
      poolfft_free, poolfft_wait
  procedure(gives_int64), bind(c) :: poolfft_plan_buffer_size, poolfft_plan_workspace_bytes, &
      poolfft_statistics_tasks, poolfft_statistics_tasks_moved, poolfft_statistics_bytes_sent
  procedure(gives_double), bind(c) :: poolfft_statistics_seconds, poolfft_statistics_finish_gap_seconds
  procedure(gives_address), bind(c) :: poolfft_make_input, poolfft_make_output, poolfft_make_buffer, &
      poolfft_statistics_json
  procedure(poolfft_forward), bind(c) :: poolfft_backward
  procedure(poolfft_forward_batch), bind(c) :: poolfft_backward_batch
  procedure(poolfft_graph_forward), bind(c) :: poolfft_graph_backward
  procedure(poolfft_through_space), bind(c) :: poolfft_convolve_fields
  procedure(poolfft_graph_through_space), bind(c) :: poolfft_graph_convolve_fields

contains

  type(c_call_options) function call_options(norm, overwrite_input, movable, whole_lines) result(options)
    integer, intent(in), optional :: norm, whole_lines
    logical, intent(in), optional :: overwrite_input, movable
    options%size = c_sizeof(options)
    if (present(norm)) options%norm = norm
    if (present(overwrite_input)) options%overwrite_input = merge(1, -1, overwrite_input)
    if (present(movable)) options%movable = merge(1, 0, movable)
    if (present(whole_lines)) options%whole_lines = c_axis(whole_lines)
  end function

  ! What is no axis stays none.
  integer(c_int) function c_axis(axis)
    integer, intent(in) :: axis
    c_axis = 4
    if (axis >= 1 .and. axis <= 3) c_axis = 4 - axis
  end function

  type(c_ptr) function moved(address, bytes)
    type(c_ptr), intent(in) :: address
    integer(c_int64_t), intent(in) :: bytes
    moved = transfer(transfer(address, 0_c_intptr_t) + bytes, address)
  end function

  subroutine copy_text(address, text)
    type(c_ptr), intent(in) :: address
    character(:), allocatable, intent(out) :: text
    interface
      integer(c_size_t) function strlen(string) bind(c)
        import
        type(c_ptr), value :: string
      end function
    end interface
    character(kind=c_char), pointer :: letters(:)
    call c_f_pointer(address, letters, [strlen(address)])
    allocate (character(size(letters)) :: text)
    text = transfer(letters, text)
  end subroutine
end module
