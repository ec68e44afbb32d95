! The module mpi_f08. VENDOR is defined for a vendor's mpifort, whose module may have only MPI 3.1.
module use_mpi_f08
  use, intrinsic :: iso_c_binding
  use checks
  use mpi_f08
  implicit none
  private
  public :: test_use_mpi_f08
  integer :: freed = 0

contains
  subroutine test_use_mpi_f08
    call test_types
    call test_callbacks
    call test_memory
    if (MPI_SUBARRAYS_SUPPORTED) call test_sections
#ifndef VENDOR
    call check(MPI_SUBARRAYS_SUPPORTED, 'MPI_SUBARRAYS_SUPPORTED')
    call test_mpi_5
    call test_sections_beyond_fortran
#endif
  end subroutine

  subroutine test_types
    type(MPI_Comm) :: comm
    type(MPI_Status) :: status
    type(MPI_Request) :: request
    character(len=MPI_MAX_OBJECT_NAME) :: name
    integer :: size, e, counts(ranks), places(ranks), i
    integer, asynchronous :: sent(ranks), got(ranks)
    type(MPI_Datatype), asynchronous :: types(ranks)
    call MPI_Comm_dup(newcomm=comm, comm=MPI_COMM_WORLD, ierror=e)
    call check(e == MPI_SUCCESS .and. comm /= MPI_COMM_WORLD .and. .not. comm == MPI_COMM_NULL, 'comparisons')
    size = rank
    call MPI_Sendrecv_replace(size, 1, MPI_INTEGER, right, 4, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, status)
    call check(size == left .and. status%MPI_SOURCE == left .and. status%MPI_TAG == 4, 'a typed status')
    call MPI_Sendrecv_replace(size, 1, MPI_INTEGER, right, 4, left, 4, comm, MPI_STATUS_IGNORE)
    size = 1
    call MPI_Allreduce(MPI_IN_PLACE, size, 1, MPI_INTEGER, MPI_SUM, comm)
    call check(size == ranks, 'MPI_IN_PLACE')
    sent = rank
    counts = 1
    places = [(4 * i, i=0, ranks - 1)]
    types = MPI_INTEGER
    call MPI_Ialltoallw(sent, counts, places, types, got, counts, places, types, comm, request)
    call MPI_Wait(request, MPI_STATUS_IGNORE)
    call check(all(got == [(i, i=0, ranks - 1)]), 'arrays of datatypes outlive the call')
    call MPI_Type_get_name(MPI_DOUBLE_PRECISION, name, size)
    call check(name == 'MPI_DOUBLE_PRECISION', 'a name')
    call MPI_Sizeof((1d0, 0d0), size, e)
    call check(size == 16, 'MPI_Sizeof')
    call MPI_Comm_free(comm)
  end subroutine

  subroutine add(invec, inoutvec, len, datatype)
    type(c_ptr), value :: invec, inoutvec
    integer :: len
    type(MPI_Datatype) :: datatype
    integer, pointer :: given(:), kept(:)
    call check(datatype == MPI_INTEGER, 'a typed operator''s datatype')
    call c_f_pointer(invec, given, [len])
    call c_f_pointer(inoutvec, kept, [len])
    kept = kept + given
  end subroutine

  subroutine query(extra_state, status, ierror)
    integer(MPI_ADDRESS_KIND) :: extra_state
    type(MPI_Status) :: status
    integer :: ierror
    status%MPI_TAG = int(extra_state)
    call MPI_Status_set_cancelled(status, .false.)
    call MPI_Status_set_elements(status, MPI_INTEGER, 3, ierror)
  end subroutine

  subroutine free(extra_state, ierror)
    integer(MPI_ADDRESS_KIND) :: extra_state
    integer :: ierror
    freed = int(extra_state)
    ierror = MPI_SUCCESS
  end subroutine

  subroutine cancel(extra_state, complete, ierror)
    integer(MPI_ADDRESS_KIND) :: extra_state
    logical :: complete
    integer :: ierror
    ierror = merge(MPI_SUCCESS, int(extra_state), complete)
  end subroutine

  subroutine test_callbacks
    type(MPI_Op) :: op
    type(MPI_Request) :: request
    type(MPI_Status) :: status
    type(MPI_Datatype) :: first, second
    integer :: sums(2), keyval, count
    integer(MPI_ADDRESS_KIND) :: state, value
    logical :: found
    call MPI_Op_create(add, .true., op)
    sums = [1, 2]
    call MPI_Reduce_local([10, 20], sums, 2, MPI_INTEGER, op)
    call check(all(sums == [11, 22]), 'a typed operator')
    call MPI_Op_free(op)
    state = 21
    call MPI_Grequest_start(query, free, cancel, state, request)
    call MPI_Grequest_complete(request)
    call MPI_Wait(request, status)
    call MPI_Get_count(status, MPI_INTEGER, count)
    call check(status%MPI_TAG == 21 .and. count == 3 .and. freed == 21, 'a generalized request')
    call MPI_Type_create_keyval(MPI_TYPE_DUP_FN, MPI_TYPE_NULL_DELETE_FN, keyval, state)
    call MPI_Type_dup(MPI_REAL, first)
    call MPI_Type_set_attr(first, keyval, state)
    call MPI_Type_dup(first, second)
    call MPI_Type_get_attr(second, keyval, value, found)
    call check(found .and. value == 21, 'the predefined callbacks')
    call MPI_Type_free(first)
    call MPI_Type_free(second)
    call MPI_Type_free_keyval(keyval)
  end subroutine

  subroutine test_memory
    type(c_ptr) :: memory, detached
    character, pointer :: bytes(:)
    integer :: size
    call MPI_Alloc_mem(2000_MPI_ADDRESS_KIND, MPI_INFO_NULL, memory)
    call c_f_pointer(memory, bytes, [2000])
    call MPI_Buffer_attach(bytes, 2000)
    call MPI_Buffer_detach(detached, size)
    call check(size == 2000 .and. c_associated(detached, memory), 'a detached buffer''s address')
    call MPI_Free_mem(bytes)
  end subroutine

  subroutine test_sections
    integer, asynchronous :: grid(4, 5), got(4, 5), line(8)
    type(MPI_Request) :: requests(2)
    integer :: i, round
    grid = reshape([(100 * rank + i, i=1, 20)], [4, 5])
    got = -1
    call MPI_Irecv(got(1:3:2, 2:5), 7, MPI_INTEGER, left, 0, MPI_COMM_WORLD, requests(1))
    call MPI_Isend(grid(2:3, :), 7, MPI_INTEGER, right, 0, MPI_COMM_WORLD, requests(2))
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE)
    call check(all(pack(got, got >= 0) == 100 * left + [2, 3, 6, 7, 10, 11, 14]) .and. got(3, 5) == -1, &
      'parts of sections in nonblocking calls')
