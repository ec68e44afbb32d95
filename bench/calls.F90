! The patterns of calls.c, in the interface that the macro HEADER, MODULE or F08 chooses.
#ifdef F08
#define HANDLE(kind) type(kind)
#else
#define HANDLE(kind) integer
#endif

module patterns
  use, intrinsic :: iso_c_binding
#if defined(F08)
  use mpi_f08
#elif defined(MODULE)
  use mpi
#endif
  implicit none
#if defined(HEADER)
  include 'mpif.h'
#endif
  integer, parameter :: most = 100000, one(1) = 1, zero(1) = 0
#ifdef F08
  type(MPI_Status) :: status, statuses(most)
  type(c_ptr) :: memory
#else
  integer :: status(MPI_STATUS_SIZE), statuses(MPI_STATUS_SIZE, most)
  integer(MPI_ADDRESS_KIND) :: memory
#endif
  HANDLE(MPI_Comm) :: comm, ring
  HANDLE(MPI_Op) :: sum
  HANDLE(MPI_Win) :: win
  HANDLE(MPI_File) :: file
  HANDLE(MPI_Datatype) :: types(most)
  HANDLE(MPI_Request) :: requests(most)
  double precision :: from(64) = 0, to(64) = 0
  integer(MPI_ADDRESS_KIND) :: value = 0
  integer :: e, answer, length, keyval
  logical :: flag

