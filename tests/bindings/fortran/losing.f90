! On 4 ranks: rank 1 dies before a resilient call, and then rank 0 under a simulation. The launcher's status
! says nothing once a rank is killed, so the survivors print their verdict.
module losing_work
  use, intrinsic :: iso_c_binding
  use poolfft
  implicit none
  integer, parameter :: grid(3) = [4, 6, 8], sigkill = 9

  type :: simulation
    type(poolfft_plan) :: plan
    complex(c_double), allocatable :: field(:, :, :)
    integer :: step = 0
  end type

  interface
    subroutine raise(signal) bind(c)
      import
      integer(c_int), value :: signal
    end subroutine
    subroutine leave(status) bind(c, name='_exit')
      import
      integer(c_int), value :: status
    end subroutine
  end interface

contains

  ! Each point of a slab gets its z.
  subroutine fill(box, values)
    type(poolfft_box), intent(in) :: box
    type(c_ptr), intent(in) :: values
    complex(c_double), pointer :: field(:, :, :)
    integer :: k
    call c_f_pointer(values, field, box%last - box%first + 1)
    do k = box%first(3), box%last(3)
      field(:, :, k - box%first(3) + 1) = k
    end do
  end subroutine

  subroutine set_up(state)
    type(poolfft_state), intent(inout) :: state
    select type (own => state%context)
    type is (simulation)
      call own%plan%create(state%runtime, poolfft_complex_double, grid, stat=state%stat)
      if (state%stat /= poolfft_success) return
      if (allocated(own%field)) deallocate (own%field)
      allocate (own%field(grid(1), grid(2), own%plan%input%first(3):own%plan%input%last(3)))
      if (.not. state%is_restoring()) call fill(own%plan%input%poolfft_box, c_loc(own%field))
      call state%add('field', own%plan, poolfft_input, own%field)
      call state%add_value('step', own%step)
    end select
  end subroutine
end module

program losing
  use, intrinsic :: iso_fortran_env, only: output_unit
  use losing_work
  use mpi
  implicit none
  type(poolfft_runtime) :: runtime
  type(poolfft_plan) :: plan
  type(poolfft_recovery) :: recovery
  type(poolfft_state) :: state
  type(simulation), target :: own
  complex(c_double), pointer :: field(:, :, :), result(:, :, :)
  integer :: stat, round, k, right
  logical :: has_changed

  call MPI_Init(stat)
  call runtime%create(MPI_COMM_WORLD)
  call plan%create(runtime, poolfft_complex_double, grid, resilient=.true.)
  call poolfft_set_reload(plan, fill)
  allocate (field(grid(1), grid(2), 2))
  do round = 1, 2
    call fill(plan%input%poolfft_box, c_loc(field))
    if (round == 2 .and. runtime%rank == 1) call raise(sigkill)
    call plan%forward(field)
    call recovery%take(plan)
    if (size(recovery%lost) /= round - 1) error stop 'WRONG: the number of the lost'
  end do
  if (recovery%lost(1) /= 1 .or. recovery%runtime%ranks /= 3) error stop 'WRONG: the lost'
  call c_f_pointer(recovery%source(1), result, recovery%plan%input%shape)
  if (abs(result(1, 1, 1) - recovery%plan%input%first(3)) > 0) error stop 'WRONG: the source'
  call c_f_pointer(recovery%result(1), result, recovery%plan%output%shape)
  if (runtime%rank == 0 .and. abs(result(1, 1, 1) - 4.5*product(grid)) > 1d-9) error stop 'WRONG: the result'
  call recovery%plan%destroy()
  call recovery%destroy()

  call state%create(recovery%runtime, set_up, own)
  call state%rebalance(has_moved=has_changed)
  if (has_changed .or. size(state%speeds()) /= 3) error stop 'WRONG: it moved'
  do while (own%step < 4)
    own%field = own%field + 10
    own%step = own%step + 1
    if (own%step == 3 .and. runtime%rank == 0) call raise(sigkill)
    if (mod(own%step, 2) /= 0) cycle
    call state%save(stat)
    if (stat == poolfft_success) cycle
    call state%recover(has_changed)
    if (.not. has_changed .or. own%step /= 2) error stop 'WRONG: the safe point'
  end do
  if (size(state%lost()) /= 1 .or. size(own%field, 3) /= 4) error stop 'WRONG: the survivors'
  do k = lbound(own%field, 3), ubound(own%field, 3)
    if (any(abs(own%field(:, :, k) - (k + 40)) > 0)) error stop 'WRONG: the state'
  end do

  call MPI_Allreduce(1, right, 1, MPI_INTEGER, MPI_SUM, poolfft_communicator(state%runtime), stat)
  print '(a,i0,a)', 'right on ', right, ' ranks'
  flush (output_unit)
  call leave(0) ! MPI_Finalize may wait for the dead.
end program
