! The pressure solve of a channel flow: Poisson's equation, periodic along x and y, and 0 on two walls
! across a stretched z. Each pair of wavenumbers has a tridiagonal system along z.
module channel_grid
  use, intrinsic :: iso_fortran_env, only: dp => real64
  use poolfft
  implicit none
  integer, parameter :: nx = 128, ny = 96, nz = 64
  real(dp), parameter :: pi = acos(-1.0_dp)
  ! The second derivative at z(k) is below(k)*p(k - 1) - (below(k) + above(k))*p(k) + above(k)*p(k + 1).
  real(dp) :: z(0:nz + 1), below(nz), above(nz)

contains

  subroutine stretch()
    integer :: k
    z = [(tanh(2*(2.0_dp*k/(nz + 1) - 1))/tanh(2.0_dp), k=0, nz + 1)]
    below = 2/((z(1:nz) - z(:nz - 1))*(z(2:) - z(:nz - 1)))
    above = 2/((z(2:) - z(1:nz))*(z(2:) - z(:nz - 1)))
  end subroutine

  ! Thomas's algorithm, on all the lines of a row at once.
  recursive subroutine solve_along_z(tile)
    type(poolfft_tile), intent(inout) :: tile
    real(dp) :: upper(size(tile%kx), 0:nz), pivot(size(tile%kx))
    complex(dp) :: last(size(tile%kx))
    complex(dp), pointer :: p(:)
    integer :: j, k
    do j = tile%first(2), tile%last(2)
      upper(:, 0) = 0
      last = 0
      do k = 1, nz
        call tile%row(j, k, p)
        pivot = -1/(below(k)*(1 + upper(:, k - 1)) + above(k) + tile%kx**2 + tile%ky(j)**2)
        upper(:, k) = above(k)*pivot
        last = (p - below(k)*last)*pivot
        p = last
      end do
      do k = nz - 1, 1, -1
        call tile%row(j, k, p)
        last = p - upper(:, k)*last
        p = last
      end do
    end do
  end subroutine

  ! Three-point differences are exact for a parabola, and so the solver must be for this.
  real(dp) function wave(i, j)
    integer, intent(in) :: i, j
    wave = sin(3*2*pi*(i - 1)/nx)*cos(2*2*pi*(j - 1)/ny)
  end function
end module

program channel
  use channel_grid
  use mpi_f08
  implicit none
  type(poolfft_runtime) :: runtime
  type(poolfft_plan) :: plan
  real(dp), pointer :: p(:, :, :)
  real(dp) :: error
  integer :: i, j, k

  call MPI_Init()
  call stretch()
  call runtime%create(MPI_COMM_WORLD)
  call plan%create(runtime, poolfft_real_double, [nx, ny, nz], &
      kinds=[poolfft_kind_periodic, poolfft_kind_periodic, poolfft_kind_none])
  call poolfft_allocate(plan, poolfft_input, p)
  associate (first => plan%input%first, last => plan%input%last)
    do k = first(3), last(3)
      do j = first(2), last(2)
        p(:, j, k) = [(-2*(1 + wave(i, j)) - 13*wave(i, j)*(1 - z(k)**2), i=first(1), last(1))]
      end do
    end do

    call plan%convolve(solve_along_z, p, whole_lines=3, movable=.true.)

    error = 0
    do k = first(3), last(3)
      do j = first(2), last(2)
        error = error + sum((p(:, j, k) - [((1 + wave(i, j))*(1 - z(k)**2), i=first(1), last(1))])**2)
      end do
    end do
  end associate
  call MPI_Allreduce(MPI_IN_PLACE, error, 1, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD)
  error = sqrt(error/(nx*ny*nz))
  if (runtime%rank == 0) print '(a,es8.1)', 'error ', error

  call poolfft_deallocate(p)
  call plan%destroy()
  call runtime%destroy()
  call MPI_Finalize()
  if (.not. error < 1e-12_dp) error stop 'the result is wrong'
end program
