! Checks a host's arrays against a plan's layout. An array that does not fit gives a null address and an
! objection: the library then refuses the call on all ranks, so that none waits for this one.
module poolfft_arrays
  use poolfft_header
  implicit none
  private
  public :: poolfft_box, poolfft_layout, layout_of, array_description, description_of, field_of, fields_in
  public :: address_for, address_in_place, objection_length
  public :: poolfft_access, poolfft_reads, poolfft_writes, accesses_for

  integer, parameter :: objection_length = 300

  ! Global indices from 1, both ends included.
  type :: poolfft_box
    integer :: first(3) = 1, last(3) = 0
  end type

  type, extends(poolfft_box) :: poolfft_layout
    integer :: shape(3) = 0 ! Of the box.
    integer :: grid(3) = 0
    integer(c_int64_t) :: strides(3) = 0, elements = 0, element_bytes = 0
    integer :: type = 0
    integer :: axes = 3 ! 2 in a 2D plan, whose arrays lack the third.
  end type

  type, bind(c) :: array_description
    type(c_ptr) :: address
    integer(c_int64_t) :: element_bytes, extents(4), byte_strides(4)
    integer(c_int) :: axes, type
  end type

  type :: poolfft_access
    type(array_description) :: array
    logical :: is_written
  end type

  character(*), parameter :: type_names(0:4) = [character(15) :: 'of another type', 'real single', &
      'real double', 'complex single', 'complex double']

contains

  type(poolfft_layout) function layout_of(plan, side) result(layout)
    type(c_ptr), intent(in) :: plan
    integer(c_int), intent(in) :: side
    type(c_layout) :: theirs
    theirs = poolfft_plan_layout(plan, side)
    layout%shape = int(theirs%box%shape(3:1:-1))
    layout%first = int(theirs%box%start(3:1:-1)) + 1
    layout%last = layout%first + layout%shape - 1
    layout%grid = int(theirs%shape(3:1:-1))
    layout%strides = theirs%strides(3:1:-1)
    layout%elements = theirs%elements
    layout%element_bytes = theirs%element_bytes
    layout%type = theirs%type
  end function

  type(array_description) function description_of(array) result(description)
    type(*), target :: array(..)
    interface
      subroutine poolfft_fortran_describe(array, description) bind(c)
        import
        type(*), target :: array(..)
        type(array_description), intent(out) :: description
      end subroutine
    end interface
    call poolfft_fortran_describe(array, description)
  end function

  type(poolfft_access) function poolfft_reads(array)
    type(*), target :: array(..)
    poolfft_reads = poolfft_access(description_of(array), .false.)
  end function

  type(poolfft_access) function poolfft_writes(array)
    type(*), target :: array(..)
    poolfft_writes = poolfft_access(description_of(array), .true.)
  end function

  function accesses_for(layout, arrays, objection) result(accesses)
    type(poolfft_layout), intent(in) :: layout
    type(poolfft_access), intent(in) :: arrays(:)
    character(*), intent(inout) :: objection
    type(c_access) :: accesses(size(arrays))
    integer :: n
    do n = 1, size(arrays)
      accesses(n)%data = address_for(layout, arrays(n)%array, objection, any_type=.true.)
      accesses(n)%element_bytes = arrays(n)%array%element_bytes
      accesses(n)%is_written = merge(1, 0, arrays(n)%is_written)
    end do
  end function

  ! The last axis of a batch counts its fields.
  logical function is_batch(layout, array)
    type(poolfft_layout), intent(in) :: layout
    type(array_description), intent(in) :: array
    is_batch = array%axes == layout%axes + 1 .or. (array%axes == 2 .and. layout%axes == 3)
  end function

  integer(c_int64_t) function fields_in(layout, batch)
    type(poolfft_layout), intent(in) :: layout
    type(array_description), intent(in) :: batch
    fields_in = 1
    if (is_batch(layout, batch)) fields_in = batch%extents(batch%axes)
  end function

  type(array_description) function field_of(layout, batch, number) result(field)
    type(poolfft_layout), intent(in) :: layout
    type(array_description), intent(in) :: batch
    integer(c_int64_t), intent(in) :: number
    field = batch
    if (.not. is_batch(layout, batch)) return
    field%axes = batch%axes - 1
    field%address = moved(batch%address, (number - 1)*batch%byte_strides(batch%axes))
  end function

  ! 0 unless it is contiguous.
  integer(c_int64_t) function contiguous_bytes(array) result(bytes)
    type(array_description), intent(in) :: array
    integer :: axis
    bytes = array%element_bytes
    do axis = 1, min(array%axes, 4)
      if (array%extents(axis) > 1 .and. array%byte_strides(axis) /= bytes) bytes = 0
      bytes = bytes*array%extents(axis)
    end do
  end function

  ! A function's arrays may have any type.
  type(c_ptr) function address_for(layout, array, objection, any_type) result(address)
    type(poolfft_layout), intent(in) :: layout
    type(array_description), intent(in) :: array
    character(*), intent(inout) :: objection
    logical, intent(in), optional :: any_type
    integer(c_int64_t) :: extents(3), byte_strides(3)
    extents = merge(array%extents(:3), 1_c_int64_t, [1, 2, 3] <= array%axes)
    byte_strides = merge(array%byte_strides(:3), 0_c_int64_t, [1, 2, 3] <= array%axes)
    address = c_null_ptr
    if (layout%elements == 0) return
    if (array%type /= layout%type .and. .not. present(any_type)) then
      objection = 'an array is '//trim(type_names(array%type))//', and must be '//type_names(layout%type)
    else if (array%axes == 1) then
      if (contiguous_bytes(array) >= layout%elements*array%element_bytes .and. all(layout%strides >= 0)) then
        address = array%address
      else
        write (objection, '(a,i0,a)') 'an array of rank 1 needs ', layout%elements, &
            ' contiguous elements and a plan without negative strides'
      end if
    else if (array%axes /= 3 .and. array%axes /= layout%axes) then
      write (objection, '(2(a,i0))') 'an array has rank ', array%axes, &
          ', and must have rank 1 or ', layout%axes
    else if (any(extents < layout%shape)) then
      write (objection, '(a,3(1x,i0),a,3(1x,i0))') 'an array has the shape', extents, &
          ' and its box has', layout%shape
    else if (any(layout%shape > 1 .and. byte_strides /= layout%strides*array%element_bytes)) then
      write (objection, '(a,3(1x,i0),a,3(1x,i0))') 'an array has the strides', &
          byte_strides/array%element_bytes, ' and its plan has', layout%strides
    else
      address = array%address
    end if
  end function

  type(c_ptr) function address_in_place(input, output, buffer_size, array, objection) result(address)
    type(poolfft_layout), intent(in) :: input, output
    integer(c_int64_t), intent(in) :: buffer_size
    type(array_description), intent(in) :: array
    character(*), intent(inout) :: objection
    address = c_null_ptr
    if (input%type == output%type .and. all(input%shape == output%shape) .and. &
        all(input%strides == output%strides)) then
      address = address_for(input, array, objection)
    else if (array%type /= input%type .and. array%type /= output%type) then
      objection = 'an array is '//trim(type_names(array%type))//', and must be '//type_names(input%type)
    else if (contiguous_bytes(array) < buffer_size*input%element_bytes .or. any(input%strides < 0) .or. &
             any(output%strides < 0)) then
      write (objection, '(a,i0,a)') 'in place, this plan needs ', buffer_size, &
          ' contiguous input elements and no negative strides'
    else
      address = array%address
    end if
  end function
end module