contains
  subroutine comm_rank() bind(c)
    call MPI_Comm_rank(MPI_COMM_WORLD, answer, e)
  end subroutine

  subroutine type_size() bind(c)
    call MPI_Type_size(MPI_DOUBLE_PRECISION, answer, e)
  end subroutine

  subroutine get_count() bind(c)
    call MPI_Get_count(status, MPI_DOUBLE_PRECISION, answer, e)
  end subroutine

  subroutine allreduce() bind(c)
    call MPI_Allreduce(from, to, 1, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, e)
  end subroutine

  subroutine user_op() bind(c)
    call MPI_Reduce_local(from, to, 1, MPI_DOUBLE_PRECISION, sum, e)
  end subroutine

  subroutine alltoallv() bind(c)
    call MPI_Alltoallv(from, one, zero, MPI_DOUBLE_PRECISION, to, one, zero, MPI_DOUBLE_PRECISION, comm, e)
  end subroutine

  subroutine alltoallw() bind(c)
    call MPI_Alltoallw(from, one, zero, types, to, one, zero, types, comm, e)
  end subroutine

  subroutine neighbor_alltoall() bind(c)
    call MPI_Neighbor_alltoall(from, 1, MPI_DOUBLE_PRECISION, to, 1, MPI_DOUBLE_PRECISION, ring, e)
  end subroutine

  subroutine iprobe() bind(c)
    call MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, comm, flag, MPI_STATUS_IGNORE, e)
  end subroutine

  subroutine get_attr() bind(c)
    call MPI_Comm_get_attr(comm, keyval, value, flag, e)
  end subroutine

  subroutine get_tag_ub() bind(c)
    call MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, value, flag, e)
  end subroutine

  subroutine set_attr() bind(c)
    call MPI_Comm_set_attr(comm, keyval, 7_MPI_ADDRESS_KIND, e)
  end subroutine

  subroutine wtime() bind(c)
    to(1) = MPI_Wtime()
  end subroutine

  subroutine sendrecv() bind(c)
    call MPI_Sendrecv(from, 1, MPI_DOUBLE_PRECISION, 0, 5, to, 1, MPI_DOUBLE_PRECISION, 0, 5, comm, status, e)
  end subroutine

  subroutine file_write() bind(c)
    call MPI_File_write_at(file, 0_MPI_OFFSET_KIND, from, 1, MPI_DOUBLE_PRECISION, status, e)
  end subroutine

  subroutine testany() bind(c)
    call MPI_Testany(length, requests, answer, flag, MPI_STATUS_IGNORE, e)
  end subroutine

  subroutine last_type_size() bind(c)
    call MPI_Type_size(types(length), answer, e)
  end subroutine

  subroutine message() bind(c)
    call MPI_Irecv(to, 1, MPI_DOUBLE_PRECISION, MPI_ANY_SOURCE, 1, comm, requests(1), e)
    call MPI_Send(from, 1, MPI_DOUBLE_PRECISION, 0, 1, comm, e)
    call MPI_Wait(requests(1), status, e)
  end subroutine

  subroutine matched_probe() bind(c)
    HANDLE(MPI_Message) :: found
    call MPI_Isend(from, 1, MPI_DOUBLE_PRECISION, 0, 1, comm, requests(1), e)
    call MPI_Mprobe(0, 1, comm, found, status, e)
    call MPI_Mrecv(to, 1, MPI_DOUBLE_PRECISION, found, MPI_STATUS_IGNORE, e)
    call MPI_Wait(requests(1), MPI_STATUS_IGNORE, e)
  end subroutine

  subroutine open_window()
    integer :: i
    do i = 1, length
      call MPI_Irecv(to(iand(i, 63) + 1), 1, MPI_DOUBLE_PRECISION, 0, 2, comm, requests(i), e)
    end do
    do i = length + 1, 2 * length
      call MPI_Isend(from(1), 1, MPI_DOUBLE_PRECISION, 0, 2, comm, requests(i), e)
    end do
  end subroutine

  subroutine window_ignore() bind(c)
    call open_window
    call MPI_Waitall(2 * length, requests, MPI_STATUSES_IGNORE, e)
  end subroutine

  subroutine window_status() bind(c)
    call open_window
    call MPI_Waitall(2 * length, requests, statuses, e)
  end subroutine

  subroutine start_wait() bind(c)
    call MPI_Startall(2, requests, e)
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, e)
  end subroutine

  subroutine ialltoallw() bind(c)
    call MPI_Ialltoallw(from, one, zero, types, to, one, zero, types, comm, requests(1), e)
    call MPI_Wait(requests(1), MPI_STATUS_IGNORE, e)
  end subroutine

  subroutine put_flush() bind(c)
    call MPI_Put(from, 1, MPI_DOUBLE_PRECISION, 0, 0_MPI_ADDRESS_KIND, 1, MPI_DOUBLE_PRECISION, win, e)
    call MPI_Win_flush(0, win, e)
  end subroutine

  subroutine make_type() bind(c)
    HANDLE(MPI_Datatype) :: made
    call MPI_Type_contiguous(2, MPI_DOUBLE_PRECISION, made, e)
    call MPI_Type_free(made, e)
  end subroutine

  subroutine make_struct() bind(c)
    HANDLE(MPI_Datatype) :: parts(3), made
    parts = MPI_DOUBLE_PRECISION
    call MPI_Type_create_struct(3, [1, 1, 1], int([0, 8, 16], MPI_ADDRESS_KIND), parts, made, e)
    call MPI_Type_free(made, e)
  end subroutine

  subroutine waitsome() bind(c)
    integer :: indices(2)
    call MPI_Startall(2, requests, e)
    call MPI_Waitsome(2, requests, answer, indices, statuses, e)
  end subroutine

  subroutine cart_get() bind(c)
    integer :: size(1), place(1)
    logical :: periodic(1)
    call MPI_Cart_get(ring, 1, size, periodic, place, e)
  end subroutine

  subroutine names() bind(c)
    character(len=MPI_MAX_OBJECT_NAME) :: name
    call MPI_Comm_set_name(ring, 'ring', e)
    call MPI_Comm_get_name(ring, name, answer, e)
  end subroutine

  subroutine comm_dup() bind(c)
    HANDLE(MPI_Comm) :: made
    call MPI_Comm_dup(comm, made, e)
    call MPI_Comm_free(made, e)
  end subroutine

#ifdef F08
  subroutine add_first(in, inout, count, type)
    type(c_ptr), value :: in, inout
    double precision, pointer :: term, total
#else
  subroutine add_first(term, total, count, type)
    double precision :: term, total
#endif
    integer :: count
    HANDLE(MPI_Datatype) :: type
#ifdef F08
    call c_f_pointer(in, term)
    call c_f_pointer(inout, total)
    if (count > 0 .and. type%MPI_VAL == MPI_DOUBLE_PRECISION%MPI_VAL) total = total + term
#else
    if (count > 0 .and. type == MPI_DOUBLE_PRECISION) total = total + term
#endif
  end subroutine
end module

