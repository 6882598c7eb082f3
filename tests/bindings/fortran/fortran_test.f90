! The Fortran module on 3 ranks, against direct sums. The sizes differ so that swapped axes show.
module cases
  use poolfft
  implicit none
  integer, parameter :: dp = kind(1d0), nx = 8, ny = 5, nz = 6, grid(3) = [nx, ny, nz]
  real(dp), parameter :: pi = acos(-1d0)
  type(poolfft_runtime) :: runtime
  type(poolfft_plan) :: plan
  type(poolfft_graph) :: graph
  real(dp) :: field(nx, ny, nz)
  integer :: totals

contains

  subroutine check(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (.not. holds) error stop what
  end subroutine

  function part(whole, box)
    real(dp), intent(in) :: whole(:, :, :)
    type(poolfft_layout), intent(in) :: box
    real(dp) :: part(box%shape(1), box%shape(2), box%shape(3))
    part = whole(box%first(1):box%last(1), box%first(2):box%last(2), box%first(3):box%last(3))
  end function

  ! This rank's part, for a field that is padded to `length` along x.
  function spectrum(length)
    integer, intent(in) :: length
    complex(dp) :: spectrum(plan%output%shape(1), plan%output%shape(2), plan%output%shape(3))
    integer :: i, j, k, a, b, c
    real(dp) :: turns
    spectrum = 0
    do concurrent(a=1:size(spectrum, 1), b=1:size(spectrum, 2), c=1:size(spectrum, 3))
      do concurrent(i=1:nx, j=1:ny, k=1:nz)
        turns = sum(([a, b, c] + plan%output%first - 2)*([i, j, k] - 1d0)/[length, ny, nz])
        spectrum(a, b, c) = spectrum(a, b, c) + field(i, j, k)*exp(cmplx(0, -2*pi*turns, dp))
      end do
    end do
  end function

  subroutine test_ghost_cells_and_an_empty_rank()
    integer, parameter :: first(0:2) = [1, 3, 6], last(0:2) = [2, 5, 5]
    complex(dp), allocatable :: u(:, :, :)
    complex(dp), pointer :: v(:, :, :), w(:, :, :)
    integer :: j0, j1
    j0 = first(runtime%rank)
    j1 = last(runtime%rank)
    allocate (u(0:nx + 1, j0 - 1:j1 + 1, 0:nz + 1), source=(99d0, 0d0))
    call plan%create(runtime, poolfft_complex_double, grid, input=poolfft_box([1, j0, 1], [nx, j1, nz]), &
                     input_strides=[1, size(u, 1), size(u(:, :, 0))], norm=poolfft_norm_ortho)
    call poolfft_allocate(plan, poolfft_output, v)
    u(1:nx, j0:j1, 1:nz) = field(:, j0:j1, :)
    call plan%forward(u(1:nx, j0:j1, 1:nz), v)
    call check(all(abs(v - spectrum(nx)/sqrt(1d0*size(field))) < 1d-12), 'forward from ghost cells')
    call check(size(v) == 0 .or. all(lbound(v) == plan%output%first), 'global bounds')
    call plan%backward(v, u(1:nx, j0:j1, 1:nz), norm=poolfft_norm_none)
    call check(all(abs(u(1:nx, j0:j1, 1:nz) - field(:, j0:j1, :)*sqrt(1d0*size(field))) < 1d-12), 'backward')
    call check(all(abs(u(0, :, :) - 99) < 1d-12), 'ghost cells stay')
    call poolfft_deallocate(v)

    call plan%create(runtime, poolfft_complex_double, grid, input=poolfft_box([1, j0, 1], [nx, j1, nz]))
    call poolfft_allocate(plan, poolfft_input, w)
    w = field(:, j0:j1, :)
    call plan%convolve(shift, w, context=1)
    call check(all(abs(w - part(shifted(), plan%input)) < 1d-12), 'convolution in place')
    call poolfft_deallocate(w)
  end subroutine

  subroutine test_real_in_place()
    real, pointer :: buffer(:), u(:, :, :)
    complex, allocatable :: v(:)
    call plan%create(runtime, poolfft_real_single, grid, real_axis=2)
    call check(all(plan%output%grid == [nx, 3, nz]), 'the halved axis')
    call check(all(plan%wavenumber([1, 2, 3], [nx, 3, 2]) == [-1, 2, 1]), 'wavenumbers')
    call poolfft_allocate(plan, buffer)
    u(1:plan%input%shape(1), 1:plan%input%shape(2), 1:plan%input%shape(3)) => buffer
    u = real(part(field, plan%input))
    call plan%forward(buffer)
    v = transfer(buffer, (0., 0.), plan%output%elements)
    call check(all(abs(v - pack(spectrum(nx), .true.)) < 2e-5), 'real in place')
    call plan%backward(buffer)
    call check(all(abs(u - part(field, plan%input)) < 1e-6), 'real in place, backward')
    call poolfft_deallocate(buffer)
  end subroutine

  subroutine test_batch_and_other_kinds()
    real(dp), allocatable :: u(:, :, :, :), v(:, :, :)
    complex(dp), allocatable :: w(:, :, :, :)
    real(dp) :: cosines(nx, ny, nz)
    integer :: i, j, k, n
    call plan%create(runtime, poolfft_real_double, grid, padded_shape=[12, 0, 0], modes=[5, 0, 0])
    u = spread(part(field, plan%input), 4, 2)
    u(:, :, :, 2) = -u(:, :, :, 2)
    w = spread(0*spectrum(12), 4, 2)
    call plan%forward(u, w)
    call check(size(w, 1) == 3 .and. all(abs(w(:, :, :, 1) - spectrum(12)) < 1d-12), 'padding and modes')
    call check(all(abs(w(:, :, :, 2) + spectrum(12)) < 1d-12), 'the second field')

    call plan%create(runtime, poolfft_real_double, grid, purpose=poolfft_real_to_real, &
                     kinds=[poolfft_kind_dct2, poolfft_kind_none, poolfft_kind_none])
    do concurrent(i=1:nx, j=1:ny, k=1:nz)
      cosines(i, j, k) = 2*sum(field(:, j, k)*cos(pi*(i - 1)*[(n - 0.5d0, n=1, nx)]/nx))
    end do
    v = part(field, plan%input)
    call plan%forward(v)
    call check(all(abs(v - part(cosines, plan%output)) < 1d-12), 'a cosine transform along x')
  end subroutine

  function shifted()
    real(dp) :: shifted(nx, ny, nz)
    shifted = cshift(cshift(cshift(field, 1, 1), 2, 2), 3, 3)
  end function

  recursive subroutine shift(tile)
    type(poolfft_tile), intent(inout) :: tile
    complex(dp), pointer :: row(:)
    integer :: i, j, k
    select type (step => tile%context)
    type is (integer)
      do k = tile%first(3), tile%last(3)
        do j = tile%first(2), tile%last(2)
          call tile%row(j, k, row)
          do i = tile%first(1), tile%last(1)
            row(i) = row(i)*exp(cmplx(0, 2*pi*step*(tile%kx(i)/nx + 2*tile%ky(j)/ny + 3*tile%kz(k)/nz), dp))
          end do
        end do
      end do
    class default
      tile%stat = 7
    end select
  end subroutine

  recursive subroutine count_and_sum(tile)
    type(poolfft_tile), intent(inout) :: tile
    real(dp), pointer :: row(:)
    integer :: j, k
    tile%results = 0
    do k = tile%first(3), tile%last(3)
      do j = tile%first(2), tile%last(2)
        call tile%row(j, k, row)
        tile%results = tile%results + [1d0*size(row), sum(row)]
      end do
    end do
  end subroutine

  recursive subroutine subtract_mean(tile)
    type(poolfft_tile), intent(inout) :: tile
    real(dp), pointer :: from(:), to(:)
    integer :: j, k
    do k = tile%first(3), tile%last(3)
      do j = tile%first(2), tile%last(2)
        call tile%row(j, k, from)
        call tile%row(j, k, to, 2)
        to = from - graph%value(totals, 2)/graph%value(totals)
      end do
    end do
  end subroutine

  subroutine test_graph()
    real(dp), allocatable, target :: u(:, :, :), v(:, :, :)
    complex(dp), allocatable, target :: w(:, :, :)
    integer, target :: step
    type(poolfft_statistics) :: statistics
    step = 1
    call plan%create(runtime, poolfft_real_double, grid)
    allocate (u, v, source=part(field, plan%input))
    allocate (w, source=spectrum(nx))
    call graph%create(runtime)
    call graph%reduce(plan, poolfft_input, count_and_sum, [poolfft_reads(u)], poolfft_sum, totals, values=2)
    call graph%await(totals)
    call graph%apply(plan, poolfft_input, subtract_mean, [poolfft_reads(u), poolfft_writes(v)])
    call graph%forward(plan, v, w)
    call graph%backward(plan, w, u)
    call graph%convolve(plan, shift, u, v, context=step, movable=.true.)
    call graph%submit()
    call graph%wait()
    call check(all(abs(v - part(shifted(), plan%input) + sum(field)/size(field)) < 1d-12), 'a graph')
    call graph%submit()
    do while (.not. graph%test())
    end do
    call check(abs(graph%value(totals, 2)) < 1d-12, 'the second run')
    call graph%statistics(statistics)
    call check(statistics%tasks > 0 .and. index(statistics%json, '"owner"') > 0, 'statistics')
    call graph%destroy()
  end subroutine

  subroutine test_errors()
    real(dp), allocatable :: u(:, :, :), wide(:, :, :)
    complex(dp), allocatable :: w(:, :, :)
    integer :: stat
    character(200) :: errmsg
    call plan%create(runtime, poolfft_real_double, [0, 1, 1], stat=stat, errmsg=errmsg)
    call expect('at least 1 point')
    call plan%create(runtime, poolfft_real_double, grid, tolerance=-1d0, stat=stat, errmsg=errmsg)
    call expect('tolerance')
    call plan%create(runtime, poolfft_real_double, grid, tuning_seconds=-1d0, stat=stat, errmsg=errmsg)
    call expect('tuning_seconds')
    call plan%create(runtime, poolfft_real_double, grid)
    allocate (u, source=part(field, plan%input))
    allocate (w, source=spectrum(nx))
    allocate (wide(nx + 1, size(u, 2), size(u, 3)))
    call plan%forward(real(u), w, stat=stat, errmsg=errmsg)
    call expect('is real single, and must be real double')
    call plan%forward(wide, w, stat=stat, errmsg=errmsg)
    call expect('has the strides 1 9')
    call plan%forward(u, stat=stat, errmsg=errmsg)
    call expect('in place, this plan needs')
    call plan%forward(u(:merge(nx - 1, nx, runtime%rank == 1), :, :), w, stat=stat, errmsg=errmsg)
    call expect(merge('has the shape 7', 'rank 1: the arr', runtime%rank == 1))
    call plan%convolve(shift, u, context='no step', stat=stat, errmsg=errmsg)
    call check(stat == poolfft_error_failure .and. index(errmsg, 'returned 7') > 0, errmsg)
    call plan%forward(u, w, stat=stat)
    call check(stat == poolfft_success, 'the plan is intact')
  contains
    subroutine expect(text)
      character(*), intent(in) :: text
      call check(stat == poolfft_error_argument .and. index(errmsg, text) > 0, text//' is not in: '//errmsg)
    end subroutine
  end subroutine

  recursive subroutine by_ky(tile)
    type(poolfft_tile), intent(inout) :: tile
    complex(dp), pointer :: modes(:)
    call tile%row(1, 1, modes)
    modes = modes*(tile%ky + 10*tile%batch_index)
  end subroutine

  recursive subroutine weighted_difference(tile)
    type(poolfft_tile), intent(inout) :: tile
    real(dp), pointer :: a(:), b(:), weights(:)
    integer :: j, k
    do k = tile%first(3), tile%last(3)
      do j = tile%first(2), tile%last(2)
        call tile%row(j, k, a)
        call tile%row(j, k, b, 2)
        call tile%row(j, k, weights, 3)
        a = weights*(b - a)
      end do
    end do
  end subroutine

  subroutine test_packed_fields_and_planes()
    real(dp), allocatable, target :: u(:, :, :, :), weights(:, :, :), planes(:, :, :)
    complex(dp), allocatable, target :: packed(:, :), difference(:), spectra(:, :, :), one(:, :)
    complex(dp) :: whole(nx/2 + 1, ny, nz)
    integer :: listed(3, 2), n, stat
    character(200) :: errmsg
    plan%output%first = 1
    plan%output%shape = [nx/2 + 1, ny, nz]
    whole = spectrum(nx)

    listed = reshape([1, runtime%rank, 2, 3, runtime%rank, 0], [3, 2])
    call plan%create(runtime, poolfft_real_double, grid, mode_list=transpose(listed), stat=stat, errmsg=errmsg)
    call check(stat == poolfft_error_argument .and. index(errmsg, 'a column for each') > 0, errmsg)
    call plan%create(runtime, poolfft_real_double, grid, mode_list=listed)
    call check(all(plan%wavenumbers() == listed), 'the list keeps its order')
    u = spread(part(field, plan%input), 4, 2)
    allocate (weights, mold=u(:, :, :, 1))
    weights = 0.5d0
    allocate (packed(2, 2), difference(2))
    call plan%convolve(by_ky, u)
    call plan%forward(u, packed)
    call graph%create(runtime)
    call graph%through_space(plan, weighted_difference, [poolfft_reads(packed)], [poolfft_writes(difference)], &
        [poolfft_reads(weights)])
    call graph%submit()
    call graph%wait()
    call graph%destroy()
    do n = 1, 2
      associate (expected => whole(listed(1, n) + 1, listed(2, n) + 1, listed(3, n) + 1))
        call check(abs(packed(n, 2) - (runtime%rank + 20)*expected) < 1d-11, 'a batch of convolutions')
        call check(abs(difference(n) - 5*expected) < 1d-11, 'two fields through space')
      end associate
    end do

    call plan%create(runtime, poolfft_complex_double, grid, sphere=poolfft_sphere(2d0, &
        shift=[0.5d0, 0d0, 0d0], basis=reshape([1, 0, 0, 0, 9, 0, 0, 0, 9], [3, 3])))
    call check(plan%output%grid(1) == 4, 'a sphere with a basis')

    call plan%create(runtime, poolfft_real_double, [nx, ny], modes=[5, 0])
    planes = field(:, plan%input%first(2):plan%input%last(2), :)
    allocate (spectra(3, plan%output%shape(2), nz), one(3, plan%output%shape(2)))
    call plan%forward(planes, spectra)
    call plan%forward(planes(:, :, 2), one)
    call check(all(abs(spectra(:, :, 2) - one) < 1d-12), 'a plane of a batch')
    if (runtime%rank == 0) call check(abs(one(1, 1) - sum(field(:, :, 2))) < 1d-12, 'a plane')
  end subroutine

  subroutine test_the_mpi_module()
    use mpi, only: MPI_COMM_SELF
    type(poolfft_runtime) :: own
    call own%create(MPI_COMM_SELF, poolfft_runtime_options(workers=1))
    call check(own%ranks == 1 .and. own%workers == 1, 'an integer communicator')
    call own%destroy()
  end subroutine
end module

program fortran_test
  use cases
  use mpi_f08, only: MPI_COMM_WORLD, MPI_Finalize, MPI_Init
  implicit none
  integer :: n
  field = reshape([(sin(1d0*n*n), n=1, size(field))], grid)
  call MPI_Init()
  call runtime%create(MPI_COMM_WORLD, poolfft_runtime_options(workers=1, policy='owner'))
  call check(runtime%ranks == 3, 'three ranks')
  call test_ghost_cells_and_an_empty_rank()
  call test_real_in_place()
  call test_batch_and_other_kinds()
  call test_graph()
  call test_packed_fields_and_planes()
  call test_errors()
  call test_the_mpi_module()
  call plan%destroy()
  call runtime%destroy()
  call MPI_Finalize()
end program
