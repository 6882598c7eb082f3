! The fields and arrays of a round trip, as C takes them.
module poolfft_trips
  use poolfft_arrays
  use poolfft_header
  implicit none
  private
  public :: located_trips, locate_trips

  ! `fields` points into the others, so this needs the target attribute and cannot be copied.
  type :: located_trips
    type(c_fields) :: fields
    type(c_ptr), allocatable :: from(:), to(:)
    type(c_access), allocatable :: arrays(:)
    character(objection_length) :: objection = ''
  end type

contains

  ! The fields lie on the outer side, and the arrays on the inner. The last axis of a field's array counts
  ! trips if `batch`, and else further fields.
  subroutine locate_trips(trips, outer, inner, inputs, outputs, arrays, batch)
    type(located_trips), intent(out), target :: trips
    type(poolfft_layout), intent(in) :: outer, inner
    type(poolfft_access), intent(in) :: inputs(:)
    type(poolfft_access), intent(in), optional :: outputs(:), arrays(:)
    logical, intent(in), optional :: batch
    logical :: is_batch
    is_batch = .false.
    if (present(batch)) is_batch = batch
    trips%fields%trips = 1
    if (is_batch .and. size(inputs) > 0) trips%fields%trips = fields_in(outer, inputs(1)%array)
    call locate_fields(inputs, trips%from, trips%fields%from, trips%fields%inputs)
    if (present(outputs)) call locate_fields(outputs, trips%to, trips%fields%to, trips%fields%outputs)
    if (.not. present(arrays)) return
    trips%arrays = accesses_for(inner, arrays, trips%objection)
    trips%fields%array_count = size(arrays)
    if (size(arrays) > 0) trips%fields%arrays = c_loc(trips%arrays)
  contains
    subroutine locate_fields(given, addresses, first, in_trip)
      type(poolfft_access), intent(in) :: given(:)
      type(c_ptr), allocatable, intent(out), target :: addresses(:)
      type(c_ptr), intent(out) :: first
      integer(c_int64_t), intent(out) :: in_trip
      integer(c_int64_t) :: counts(size(given)), field, next
      integer :: n
      counts = [(fields_in(outer, given(n)%array), n=1, size(given))]
      in_trip = merge(size(given, kind=c_int64_t), sum(counts), is_batch)
      allocate (addresses(in_trip*trips%fields%trips))
      addresses = c_null_ptr
      first = c_null_ptr
      if (size(addresses) > 0) first = c_loc(addresses)
      if (is_batch .and. any(counts /= trips%fields%trips)) then
        trips%objection = 'the arrays of a batch have unlike numbers of fields'
        return
      end if
      do n = 1, size(given)
        do field = 1, counts(n)
          next = merge((field - 1)*in_trip + n, sum(counts(:n - 1)) + field, is_batch)
          addresses(next) = address_for(outer, field_of(outer, given(n)%array, field), trips%objection)
        end do
      end do
    end subroutine
  end subroutine
end module
