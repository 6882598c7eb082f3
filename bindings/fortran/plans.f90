module poolfft_plans
  use poolfft_arrays
  use poolfft_errors
  use poolfft_header
  use poolfft_run_statistics
  use poolfft_runtimes
  use poolfft_tiles
  implicit none
  private
  public :: poolfft_plan, located_fields, locate, locate_convolution

  ! Shapes, boxes, strides and kinds are (x, y, z), x fastest.
  type :: poolfft_plan
    type(c_ptr) :: handle = c_null_ptr
    type(poolfft_layout) :: input, output ! Physical space and the spectrum.
    integer(c_int64_t) :: buffer_size = 0 ! What a call in place needs, in input elements.
  contains
    procedure :: create, destroy, workspace_bytes, wavenumber, statistics
    ! Without `to` these work in place. The last axis of an array of rank 2 or 4 counts the fields of a batch.
    procedure :: forward, backward, convolve
  end type

  ! The addresses that a call hands to C.
  type :: located_fields
    type(c_ptr), allocatable :: from(:), to(:)
    character(objection_length) :: objection = ''
  end type

contains

  subroutine create(plan, runtime, type, shape, input, output, input_strides, output_strides, purpose, &
      kinds, real_axis, norm, overwrite_input, free_output, decomposition, process_grid, padded_shape, &
      modes, grain, tuning_seconds, stat, errmsg, tolerance, resilient)
    class(poolfft_plan), intent(inout) :: plan
    type(poolfft_runtime), intent(in) :: runtime
    integer, intent(in) :: type, shape(3)
    class(poolfft_box), intent(in), optional :: input, output
    integer, intent(in), optional :: input_strides(3), output_strides(3), purpose, kinds(3), real_axis, norm
    logical, intent(in), optional :: overwrite_input, free_output, resilient
    integer, intent(in), optional :: decomposition, process_grid(2), padded_shape(3), modes(3), grain
    real(c_double), intent(in), optional :: tuning_seconds, tolerance
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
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
    if (present(kinds)) options%kinds = kinds(3:1:-1)
    if (present(process_grid)) options%process_grid = process_grid(2:1:-1)
    if (present(padded_shape)) options%padded_shape = padded_shape(3:1:-1)
    if (present(modes)) options%modes = modes(3:1:-1)
    if (present(overwrite_input)) options%overwrite_input = merge(1, 0, overwrite_input)
    if (present(free_output)) options%free_output = merge(1, 0, free_output)
    if (present(tuning_seconds)) options%tuning_seconds = tuning_seconds
    if (present(tolerance)) options%tolerance = tolerance
    if (present(resilient)) options%resilient = merge(1, 0, resilient)
    if (present(real_axis)) options%real_axis = c_axis(real_axis)
    reversed = shape(3:1:-1)

    call plan%destroy()
    call report(poolfft_plan_create(plan%handle, runtime%handle, type, reversed, options), stat, errmsg)
    if (.not. c_associated(plan%handle)) return
    plan%input = layout_of(plan%handle, poolfft_input)
    plan%output = layout_of(plan%handle, poolfft_output)
    plan%buffer_size = poolfft_plan_buffer_size(plan%handle)
  end subroutine

  type(c_box) function c_box_of(first, last) result(box)
    integer, intent(in) :: first(3), last(3)
    box%start = int(first(3:1:-1), c_int64_t) - 1
    box%shape = max(0_c_int64_t, last(3:1:-1) - box%start)
  end function

  ! What is no axis stays none.
  integer(c_int) function c_axis(axis)
    integer, intent(in) :: axis
    c_axis = 4
    if (axis >= 1 .and. axis <= 3) c_axis = 4 - axis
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
    allocate (fields%from(fields_in(sources)), fields%to(fields_in(sources)))
    do field = 1, fields_in(sources)
      if (.not. present(to)) then
        fields%from(field) = address_in_place(plan%input, plan%output, plan%buffer_size, field_of(sources, &
            field), fields%objection)
        fields%to(field) = fields%from(field)
      else if (fields_in(destinations) == fields_in(sources)) then
        fields%from(field) = address_for(source, field_of(sources, field), fields%objection)
        fields%to(field) = address_for(destination, field_of(destinations, field), fields%objection)
      else
        fields%objection = 'the two arrays of a batch have unlike numbers of fields'
        fields%from(field) = c_null_ptr
        fields%to(field) = c_null_ptr
      end if
    end do
  end function

  type(located_fields) function locate_convolution(plan, from, to) result(fields)
    type(poolfft_plan), intent(in) :: plan
    type(*), target :: from(..)
    type(*), target, optional :: to(..)
    allocate (fields%from(1), fields%to(1))
    fields%from(1) = address_for(plan%input, description_of(from), fields%objection)
    fields%to(1) = fields%from(1)
    if (present(to)) fields%to(1) = address_for(plan%input, description_of(to), fields%objection)
  end function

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

  ! Forward, work on the spectrum, and backward. Movable work does the same on every rank, and so may be given
  ! any rank's tiles.
  subroutine convolve(plan, work, from, to, context, movable, norm, stat, errmsg)
    class(poolfft_plan), intent(in) :: plan
    procedure(poolfft_work) :: work
    class(*), target, optional :: context
    logical, intent(in), optional :: movable
    type(*), target :: from(..)
    type(*), target, optional :: to(..)
    integer, intent(in), optional :: norm
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(located_fields) :: fields
    type(closure), target :: called
    integer(c_int) :: status
    called%work => work
    if (present(context)) called%context => context
    fields = locate_convolution(plan, from, to)
    status = poolfft_convolve(plan%handle, fields%from(1), fields%to(1), c_funloc(run_closure), &
        c_loc(called), call_options(norm, movable=movable))
    call report(status, stat, errmsg, fields%objection)
  end subroutine
end module
