! The user's own work: a subroutine that the pool calls for each tile.
module poolfft_tiles
  use poolfft_header
  implicit none
  private
  public :: poolfft_tile, poolfft_work, closure, run_closure

  ! Global indices from 1, also for the wavenumbers along the three axes. In a packed spectrum all three
  ! are indexed by the mode, from first(1) to last(1).
  type :: poolfft_tile
    integer :: first(3), last(3)
    real(c_double), pointer, contiguous :: kx(:), ky(:), kz(:)
    real(c_double), pointer :: results(:) ! Where a reduction stores its tile's values.
    class(*), pointer :: context
    integer :: stat = 0 ! Anything else fails the call on all ranks.
    type(c_view), pointer, private :: views(:)
    integer :: batch_index = 1
  contains
    ! call tile%row(j, k, values[, array]) points values(first(1):last(1)) at a row of the first or that array.
    generic :: row => row_real_single, row_real_double, row_complex_single, row_complex_double
    procedure, private :: row_real_single, row_real_double, row_complex_single, row_complex_double
  end type

  abstract interface
    ! Many threads call it at once, so it must be recursive and keep nothing in saved variables.
    subroutine poolfft_work(tile)
      import
      type(poolfft_tile), intent(inout) :: tile
    end subroutine
  end interface

  type :: closure
    procedure(poolfft_work), pointer, nopass :: work => null()
    class(*), pointer :: context => null()
    integer :: results = 0
    type(closure), pointer :: earlier => null() ! Of the same graph.
  end type

contains

  recursive integer(c_int) function run_closure(theirs, address) bind(c, name='')
    type(c_tile), intent(in) :: theirs
    type(c_ptr), value :: address
    type(closure), pointer :: called
    type(poolfft_tile) :: tile
    real(c_double), pointer, contiguous :: wavenumbers(:)
    integer :: along(2)
    call c_f_pointer(address, called)
    tile%first = int(theirs%box%start(3:1:-1)) + 1
    tile%last = tile%first + int(theirs%box%shape(3:1:-1)) - 1
    call c_f_pointer(theirs%wavenumbers(3), wavenumbers, [theirs%box%shape(3)])
    tile%kx(tile%first(1):) => wavenumbers
    along = merge([1, 1], [2, 3], theirs%is_packed /= 0)
    call c_f_pointer(theirs%wavenumbers(2), wavenumbers, [theirs%box%shape(4 - along(1))])
    tile%ky(tile%first(along(1)):) => wavenumbers
    call c_f_pointer(theirs%wavenumbers(1), wavenumbers, [theirs%box%shape(4 - along(2))])
    tile%kz(tile%first(along(2)):) => wavenumbers
    tile%batch_index = int(theirs%batch_index) + 1
    call c_f_pointer(theirs%results, tile%results, [called%results])
    call c_f_pointer(theirs%arrays, tile%views, [theirs%array_count])
    tile%context => called%context
    call called%work(tile)
    run_closure = tile%stat
  end function

  recursive type(c_ptr) function row_address(tile, j, k, bits, array)
    type(poolfft_tile), intent(in) :: tile
    integer, intent(in) :: j, k, bits
    integer, intent(in), optional :: array
    integer :: number
    number = 1
    if (present(array)) number = array
    if (number < 1 .or. number > size(tile%views)) error stop 'poolfft: the tile has no such array'
    if (any([j, k] < tile%first(2:) .or. [j, k] > tile%last(2:))) &
        error stop 'poolfft: the tile has no such row'
    associate (view => tile%views(number))
      if (bits /= 8*view%element_bytes) error stop 'poolfft: a row must have the type of its array'
      row_address = moved(view%data, view%element_bytes*sum(([k, j] - tile%first(3:2:-1))*view%strides(:2)))
    end associate
  end function

  recursive subroutine row_real_single(tile, j, k, values, array)
    class(poolfft_tile), intent(in) :: tile
    integer, intent(in) :: j, k
    real(c_float), pointer, intent(out) :: values(:)
    integer, intent(in), optional :: array
    call c_f_pointer(row_address(tile, j, k, storage_size(values), array), values, shape(tile%kx))
    values(tile%first(1):) => values
  end subroutine

  recursive subroutine row_real_double(tile, j, k, values, array)
    class(poolfft_tile), intent(in) :: tile
    integer, intent(in) :: j, k
    real(c_double), pointer, intent(out) :: values(:)
    integer, intent(in), optional :: array
    call c_f_pointer(row_address(tile, j, k, storage_size(values), array), values, shape(tile%kx))
    values(tile%first(1):) => values
  end subroutine

  recursive subroutine row_complex_single(tile, j, k, values, array)
    class(poolfft_tile), intent(in) :: tile
    integer, intent(in) :: j, k
    complex(c_float), pointer, intent(out) :: values(:)
    integer, intent(in), optional :: array
    call c_f_pointer(row_address(tile, j, k, storage_size(values), array), values, shape(tile%kx))
    values(tile%first(1):) => values
  end subroutine

  recursive subroutine row_complex_double(tile, j, k, values, array)
    class(poolfft_tile), intent(in) :: tile
    integer, intent(in) :: j, k
    complex(c_double), pointer, intent(out) :: values(:)
    integer, intent(in), optional :: array
    call c_f_pointer(row_address(tile, j, k, storage_size(values), array), values, shape(tile%kx))
    values(tile%first(1):) => values
  end subroutine
end module
