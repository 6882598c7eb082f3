! What a resilient call leaves where it lost ranks.
module poolfft_recoveries
  use poolfft_arrays
  use poolfft_errors
  use poolfft_header
  use poolfft_plans
  use poolfft_runtimes
  implicit none
  private
  public :: poolfft_recovery, poolfft_reload, poolfft_set_reload, poolfft_communicator
  public :: runtime_of, listed_ranks, lists_ranks

  type :: poolfft_recovery
    type(c_ptr) :: handle = c_null_ptr
    integer, allocatable :: lost(:) ! Empty where the call lost no rank.
    ! The survivors, and the same transform on them. Both are the host's to destroy.
    type(poolfft_runtime) :: runtime
    type(poolfft_plan) :: plan
  contains
    procedure :: take, destroy
    ! For c_f_pointer: the whole of a field, counted from 1, in the new plan's boxes. They end with `destroy`.
    procedure :: source => source_of, result => result_of
  end type

  abstract interface
    ! Writes that box of the call's source again, densely.
    subroutine poolfft_reload(box, values)
      import
      type(poolfft_box), intent(in) :: box
      type(c_ptr), intent(in) :: values
    end subroutine
    integer(c_int) function lists_ranks(handle, ranks, capacity) bind(c)
      import
      type(c_ptr), value :: handle
      integer(c_int) :: ranks(*)
      integer(c_int), value :: capacity
    end function
    type(c_ptr) function gives_field(handle, field) bind(c)
      import
      type(c_ptr), value :: handle
      integer(c_int64_t), value :: field
    end function
  end interface

  interface
    integer(c_int) function poolfft_plan_set_reload(plan, reload, context) bind(c)
      import
      type(c_ptr), value :: plan, context
      type(c_funptr), value :: reload
    end function
  end interface
  procedure(creates), bind(c) :: poolfft_plan_recovery, poolfft_recovery_runtime, poolfft_recovery_plan
  procedure(destroys), bind(c) :: poolfft_recovery_destroy
  procedure(lists_ranks), bind(c) :: poolfft_recovery_lost
  procedure(gives_field), bind(c) :: poolfft_recovery_source, poolfft_recovery_result
  procedure(gives_int), bind(c) :: poolfft_runtime_communicator_fortran

contains

  type(poolfft_runtime) function runtime_of(handle) result(runtime)
    type(c_ptr), intent(in) :: handle
    runtime = poolfft_runtime(handle, poolfft_runtime_rank(handle), poolfft_runtime_ranks(handle), &
        poolfft_runtime_workers(handle))
  end function

  function listed_ranks(list, handle) result(ranks)
    procedure(lists_ranks) :: list
    type(c_ptr), intent(in) :: handle
    integer, allocatable :: ranks(:)
    integer(c_int) :: count, none(1)
    allocate (ranks(list(handle, none, 0)))
    count = list(handle, ranks, size(ranks))
  end function

  ! The handle of the one that it was made from, or of the survivors' after a recovery.
  integer function poolfft_communicator(runtime)
    type(poolfft_runtime), intent(in) :: runtime
    poolfft_communicator = poolfft_runtime_communicator_fortran(runtime%handle)
  end function

  integer(c_int) function run_reload(theirs, values, context) bind(c, name='')
    type(c_box), intent(in) :: theirs
    type(c_ptr), value :: values, context
    procedure(poolfft_reload), pointer :: reload
    call c_f_procpointer(transfer(context, c_null_funptr), reload)
    call reload(poolfft_box(int(theirs%start(3:1:-1)) + 1, &
        int(theirs%start(3:1:-1) + theirs%shape(3:1:-1))), values)
    run_reload = 0
  end function

  ! For the plan's later calls. Without `reload` they keep copies again.
  subroutine poolfft_set_reload(plan, reload, stat, errmsg)
    type(poolfft_plan), intent(in) :: plan
    procedure(poolfft_reload), optional :: reload
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    if (present(reload)) then
      call report(poolfft_plan_set_reload(plan%handle, c_funloc(run_reload), &
          transfer(c_funloc(reload), c_null_ptr)), stat, errmsg)
    else
      call report(poolfft_plan_set_reload(plan%handle, c_null_funptr, c_null_ptr), stat, errmsg)
    end if
  end subroutine

  ! After a call of the plan.
  subroutine take(recovery, plan, stat, errmsg)
    class(poolfft_recovery), intent(inout) :: recovery
    type(poolfft_plan), intent(in) :: plan
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: taken, runtime, survivors_plan
    integer(c_int) :: status
    status = poolfft_plan_recovery(taken, plan%handle)
    recovery%lost = [integer ::]
    if (c_associated(taken)) status = poolfft_recovery_runtime(runtime, taken)
    if (c_associated(taken) .and. status == poolfft_success) &
        status = poolfft_recovery_plan(survivors_plan, taken)
    call report(status, stat, errmsg)
    if (.not. c_associated(taken) .or. status /= poolfft_success) return
    call recovery%destroy()
    recovery%handle = taken
    recovery%lost = listed_ranks(poolfft_recovery_lost, taken)
    recovery%runtime = runtime_of(runtime)
    recovery%plan = poolfft_plan(survivors_plan, layout_of(survivors_plan, poolfft_input), &
        layout_of(survivors_plan, poolfft_output), poolfft_plan_buffer_size(survivors_plan))
    recovery%plan%input%axes = plan%input%axes
    recovery%plan%output%axes = plan%output%axes
  end subroutine

  subroutine destroy(recovery)
    class(poolfft_recovery), intent(inout) :: recovery
    call poolfft_recovery_destroy(recovery%handle)
    recovery%handle = c_null_ptr
  end subroutine

  type(c_ptr) function source_of(recovery, field)
    class(poolfft_recovery), intent(in) :: recovery
    integer, intent(in) :: field
    source_of = poolfft_recovery_source(recovery%handle, field - 1_c_int64_t)
  end function

  type(c_ptr) function result_of(recovery, field)
    class(poolfft_recovery), intent(in) :: recovery
    integer, intent(in) :: field
    result_of = poolfft_recovery_result(recovery%handle, field - 1_c_int64_t)
  end function
end module
