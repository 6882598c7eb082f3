module poolfft_plans
  use poolfft_arrays
  use poolfft_errors
  use poolfft_header
  use poolfft_run_statistics
  use poolfft_runtimes
  use poolfft_tiles
  use poolfft_trips
  implicit none
  private
  public :: poolfft_plan, poolfft_sphere, located_fields, locate, locate_convolutions, layout_on

  ! Shapes, boxes, strides and kinds are (x, y, z), x fastest.
  type :: poolfft_plan
    type(c_ptr) :: handle = c_null_ptr
    type(poolfft_layout) :: input, output ! Physical space and the spectrum.
    integer(c_int64_t) :: buffer_size = 0 ! What a call in place needs, in input elements.
  contains
    procedure :: create, destroy, workspace_bytes, wavenumber, statistics
    ! Without `to` these work in place. The last axis of an array of rank 2 or 4 counts the fields of a batch.
    procedure :: forward, backward, convolve
    procedure :: convolve_fields, through_space, wavenumbers
  end type

  ! The modes k with |matmul(basis, k + shift)| <= cutoff.
  type :: poolfft_sphere
    real(c_double) :: cutoff = 0, shift(3) = 0, basis(3, 3) = reshape([1, 0, 0, 0, 1, 0, 0, 0, 1], [3, 3])
  end type

  ! The addresses that a call hands to C.
  type :: located_fields
    type(c_ptr), allocatable :: from(:), to(:)
    character(objection_length) :: objection = ''
  end type

