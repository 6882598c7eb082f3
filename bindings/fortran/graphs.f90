module poolfft_graphs
  use poolfft_arrays
  use poolfft_errors
  use poolfft_header
  use poolfft_plans
  use poolfft_run_statistics
  use poolfft_runtimes
  use poolfft_tiles
  use poolfft_trips
  implicit none
  private
  public :: poolfft_graph

  ! It keeps the addresses of arrays and contexts, which need the target attribute and must outlive its runs.
  ! It has one run in flight at a time.
  type :: poolfft_graph
    type(c_ptr) :: handle = c_null_ptr
    type(c_ptr), private :: future = c_null_ptr
    type(closure), pointer, private :: closures => null()
    ! On several ranks, the library refuses a bad array only in submit.
    character(objection_length), private :: objection = ''
  contains
    procedure :: create, destroy, forward, backward, convolve, apply, reduce, await, value, statistics
    procedure :: convolve_fields, through_space, submit, wait, test
  end type

contains

  subroutine create(graph, runtime, stat, errmsg)
    class(poolfft_graph), intent(inout) :: graph
    type(poolfft_runtime), intent(in) :: runtime
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call graph%destroy()
    call report(poolfft_graph_create(graph%handle, runtime%handle), stat, errmsg)
  end subroutine

  ! It waits for no other rank. So a run that is still in flight keeps its closures.
  subroutine destroy(graph)
    class(poolfft_graph), intent(inout) :: graph
    type(closure), pointer :: last
    if (c_associated(graph%future)) nullify (graph%closures)
    call forget_run(graph)
    call poolfft_graph_destroy(graph%handle)
    graph%handle = c_null_ptr
    graph%objection = ''
    do while (associated(graph%closures))
      last => graph%closures
      graph%closures => last%earlier
      deallocate (last)
    end do
  end subroutine

  subroutine forget_run(graph)
    class(poolfft_graph), intent(inout) :: graph
    call poolfft_future_destroy(graph%future)
    graph%future = c_null_ptr
  end subroutine

  subroutine recorded(graph, status, objection, stat, errmsg)
    class(poolfft_graph), intent(inout) :: graph
    integer(c_int), intent(in) :: status
    character(*), intent(in) :: objection
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    if (status == poolfft_success .and. graph%objection == '') graph%objection = objection
    call report(status, stat, errmsg, objection)
  end subroutine

  type(c_ptr) function keep(graph, work, context, results)
    class(poolfft_graph), intent(inout) :: graph
    procedure(poolfft_work) :: work
    class(*), target, optional :: context
    integer, intent(in) :: results
    type(closure), pointer :: added
    allocate (added)
    added%work => work
    if (present(context)) added%context => context
    added%results = results
    added%earlier => graph%closures
    graph%closures => added
    keep = c_loc(added)
  end function

  subroutine record_each(graph, record, plan, fields, options, stat, errmsg)
    class(poolfft_graph), intent(inout) :: graph
    procedure(poolfft_graph_forward) :: record
    type(poolfft_plan), intent(in) :: plan
    type(located_fields), intent(in) :: fields
    type(c_call_options), intent(in) :: options
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(c_int) :: status, field

    status = poolfft_success
    do field = 1, size(fields%from)
      status = record(graph%handle, plan%handle, fields%from(field), fields%to(field), options)
      if (status /= poolfft_success) exit
    end do
    call recorded(graph, status, fields%objection, stat, errmsg)
  end subroutine

  subroutine forward(graph, plan, from, to, norm, overwrite_input, stat, errmsg)
    class(poolfft_graph), intent(inout) :: graph
    type(poolfft_plan), intent(in) :: plan
    type(*), target :: from(..)
    type(*), target, optional :: to(..)
    integer, intent(in), optional :: norm
    logical, intent(in), optional :: overwrite_input
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call record_each(graph, poolfft_graph_forward, plan, locate(plan, plan%input, plan%output, from, to), &
        call_options(norm, overwrite_input), stat, errmsg)
  end subroutine

  subroutine backward(graph, plan, from, to, norm, overwrite_input, stat, errmsg)
    class(poolfft_graph), intent(inout) :: graph
    type(poolfft_plan), intent(in) :: plan
    type(*), target :: from(..)
    type(*), target, optional :: to(..)
    integer, intent(in), optional :: norm
    logical, intent(in), optional :: overwrite_input
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    call record_each(graph, poolfft_graph_backward, plan, locate(plan, plan%output, plan%input, from, to), &
        call_options(norm, overwrite_input), stat, errmsg)
  end subroutine

  subroutine record_trips(graph, plan, record, trips, work, context, options, stat, errmsg)
    class(poolfft_graph), intent(inout) :: graph
    type(poolfft_plan), intent(in) :: plan
    procedure(poolfft_graph_through_space) :: record
    type(located_trips), intent(in) :: trips
    procedure(poolfft_work) :: work
    class(*), target, optional :: context
    type(c_call_options), intent(in) :: options
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(c_int) :: status
    status = record(graph%handle, plan%handle, trips%fields, c_funloc(run_closure), &
        keep(graph, work, context, 0), options)
    call recorded(graph, status, trips%objection, stat, errmsg)
  end subroutine

  subroutine convolve(graph, plan, work, from, to, context, movable, norm, stat, errmsg, whole_lines)
    class(poolfft_graph), intent(inout) :: graph
    type(poolfft_plan), intent(in) :: plan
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
    call record_trips(graph, plan, poolfft_graph_convolve_fields, trips, work, context, &
        call_options(norm, movable=movable, whole_lines=whole_lines), stat, errmsg)
  end subroutine

  subroutine convolve_fields(graph, plan, work, inputs, outputs, arrays, batch, context, movable, &
      whole_lines, norm, stat, errmsg)
    class(poolfft_graph), intent(inout) :: graph
    type(poolfft_plan), intent(in) :: plan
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
    call record_trips(graph, plan, poolfft_graph_convolve_fields, trips, work, context, &
        call_options(norm, movable=movable, whole_lines=whole_lines), stat, errmsg)
  end subroutine

  subroutine through_space(graph, plan, work, inputs, outputs, arrays, batch, context, movable, &
      whole_lines, norm, stat, errmsg)
    class(poolfft_graph), intent(inout) :: graph
    type(poolfft_plan), intent(in) :: plan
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
    call record_trips(graph, plan, poolfft_graph_through_space, trips, work, context, &
        call_options(norm, movable=movable, whole_lines=whole_lines), stat, errmsg)
  end subroutine

  ! Calls work for tiles that cover that side of the plan.
  subroutine apply(graph, plan, side, work, arrays, context, movable, stat, errmsg, whole_lines)
    class(poolfft_graph), intent(inout) :: graph
    type(poolfft_plan), intent(in) :: plan
    integer, intent(in) :: side
    integer, intent(in), optional :: whole_lines
    type(poolfft_access), intent(in) :: arrays(:)
    procedure(poolfft_work) :: work
    class(*), target, optional :: context
    logical, intent(in), optional :: movable
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_access) :: accesses(size(arrays))
    character(objection_length) :: objection
    integer(c_int) :: status
    objection = ''
    accesses = accesses_for(layout_on(plan, side), arrays, objection)
    status = poolfft_graph_apply(graph%handle, plan%handle, side, size(arrays), accesses, &
        c_funloc(run_closure), keep(graph, work, context, 0), &
        call_options(movable=movable, whole_lines=whole_lines))
    call recorded(graph, status, objection, stat, errmsg)
  end subroutine

  ! The same for work that stores one result, or up to 8 `values`. `reduction` names it for await and value.
  subroutine reduce(graph, plan, side, work, arrays, combine, reduction, values, context, movable, stat, &
      errmsg, whole_lines)
    class(poolfft_graph), intent(inout) :: graph
    type(poolfft_plan), intent(in) :: plan
    integer, intent(in) :: side, combine
    type(poolfft_access), intent(in) :: arrays(:)
    integer, intent(out) :: reduction
    integer, intent(in), optional :: values, whole_lines
    procedure(poolfft_work) :: work
    class(*), target, optional :: context
    logical, intent(in), optional :: movable
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_access) :: accesses(size(arrays))
    character(objection_length) :: objection
    integer(c_int) :: status, results
    results = 1
    if (present(values)) results = values
    reduction = -1
    objection = ''
    accesses = accesses_for(layout_on(plan, side), arrays, objection)
    status = poolfft_graph_reduce(graph%handle, plan%handle, side, size(arrays), accesses, &
        c_funloc(run_closure), keep(graph, work, context, results), combine, results, reduction, &
        call_options(movable=movable, whole_lines=whole_lines))
    call recorded(graph, status, objection, stat, errmsg)
  end subroutine

  ! Work that is recorded from now on waits for this reduction, and may read its values.
  subroutine await(graph, reduction, stat, errmsg)
    class(poolfft_graph), intent(inout) :: graph
    integer, intent(in) :: reduction
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call report(poolfft_graph_await(graph%handle, reduction), stat, errmsg)
  end subroutine

  recursive real(c_double) function value(graph, reduction, index, stat, errmsg)
    class(poolfft_graph), intent(in) :: graph
    integer, intent(in) :: reduction
    integer, intent(in), optional :: index
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(c_int) :: from_zero
    from_zero = 0
    if (present(index)) from_zero = index - 1
    value = 0
    call report(poolfft_graph_value(graph%handle, reduction, from_zero, value), stat, errmsg)
  end function

  subroutine statistics(graph, result, stat, errmsg)
    class(poolfft_graph), intent(inout) :: graph
    type(poolfft_statistics), intent(out) :: result
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: handle
    call report(poolfft_graph_statistics(handle, graph%handle), stat, errmsg)
    call take_statistics(handle, result)
  end subroutine

  ! The arrays are the pool's until wait has returned or test has been true.
  subroutine submit(graph, stat, errmsg)
    class(poolfft_graph), intent(inout) :: graph
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    if (c_associated(graph%future)) then
      call report(poolfft_error_argument, stat, errmsg, 'the graph is in flight: wait for it first')
    else
      call report(poolfft_submit(graph%future, graph%handle), stat, errmsg, graph%objection)
    end if
  end subroutine

  subroutine wait(graph, stat, errmsg)
    class(poolfft_graph), intent(inout) :: graph
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(c_int) :: status
    status = poolfft_success
    if (c_associated(graph%future)) status = poolfft_wait(graph%future)
    call forget_run(graph)
    call report(status, stat, errmsg)
  end subroutine

  ! Does a little of the work. Once that is done, it acts as wait.
  logical function test(graph, stat, errmsg)
    class(poolfft_graph), intent(inout) :: graph
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(c_int) :: status, is_done
    status = poolfft_success
    is_done = 1
    if (c_associated(graph%future)) status = poolfft_test(graph%future, is_done)
    call report(status, stat, errmsg)
    test = status == poolfft_success .and. is_done /= 0
    if (test) call graph%wait(stat, errmsg)
  end function
end module