#ifndef VENDOR
    line = rank
    call MPI_Allreduce(MPI_IN_PLACE, line(8:1:-2), 4, MPI_INTEGER, MPI_MAX, MPI_COMM_WORLD)
    call check(all(line(2::2) == ranks - 1) .and. all(line(1::2) == rank), 'a reversed section in a reduction')
    line = 1
    call MPI_Iallreduce(grid(1, 1:4), line(::2), 4, MPI_INTEGER, MPI_MIN, MPI_COMM_WORLD, requests(1))
    call MPI_Wait(requests(1), MPI_STATUS_IGNORE)
    call check(all(line == [1, 1, 5, 1, 9, 1, 13, 1]), 'sections in a nonblocking reduction')
    call MPI_Recv_init(line(::4), 2, MPI_INTEGER, left, 0, MPI_COMM_WORLD, requests(1))
    call MPI_Send_init(grid(4, 1:2), 2, MPI_INTEGER, right, 0, MPI_COMM_WORLD, requests(2))
    do round = 1, 2
      grid(4, 1:2) = [round, -round]
      call MPI_Startall(2, requests)
      call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE)
      call check(all(line(::4) == [round, -round]), 'sections in persistent calls')
    end do
    call MPI_Request_free(requests(1))
    call MPI_Request_free(requests(2))
#endif
  end subroutine

#ifndef VENDOR
  subroutine test_sections_beyond_fortran
    interface
      subroutine wait_in_c(request) bind(c)
        import
        integer(c_int) :: request
      end subroutine
      type(c_ptr) function memory_out_of_reach() bind(c)
        import
      end function
    end interface
    integer, asynchronous :: ones(2), sums(4)
    integer, pointer :: device(:, :)
    type(MPI_Request) :: request
    type(MPI_Status) :: status
    ones = 1
    sums = 0
    call MPI_Iallreduce(ones, sums(::2), 2, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, request)
    call wait_in_c(request%MPI_VAL)
    call check(all(sums == [ranks, 0, ranks, 0]), 'a section whose request C completes')

    call c_f_pointer(memory_out_of_reach(), device, [8, 8])
    call MPI_Sendrecv(device(1, :), 8, MPI_INTEGER, MPI_PROC_NULL, 0, device(2, :), 8, MPI_INTEGER, MPI_PROC_NULL, 0, &
                      MPI_COMM_WORLD, status)
    call check(status%MPI_SOURCE == MPI_PROC_NULL, 'a section that the CPU may not touch')
  end subroutine

  subroutine test_mpi_5
    type(MPI_Datatype) :: huge_type
    type(MPI_Info) :: info
    type(MPI_Request) :: request
    type(c_ptr) :: detached
    integer(MPI_COUNT_KIND) :: size
    integer, asynchronous :: line(4)
    integer :: length
    character(len=4) :: value
    logical :: found
    if (.not. is_left_out('a datatype of 5 GB')) then
      call MPI_Type_contiguous(5000000000_MPI_COUNT_KIND, MPI_BYTE, huge_type)
      call MPI_Type_size(huge_type, size)
      call check(size == 5000000000_MPI_COUNT_KIND, 'large counts')
      call MPI_Type_free(huge_type)
    end if

    call MPI_Info_create(info)
    call MPI_Info_set(info, 'key', 'abcdef')
    length = len(value)
    call MPI_Info_get_string(info, 'key', length, value, found)
    call check(found .and. length == 6 .and. value == 'abcd', 'MPI_Info_get_string')
    call MPI_Info_free(info)

    call MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0)
    call MPI_Bsend(rank, 1, MPI_INTEGER, right, 0, MPI_COMM_WORLD)
    call MPI_Recv(length, 1, MPI_INTEGER, left, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
    call check(length == left, 'MPI_BUFFER_AUTOMATIC')
    call MPI_Buffer_detach(detached, length)

    call MPI_Allreduce_init(MPI_IN_PLACE, line(::2), 2, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, MPI_INFO_NULL, request)
    line = 1
    call MPI_Start(request)
    call MPI_Wait(request, MPI_STATUS_IGNORE)
    call check(all(line == [ranks, 1, ranks, 1]), 'a section in a persistent collective')
    call MPI_Request_free(request)
  end subroutine
#endif
end module