contains

  subroutine create(plan, runtime, type, shape, input, output, input_strides, output_strides, purpose, &
      kinds, real_axis, norm, overwrite_input, free_output, decomposition, process_grid, padded_shape, &
      modes, grain, tuning_seconds, stat, errmsg, tolerance, resilient, split_nyquist, sphere, mode_list)
    class(poolfft_plan), intent(inout) :: plan
    type(poolfft_runtime), intent(in) :: runtime
    integer, intent(in) :: type, shape(:) ! Of size 2 for a 2D plan. So may kinds, padded_shape and modes be.
    class(poolfft_box), intent(in), optional :: input, output
    integer, intent(in), optional :: input_strides(3), output_strides(3), purpose, kinds(:), real_axis, norm
    logical, intent(in), optional :: overwrite_input, free_output, resilient
    integer, intent(in), optional :: decomposition, process_grid(2), padded_shape(:), modes(:), grain
    real(c_double), intent(in), optional :: tuning_seconds, tolerance
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    logical, intent(in), optional :: split_nyquist
    type(poolfft_sphere), intent(in), optional :: sphere
    integer, intent(in), optional :: mode_list(:, :) ! kx, ky and kz for each of this rank's modes.
    type(c_sphere), target :: their_sphere
    type(c_mode_list), target :: their_list
    integer(c_int64_t), allocatable, target :: listed(:, :)
    integer :: mode
    character(objection_length) :: objection
    type(c_plan_options) :: options
    type(c_box), target :: boxes(2)
    integer(c_int64_t), target :: strides(3, 2)
    integer(c_int64_t) :: reversed(3)
    options%size = c_sizeof(options)
    if (present(input)) then
      boxes(1) = c_box_of(input%first, input%last)
      options%input = c_loc(boxes(1))
    end if
    if (present(input_strides)) then
      strides(:, 1) = input_strides(3:1:-1)
      options%input_strides = c_loc(strides(1, 1))
    end if
    if (present(output)) then
      boxes(2) = c_box_of(output%first, output%last)
      options%output = c_loc(boxes(2))
    end if
    if (present(output_strides)) then
      strides(:, 2) = output_strides(3:1:-1)
      options%output_strides = c_loc(strides(1, 2))
    end if
    if (present(purpose)) options%purpose = purpose
    if (present(norm)) options%norm = norm
    if (present(decomposition)) options%decomposition = decomposition
    if (present(grain)) options%grain = grain
    if (present(kinds)) options%kinds = c_order(kinds, poolfft_kind_periodic)
    if (present(process_grid)) options%process_grid = process_grid(2:1:-1)
    if (present(padded_shape)) options%padded_shape = c_order(padded_shape, 0)
    if (present(modes)) options%modes = c_order(modes, 0)
    if (present(overwrite_input)) options%overwrite_input = merge(1, 0, overwrite_input)
    if (present(free_output)) options%free_output = merge(1, 0, free_output)
    if (present(tuning_seconds)) options%tuning_seconds = tuning_seconds
    if (present(tolerance)) options%tolerance = tolerance
    if (present(resilient)) options%resilient = merge(1, 0, resilient)
    if (present(real_axis)) options%real_axis = c_axis(real_axis)
    if (present(split_nyquist)) options%split_nyquist = merge(1, 0, split_nyquist)
    if (present(sphere)) then
      their_sphere = c_sphere(sphere%cutoff, sphere%shift(3:1:-1), sphere%basis(:, 3:1:-1))
      options%sphere = c_loc(their_sphere)
    end if
    if (present(mode_list)) then
      allocate (listed(3, size(mode_list, 2)))
      do mode = 1, size(listed, 2)
        listed(:, mode) = c_order(mode_list(:, mode), 0)
      end do
      if (size(listed) > 0) their_list = c_mode_list(c_loc(listed), size(listed, 2))
      options%mode_list = c_loc(their_list)
    end if
    reversed = c_order(shape, 1)
    if (size(shape) == 2) options%kinds(1) = poolfft_kind_none
    objection = ''
    if (size(shape) < 2) objection = 'a shape needs 2 or 3 values'
    if (is_short(kinds) .or. is_short(padded_shape) .or. is_short(modes)) &
        objection = 'kinds, padded_shape and modes need a value for each axis'
    if (present(mode_list)) then
      if (size(mode_list, 1) /= min(3, size(shape))) &
          objection = 'mode_list must have the shape (axes, modes), with a column for each mode'
    end if
    ! The library then refuses the plan on all ranks.
    if (objection /= '') reversed = 0

    call plan%destroy()
    call report(poolfft_plan_create(plan%handle, runtime%handle, type, reversed, options), stat, errmsg, &
        objection)
    if (.not. c_associated(plan%handle)) return
    plan%input = layout_of(plan%handle, poolfft_input)
    plan%output = layout_of(plan%handle, poolfft_output)
    plan%buffer_size = poolfft_plan_buffer_size(plan%handle)
    if (size(shape) == 2) plan%input%axes = 2
    if (size(shape) == 2 .and. .not. (present(sphere) .or. present(mode_list))) plan%output%axes = 2
  contains
    logical function is_short(values)
      integer, intent(in), optional :: values(:)
      is_short = .false.
      if (present(values)) is_short = size(values) < min(3, size(shape))
    end function
  end subroutine

  ! A side that is neither is the library's to refuse.
  type(poolfft_layout) function layout_on(plan, side)
    type(poolfft_plan), intent(in) :: plan
    integer, intent(in) :: side
    layout_on = merge(plan%input, plan%output, side == poolfft_input)
  end function

  function c_order(values, absent)
    integer, intent(in) :: values(:), absent
    integer :: c_order(3)
    c_order = absent
    c_order(3:4 - min(3, size(values)):-1) = values(:min(3, size(values)))
  end function

  type(c_box) function c_box_of(first, last) result(box)
    integer, intent(in) :: first(3), last(3)
    box%start = int(first(3:1:-1), c_int64_t) - 1
    box%shape = max(0_c_int64_t, last(3:1:-1) - box%start)
  end function

  subroutine destroy(plan)
    class(poolfft_plan), intent(inout) :: plan
    call poolfft_plan_destroy(plan%handle)
    plan%handle = c_null_ptr
    plan%input = poolfft_layout()
    plan%output = poolfft_layout()
    plan%buffer_size = 0
  end subroutine

  integer(c_int64_t) function workspace_bytes(plan)
    class(poolfft_plan), intent(in) :: plan
    workspace_bytes = poolfft_plan_workspace_bytes(plan%handle)
  end function

  ! The signed frequency of a global index of the spectrum, or index - 1 along a halved or non-periodic axis.
  impure elemental integer function wavenumber(plan, axis, index)
    class(poolfft_plan), intent(in) :: plan
    integer, intent(in) :: axis, index
    if (axis < 1 .or. axis > 3) error stop 'poolfft: an axis must be 1, 2 or 3'
    if (index < 1 .or. index > plan%output%grid(axis)) error stop 'poolfft: the spectrum has no such index'
    wavenumber = int(poolfft_plan_wavenumber(plan%handle, c_axis(axis), index - 1_c_int64_t))
  end function

  ! kx, ky and kz for each point of this rank's part of the spectrum. A packed one needs this.
  function wavenumbers(plan)
    class(poolfft_plan), intent(in) :: plan
    integer, allocatable :: wavenumbers(:, :)
    integer(c_int64_t), allocatable :: theirs(:, :)
    allocate (theirs(3, product(int(plan%output%shape, c_int64_t))))
    call report(poolfft_plan_wavenumbers(plan%handle, theirs))
    wavenumbers = int(theirs(3:1:-1, :))
  end function

  subroutine statistics(plan, result, stat, errmsg)
    class(poolfft_plan), intent(in) :: plan
    type(poolfft_statistics), intent(out) :: result
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: handle
    call report(poolfft_plan_statistics(handle, plan%handle), stat, errmsg)
    call take_statistics(handle, result)
  end subroutine

  type(located_fields) function locate(plan, source, destination, from, to) result(fields)
    type(poolfft_plan), intent(in) :: plan
    type(poolfft_layout), intent(in) :: source, destination
    type(*), target :: from(..)
    type(*), target, optional :: to(..)
    type(array_description) :: sources, destinations
    integer(c_int64_t) :: field
    sources = description_of(from)
    if (present(to)) destinations = description_of(to)
    allocate (fields%from(fields_in(source, sources)), fields%to(fields_in(source, sources)))
    do field = 1, fields_in(source, sources)
      if (.not. present(to)) then
        fields%from(field) = address_in_place(plan%input, plan%output, plan%buffer_size, &
            field_of(source, sources, field), fields%objection)
        fields%to(field) = fields%from(field)
      else if (fields_in(destination, destinations) == fields_in(source, sources)) then
        fields%from(field) = address_for(source, field_of(source, sources, field), fields%objection)
        fields%to(field) = address_for(destination, field_of(destination, destinations, field), &
            fields%objection)
      else
        fields%objection = 'the two arrays of a batch have unlike numbers of fields'
        fields%from(field) = c_null_ptr
        fields%to(field) = c_null_ptr
      end if
    end do
  end function

  subroutine locate_convolutions(trips, plan, from, to)
    type(located_trips), intent(out), target :: trips
    type(poolfft_plan), intent(in) :: plan
    type(*), target :: from(..)
    type(*), target, optional :: to(..)
    type(poolfft_access) :: written
    written = poolfft_writes(from)
    if (present(to)) written = poolfft_writes(to)
    call locate_trips(trips, plan%input, plan%output, [poolfft_reads(from)], [written], batch=.true.)
  end subroutine

  subroutine transform(plan, one, batch, fields, options, stat, errmsg)
    type(poolfft_plan), intent(in) :: plan
    procedure(poolfft_forward) :: one
    procedure(poolfft_forward_batch) :: batch
    type(located_fields), intent(in) :: fields
    type(c_call_options), intent(in) :: options
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(c_int) :: status

    if (size(fields%from) == 1) then
      status = one(plan%handle, fields%from(1), fields%to(1), options)
    else
      status = batch(plan%handle, size(fields%from, kind=c_int64_t), fields%from, fields%to, options)
    end if
    call report(status, stat, errmsg, fields%objection)
  end subroutine

  subroutine forward(plan, from, to, norm, overwrite_input, stat, errmsg)
    class(poolfft_plan), intent(in) :: plan
    type(*), target :: from(..)
    type(*), target, optional :: to(..)
    integer, intent(in), optional :: norm
    logical, intent(in), optional :: overwrite_input
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call transform(plan, poolfft_forward, poolfft_forward_batch, &
        locate(plan, plan%input, plan%output, from, to), call_options(norm, overwrite_input), stat, errmsg)
  end subroutine

  subroutine backward(plan, from, to, norm, overwrite_input, stat, errmsg)
    class(poolfft_plan), intent(in) :: plan
    type(*), target :: from(..)
    type(*), target, optional :: to(..)
    integer, intent(in), optional :: norm
    logical, intent(in), optional :: overwrite_input
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call transform(plan, poolfft_backward, poolfft_backward_batch, &
        locate(plan, plan%output, plan%input, from, to), call_options(norm, overwrite_input), stat, errmsg)
  end subroutine

  subroutine run_trips(plan, run, trips, work, context, options, stat, errmsg)
    type(poolfft_plan), intent(in) :: plan
    procedure(poolfft_through_space) :: run
    type(located_trips), intent(in) :: trips
    procedure(poolfft_work) :: work
    class(*), target, optional :: context
    type(c_call_options), intent(in) :: options
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(closure), target :: called
    called%work => work
    if (present(context)) called%context => context
    call report(run(plan%handle, trips%fields, c_funloc(run_closure), c_loc(called), options), stat, errmsg, &
        trips%objection)
  end subroutine

  ! Forward, work on the spectrum, and backward. Movable work does the same on every rank, and so may be given
  ! any rank's tiles. Those hold whole lines along the axis `whole_lines`.
  subroutine convolve(plan, work, from, to, context, movable, norm, stat, errmsg, whole_lines)
    class(poolfft_plan), intent(in) :: plan
    procedure(poolfft_work) :: work
    class(*), target, optional :: context
    logical, intent(in), optional :: movable
    type(*), target :: from(..)
    type(*), target, optional :: to(..)
    integer, intent(in), optional :: norm, whole_lines
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(located_trips), target :: trips
    call locate_convolutions(trips, plan, from, to)
    call run_trips(plan, poolfft_convolve_fields, trips, work, context, &
        call_options(norm, movable=movable, whole_lines=whole_lines), stat, errmsg)
  end subroutine

  ! The same for several fields. The tile's first arrays hold the inputs when work is called, and the outputs
  ! when it returns. `arrays` follow them, and lie on the side that it works on. The last axis of an input or
  ! output counts trips if `batch`, and else further fields.
  subroutine convolve_fields(plan, work, inputs, outputs, arrays, batch, context, movable, &
      whole_lines, norm, stat, errmsg)
    class(poolfft_plan), intent(in) :: plan
    procedure(poolfft_work) :: work
    type(poolfft_access), intent(in) :: inputs(:)
    type(poolfft_access), intent(in), optional :: outputs(:), arrays(:)
    logical, intent(in), optional :: batch, movable
    class(*), target, optional :: context
    integer, intent(in), optional :: whole_lines, norm
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(located_trips), target :: trips
    call locate_trips(trips, plan%input, plan%output, inputs, outputs, arrays, batch)
    call run_trips(plan, poolfft_convolve_fields, trips, work, context, &
        call_options(norm, movable=movable, whole_lines=whole_lines), stat, errmsg)
  end subroutine

  ! Its mirror: backward, work in physical space, and forward.
  subroutine through_space(plan, work, inputs, outputs, arrays, batch, context, movable, &
      whole_lines, norm, stat, errmsg)
    class(poolfft_plan), intent(in) :: plan
    procedure(poolfft_work) :: work
    type(poolfft_access), intent(in) :: inputs(:)
    type(poolfft_access), intent(in), optional :: outputs(:), arrays(:)
    logical, intent(in), optional :: batch, movable
    class(*), target, optional :: context
    integer, intent(in), optional :: whole_lines, norm
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(located_trips), target :: trips
    call locate_trips(trips, plan%output, plan%input, inputs, outputs, arrays, batch)
    call run_trips(plan, poolfft_through_space, trips, work, context, &
        call_options(norm, movable=movable, whole_lines=whole_lines), stat, errmsg)
  end subroutine
end module