program calls
  use patterns
  implicit none
  interface
    subroutine measure(name, pattern, rounds) bind(c)
      import
      character(kind=c_char) :: name(*)
      type(c_funptr), value :: pattern
      integer(c_int), value :: rounds
    end subroutine
  end interface
  call MPI_Init(e)
  call MPI_Comm_dup(MPI_COMM_WORLD, comm, e)
  call MPI_Cart_create(comm, 1, one, [.true.], .false., ring, e)
  call MPI_Op_create(add_first, .true., sum, e)
  types(1) = MPI_DOUBLE_PRECISION
  call once('comm_rank', comm_rank)
  call once('type_size', type_size)
  call once('wtime', wtime)
  call once('message', message)
  call once('sendrecv', sendrecv)
  call once('get_count', get_count)
  call once('iprobe', iprobe)
  call once('matched_probe', matched_probe)
  call MPI_Recv_init(to, 1, MPI_DOUBLE_PRECISION, 0, 4, comm, requests(1), e)
  call MPI_Send_init(from, 1, MPI_DOUBLE_PRECISION, 0, 4, comm, requests(2), e)
  call once('start_wait', start_wait)
  call once('waitsome', waitsome)
  call MPI_Request_free(requests(1), e)
  call MPI_Request_free(requests(2), e)
  call once('allreduce', allreduce)
  call once('user_op', user_op)
  call once('alltoallv', alltoallv)
  call once('alltoallw', alltoallw)
  call once('ialltoallw', ialltoallw)
  call once('neighbor_alltoall', neighbor_alltoall)
  call measure_objects
  call measure_sizes
  call MPI_Op_free(sum, e)
  call MPI_Comm_free(ring, e)
  call MPI_Comm_free(comm, e)
  call MPI_Finalize(e)

contains
  subroutine once(name, pattern)
    character(len=*) :: name
    procedure(comm_rank) :: pattern
    call measure(name // c_null_char, c_funloc(pattern), 100)
  end subroutine

  subroutine at_size(name, pattern, size)
    character(len=*) :: name
    procedure(comm_rank) :: pattern
    integer :: size
    character(len=64) :: label
    write (label, '(2a,i0,a)') name, '/', size, c_null_char
    call measure(label, c_funloc(pattern), merge(1, 50, size > 1000))
  end subroutine

  subroutine measure_objects
    call MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, keyval, value, e)
    call MPI_Comm_set_attr(comm, keyval, 7_MPI_ADDRESS_KIND, e)
    call once('get_attr', get_attr)
    call once('get_tag_ub', get_tag_ub)
    call once('set_attr', set_attr)
    call once('cart_get', cart_get)
    call once('names', names)
    call once('make_struct', make_struct)
    call once('make_type', make_type)
    call once('comm_dup', comm_dup)
    call MPI_Win_allocate(64_MPI_ADDRESS_KIND, 8, MPI_INFO_NULL, comm, memory, win, e)
    call MPI_Win_lock_all(0, win, e)
    call once('put_flush', put_flush)
    call MPI_Win_unlock_all(win, e)
    call MPI_Win_free(win, e)
    call MPI_File_open(comm, 'calls.data', MPI_MODE_CREATE + MPI_MODE_WRONLY + MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &
      file, e)
    call once('file_write', file_write)
    call MPI_File_close(file, e)
  end subroutine

  subroutine measure_sizes
    integer, parameter :: sizes(3) = [1, 256, most], windows(3) = [2, 128, most]
    integer :: n, i
    do n = 1, 3
      length = sizes(n)
      do i = 1, length
        call MPI_Irecv(to, 1, MPI_DOUBLE_PRECISION, 0, 3, comm, requests(i), e)
      end do
      call at_size('testany', testany, length)
      do i = 1, length
        call MPI_Send(from, 1, MPI_DOUBLE_PRECISION, 0, 3, comm, e)
      end do
      call MPI_Waitall(length, requests, MPI_STATUSES_IGNORE, e)
      do i = 1, length
        call MPI_Type_contiguous(2, MPI_DOUBLE_PRECISION, types(i), e)
      end do
      call at_size('live_types', last_type_size, length)
      do i = 1, length
        call MPI_Type_free(types(i), e)
      end do
    end do
    do n = 1, 3
      length = windows(n) / 2
      call at_size('window_ignore', window_ignore, windows(n))
      call at_size('window_status', window_status, windows(n))
    end do
  end subroutine
end program
