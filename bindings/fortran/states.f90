! A simulation's named state, which outlives lost ranks and moves away from slow ones.
module poolfft_states
  use poolfft_arrays
  use poolfft_errors
  use poolfft_header
  use poolfft_plans
  use poolfft_recoveries
  use poolfft_runtimes
  implicit none
  private
  public :: poolfft_state, poolfft_set_up

  type :: poolfft_state
    type(c_ptr) :: handle = c_null_ptr
    type(poolfft_runtime) :: runtime ! After a recovery the survivors'. The state destroys it.
    class(*), pointer :: context => null()
    integer :: stat = 0 ! The set-up stores anything else where one of its calls has failed.
    type(set_up_closure), pointer, private :: closure => null()
  contains
    procedure :: create, destroy, save, recover, rebalance, lost, speeds
    ! In the set-up. Arrays and values must have the target attribute.
    procedure :: add, add_value, is_restoring
  end type

  type :: set_up_closure
    procedure(poolfft_set_up), pointer, nopass :: set_up => null()
    class(*), pointer :: context => null()
  end type

  abstract interface
    subroutine poolfft_set_up(state)
      import
      type(poolfft_state), intent(inout) :: state
    end subroutine
  end interface

  interface
    integer(c_int) function poolfft_state_create(state, runtime, set_up, context) bind(c)
      import
      type(c_ptr) :: state
      type(c_ptr), value :: runtime, context
      type(c_funptr), value :: set_up
    end function
    integer(c_int) function poolfft_state_add(state, name, plan, side, array, element_bytes) bind(c)
      import
      type(c_ptr), value :: state, plan, array
      character(kind=c_char), intent(in) :: name(*)
      integer(c_int), value :: side
      integer(c_int64_t), value :: element_bytes
    end function
    integer(c_int) function poolfft_state_add_value(state, name, address, bytes) bind(c)
      import
      type(c_ptr), value :: state, address
      character(kind=c_char), intent(in) :: name(*)
      integer(c_int64_t), value :: bytes
    end function
    real(c_double) function poolfft_state_speed(state, rank) bind(c)
      import
      type(c_ptr), value :: state
      integer(c_int), value :: rank
    end function
    integer(c_int) function poolfft_state_recover(state, has_recovered) bind(c)
      import
      type(c_ptr), value :: state
      integer(c_int) :: has_recovered
    end function
    integer(c_int) function poolfft_state_rebalance(state, seconds_left, has_moved) bind(c)
      import
      type(c_ptr), value :: state
      real(c_double), value :: seconds_left
      integer(c_int) :: has_moved
    end function
  end interface
  procedure(creates), bind(c) :: poolfft_state_runtime
  procedure(destroys), bind(c) :: poolfft_state_destroy
  procedure(gives_int), bind(c) :: poolfft_state_is_restoring, poolfft_state_save
  procedure(lists_ranks), bind(c) :: poolfft_state_lost

contains

  integer(c_int) function run_set_up(handle, runtime, address) bind(c, name='')
    type(c_ptr), value :: handle, runtime, address
    type(poolfft_state) :: state
    call c_f_pointer(address, state%closure)
    state%handle = handle
    state%runtime = runtime_of(runtime)
    state%context => state%closure%context
    call state%closure%set_up(state)
    run_set_up = state%stat
  end function

  subroutine follow_runtime(state)
    class(poolfft_state), intent(inout) :: state
    type(c_ptr) :: handle
    call state%runtime%destroy()
    if (poolfft_state_runtime(handle, state%handle) == poolfft_success) state%runtime = runtime_of(handle)
  end subroutine

  subroutine create(state, runtime, set_up, context, stat, errmsg)
    class(poolfft_state), intent(inout) :: state
    type(poolfft_runtime), intent(in) :: runtime
    procedure(poolfft_set_up) :: set_up
    class(*), target, optional :: context
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call state%destroy()
    allocate (state%closure)
    state%closure%set_up => set_up
    if (present(context)) state%closure%context => context
    state%context => state%closure%context
    call report(poolfft_state_create(state%handle, runtime%handle, c_funloc(run_set_up), &
        c_loc(state%closure)), stat, errmsg)
    if (c_associated(state%handle)) call follow_runtime(state)
  end subroutine

  subroutine destroy(state)
    class(poolfft_state), intent(inout) :: state
    call poolfft_state_destroy(state%handle)
    state%handle = c_null_ptr
    call state%runtime%destroy()
    if (associated(state%closure)) deallocate (state%closure)
  end subroutine

  ! An array that does not fit that side of the plan fails the set-up, on all ranks.
  subroutine add(state, name, plan, side, array, stat, errmsg)
    class(poolfft_state), intent(in) :: state
    character(*), intent(in) :: name
    type(poolfft_plan), intent(in) :: plan
    integer, intent(in) :: side
    type(*), target :: array(..)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(array_description) :: description
    character(objection_length) :: objection
    description = description_of(array)
    call report(poolfft_state_add(state%handle, trim(name)//c_null_char, plan%handle, side, &
        address_for(layout_on(plan, side), description, objection, any_type=.true.), &
        description%element_bytes), stat, errmsg)
  end subroutine

  ! A scalar or a contiguous array that is equal on all ranks.
  subroutine add_value(state, name, value, stat, errmsg)
    class(poolfft_state), intent(in) :: state
    character(*), intent(in) :: name
    type(*), target :: value(..)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(array_description) :: description
    description = description_of(value)
    if (.not. is_contiguous(value)) description%address = c_null_ptr
    call report(poolfft_state_add_value(state%handle, trim(name)//c_null_char, description%address, &
        description%element_bytes*size(value, kind=c_int64_t)), stat, errmsg)
  end subroutine

  logical function is_restoring(state)
    class(poolfft_state), intent(in) :: state
    is_restoring = poolfft_state_is_restoring(state%handle) /= 0
  end function

  subroutine save(state, stat, errmsg)
    class(poolfft_state), intent(in) :: state
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call report(poolfft_state_save(state%handle), stat, errmsg)
  end subroutine

  subroutine recover(state, has_recovered, stat, errmsg)
    class(poolfft_state), intent(inout) :: state
    logical, intent(out) :: has_recovered
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(c_int) :: answer
    call report(poolfft_state_recover(state%handle, answer), stat, errmsg)
    has_recovered = answer /= 0
    if (has_recovered) call follow_runtime(state)
  end subroutine

  subroutine rebalance(state, seconds_left, has_moved, stat, errmsg)
    class(poolfft_state), intent(in) :: state
    real(c_double), intent(in), optional :: seconds_left
    logical, intent(out), optional :: has_moved
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(c_double) :: seconds
    integer(c_int) :: answer
    seconds = 0
    if (present(seconds_left)) seconds = seconds_left
    call report(poolfft_state_rebalance(state%handle, seconds, answer), stat, errmsg)
    if (present(has_moved)) has_moved = answer /= 0
  end subroutine

  function lost(state)
    class(poolfft_state), intent(in) :: state
    integer, allocatable :: lost(:)
    lost = listed_ranks(poolfft_state_lost, state%handle)
  end function

  function speeds(state)
    class(poolfft_state), intent(in) :: state
    real(c_double), allocatable :: speeds(:)
    integer :: rank
    speeds = [(poolfft_state_speed(state%handle, rank), rank=0, state%runtime%ranks - 1)]
  end function
end module
