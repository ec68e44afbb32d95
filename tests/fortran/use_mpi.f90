! The module mpi.
module use_mpi
  use checks
  use mpi
  implicit none
  private
  public :: test_use_mpi
  integer :: e
  integer, volatile :: deleted = 0, handled_comm = MPI_COMM_NULL, handled_code = 0
  integer(MPI_ADDRESS_KIND), parameter :: wide = 2_MPI_ADDRESS_KIND**40

contains
  subroutine test_use_mpi
    call test_indices
    call test_many_requests
    call test_attributes
    call test_many_attributes
    call test_errors
    if (.not. is_left_out('files')) call test_files
    call test_strings
    call test_topologies
    call test_many_handles
    call test_c
  end subroutine

  subroutine test_indices
    integer :: requests(3), place, places(3), done, status(MPI_STATUS_SIZE), statuses(MPI_STATUS_SIZE, 3), count
    integer, volatile :: got(2)
    logical :: flag
    requests = MPI_REQUEST_NULL
    call MPI_Testany(3, requests, place, flag, status, e)
    call check(flag .and. place == MPI_UNDEFINED, 'no active request')
    call MPI_Irecv(got, 2, MPI_INTEGER, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_SELF, requests(3), e)
    call MPI_Send([5, 6], 2, MPI_INTEGER, 0, 8, MPI_COMM_SELF, e)
    call MPI_Waitany(3, requests, place, status, e)
    call MPI_Get_count(status, MPI_INTEGER, count, e)
    call check(place == 3 .and. requests(3) == MPI_REQUEST_NULL, 'MPI_Waitany counts from one')
    call check(count == 2 .and. status(MPI_TAG) == 8 .and. all(got == [5, 6]), 'a status')
    call MPI_Irecv(got, 1, MPI_INTEGER, 0, 9, MPI_COMM_SELF, requests(2), e)
    call MPI_Send(7, 1, MPI_INTEGER, 0, 9, MPI_COMM_SELF, e)
    call MPI_Waitsome(3, requests, done, places, statuses, e)
    call check(done == 1 .and. places(1) == 2 .and. statuses(MPI_TAG, 1) == 9, 'MPI_Waitsome counts from one')
    call check(all(requests == MPI_REQUEST_NULL), 'MPI_Waitsome frees its requests')
  end subroutine

  ! Enough for the vector loops, with null and persistent requests among them.
  subroutine test_many_requests
    integer :: requests(43), place, i
    integer, volatile :: got(43)
    logical :: flag
    requests = MPI_REQUEST_NULL
    got = 0
    do i = 2, 42, 2
      if (i /= 30) call MPI_Irecv(got(i), 1, MPI_INTEGER, 0, i, MPI_COMM_SELF, requests(i), e)
    end do
    call MPI_Recv_init(got(30), 1, MPI_INTEGER, 0, 30, MPI_COMM_SELF, requests(30), e)
    call MPI_Start(requests(30), e)
    call MPI_Send(22, 1, MPI_INTEGER, 0, 22, MPI_COMM_SELF, e)
    call MPI_Waitany(43, requests, place, MPI_STATUS_IGNORE, e)
    call MPI_Testall(43, requests, flag, MPI_STATUSES_IGNORE, e)
    call check(place == 22 .and. .not. flag .and. count(requests /= MPI_REQUEST_NULL) == 20, 'one of many requests')
    do i = 2, 42, 2
      if (i /= 22) call MPI_Send(i, 1, MPI_INTEGER, 0, i, MPI_COMM_SELF, e)
    end do
    call MPI_Waitall(43, requests, MPI_STATUSES_IGNORE, e)
    call check(all(got(2::2) == [(i, i = 2, 42, 2)]) .and. count(requests /= MPI_REQUEST_NULL) == 1, 'many requests')
    call MPI_Request_free(requests(30), e)
  end subroutine

  subroutine add_state(old, keyval, state, value, copy, flag, ierror)
    integer :: old, keyval, ierror
    integer(MPI_ADDRESS_KIND) :: state, value, copy
    logical :: flag
    call check(old == MPI_COMM_WORLD .and. keyval /= MPI_KEYVAL_INVALID, 'a copy function''s handle')
    copy = value + state
    flag = .true.
    ierror = MPI_SUCCESS
  end subroutine

  subroutine count_deletion(comm, keyval, value, state, ierror)
    integer :: comm, keyval, ierror
    integer(MPI_ADDRESS_KIND) :: value, state
    if (value >= wide .and. state == 2 .and. comm /= MPI_COMM_NULL .and. keyval /= MPI_KEYVAL_INVALID) deleted = deleted + 1
    ierror = MPI_SUCCESS
  end subroutine

  subroutine test_attributes
    integer :: keyval, copy, win
    integer(MPI_ADDRESS_KIND) :: value, memory
    logical :: found
    call MPI_Comm_create_keyval(add_state, count_deletion, keyval, 2_MPI_ADDRESS_KIND, e)
    call MPI_Comm_set_attr(MPI_COMM_WORLD, keyval, wide, e)
    call MPI_Comm_dup(MPI_COMM_WORLD, copy, e)
    call MPI_Comm_get_attr(copy, keyval, value, found, e)
    call check(found .and. value == wide + 2, 'an address-sized attribute')
    call MPI_Comm_free(copy, e)
    call MPI_Comm_delete_attr(MPI_COMM_WORLD, keyval, e)
    call check(deleted == 2, 'a delete function')
    call MPI_Comm_free_keyval(keyval, e)
    call MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_IO, value, found, e)
    call check(found .and. (value == MPI_ANY_SOURCE .or. value >= 0), 'MPI_IO')

    call MPI_Win_allocate(64_MPI_ADDRESS_KIND, 4, MPI_INFO_NULL, MPI_COMM_WORLD, memory, win, e)
    call MPI_Win_get_attr(win, MPI_WIN_BASE, value, found, e)
    call check(value == memory, 'MPI_WIN_BASE')
    call MPI_Win_get_attr(win, MPI_WIN_SIZE, value, found, e)
    call check(value == 64, 'MPI_WIN_SIZE')
    call MPI_Win_get_attr(win, MPI_WIN_CREATE_FLAVOR, value, found, e)
    call check(value == MPI_WIN_FLAVOR_ALLOCATE, 'MPI_WIN_CREATE_FLAVOR')
    call MPI_Win_free(win, e)
  end subroutine

  ! More than have a place without a lock. Twice, so that places are used again.
  subroutine test_many_attributes
    interface
      subroutine set_in_c(type, keyval, address) bind(c)
        import
        integer :: type, keyval
        integer(MPI_ADDRESS_KIND) :: address
      end subroutine
    end interface
    integer, parameter :: many = 5000
    integer :: types(many), keyval, other, round, i, wrong
    integer(MPI_ADDRESS_KIND) :: value, address
    logical :: found
    call MPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, MPI_TYPE_NULL_DELETE_FN, keyval, wide, e)
    wrong = 0
    do round = 1, 2
      do i = 1, many
        call MPI_Type_contiguous(i, MPI_CHARACTER, types(i), e)
        call MPI_Type_set_attr(types(i), keyval, wide * round + i, e)
      end do
      call set_in_c(types(7), keyval, address)
      do i = 1, many
        call MPI_Type_get_attr(types(i), keyval, value, found, e)
        if (.not. found .or. value /= merge(address, wide * round + i, i == 7)) wrong = wrong + 1
        call MPI_Type_free(types(i), e)
      end do
    end do
    call check(wrong == 0, 'many attributes, and one of C''s among them')
    call MPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, MPI_TYPE_NULL_DELETE_FN, other, wide, e)
    call MPI_Type_dup(MPI_REAL, types(1), e)
    do i = 1, 20
      call MPI_Type_set_attr(types(1), merge(other, keyval, mod(i, 5) == 0), wide + i, e)
    end do
    call MPI_Type_get_attr(types(1), keyval, value, found, e)
    call MPI_Type_get_attr(types(1), other, address, found, e)
    call check(value == wide + 19 .and. address == wide + 20, 'attributes that are set again and again')
    call MPI_Type_free(types(1), e)
    call MPI_Type_free_keyval(other, e)
    call MPI_Type_get_attr(MPI_REAL, keyval, value, found, e)
    call check(.not. found, 'an attribute that is not there')
    call MPI_Type_free_keyval(keyval, e)
  end subroutine

  subroutine test_files
    integer :: file, code, got, status(MPI_STATUS_SIZE)
    file = MPI_FILE_NULL
    call MPI_File_open(MPI_COMM_WORLD, 'no/such/file', MPI_MODE_RDONLY, MPI_INFO_NULL, file, code)
    call check(code /= MPI_SUCCESS .and. file == MPI_FILE_NULL, 'a file that is not there')
    call MPI_File_open(MPI_COMM_WORLD, 'fortran.data', MPI_MODE_CREATE + MPI_MODE_RDWR + MPI_MODE_DELETE_ON_CLOSE, &
      MPI_INFO_NULL, file, e)
    call MPI_File_write_at(file, 4_MPI_OFFSET_KIND * rank, rank + 3, 1, MPI_INTEGER, status, e)
    call MPI_File_read_at(file, 4_MPI_OFFSET_KIND * rank, got, 1, MPI_INTEGER, MPI_STATUS_IGNORE, e)
    call MPI_File_close(file, e)
    call check(got == rank + 3 .and. file == MPI_FILE_NULL, 'a file')
  end subroutine

  subroutine note_error(comm, code)
    integer :: comm, code
    handled_comm = comm
    handled_code = code
  end subroutine

  subroutine test_errors
    integer :: comm, handler, code, class, length
    character(len=MPI_MAX_ERROR_STRING) :: text
    call MPI_Comm_dup(MPI_COMM_WORLD, comm, e)
    call MPI_Comm_create_errhandler(note_error, handler, e)
    call MPI_Comm_set_errhandler(comm, handler, e)
    call MPI_Errhandler_free(handler, e)
    call MPI_Send(1, 1, MPI_INTEGER, ranks, 0, comm, code)
    call MPI_Error_class(handled_code, class, e)
    call check(class == MPI_ERR_RANK .and. handled_comm == comm, 'an error handler')
    call MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN, e)
    call MPI_Send(1, 1, MPI_INTEGER, ranks, 0, comm, code)
    call MPI_Error_class(code, class, e)
    call MPI_Error_string(code, text, length, e)
    call check(class == MPI_ERR_RANK .and. length > 0 .and. index(text, char(0)) == 0, 'an error string')
    call MPI_Comm_free(comm, e)
  end subroutine

  subroutine test_strings
    integer :: info, length
    character(len=12) :: value
    character(len=3000) :: long
    logical :: found
    call MPI_Info_create(info, e)
    call MPI_Info_set(info, '  key ', ' two words  ', e)
    call MPI_Info_get_valuelen(info, 'key', length, found, e)
    call MPI_Info_get(info, 'key', len(value), value, found, e)
    call check(found .and. length == 9 .and. value == 'two words', 'blanks around an info value')
    call MPI_Info_get(info, 'other', len(value), value, found, e)
    call check(.not. found .and. value == 'two words', 'a key that is not there')
    call MPI_Info_set(info, 'key', repeat(' ', 3000) // 'far', e)
    call MPI_Info_get(info, 'key', 200, long, found, e)
    call check(long == 'far', 'long strings of blanks')
    call MPI_Info_free(info, e)
  end subroutine

  subroutine test_topologies
    integer :: comm, dims(2), coords(2), inward, outward
    logical :: periods(2), weighted
    call MPI_Cart_create(MPI_COMM_WORLD, 2, [ranks, 1], [.false., .true.], .false., comm, e)
    call MPI_Cart_get(comm, 2, dims, periods, coords, e)
    call check(all(periods .eqv. [.false., .true.]), 'arrays of logicals')
    call MPI_Comm_free(comm, e)
    if (is_left_out('graphs')) return
    call MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 1, [left], MPI_UNWEIGHTED, 1, [right], MPI_UNWEIGHTED, &
      MPI_INFO_NULL, .false., comm, e)
    call MPI_Dist_graph_neighbors_count(comm, inward, outward, weighted, e)
    call check(.not. weighted .and. inward == 1, 'MPI_UNWEIGHTED')
    call MPI_Comm_free(comm, e)
    call MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 0, dims, MPI_WEIGHTS_EMPTY, 0, dims, MPI_WEIGHTS_EMPTY, &
      MPI_INFO_NULL, .false., comm, e)
    call MPI_Dist_graph_neighbors_count(comm, inward, outward, weighted, e)
    call check(weighted .and. inward == 0, 'MPI_WEIGHTS_EMPTY')
    call MPI_Comm_free(comm, e)
  end subroutine

  subroutine test_many_handles
    integer, parameter :: many = 20000
    integer, save :: types(many), sizes(many)
    integer :: i
    do i = 1, many
      call MPI_Type_contiguous(i, MPI_CHARACTER, types(i), e)
    end do
    do i = 1, many, 2
      call MPI_Type_free(types(i), e)
    end do
    do i = 2, many, 2
      call MPI_Type_size(types(i), sizes(i), e)
      call MPI_Type_free(types(i), e)
    end do
    call check(all(sizes(2::2) == [(i, i=2, many, 2)]), 'handles stay valid when others are freed')
  end subroutine

  subroutine test_c
    interface
      subroutine exchange_with_c(comm, keyval, status, ignored, made) bind(c)
        integer :: comm, keyval, status(*), ignored(*), made
      end subroutine
    end interface
    integer :: comm, keyval, status(MPI_STATUS_SIZE), made, size
    call MPI_Comm_dup(MPI_COMM_WORLD, comm, e)
    call MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, keyval, 0_MPI_ADDRESS_KIND, e)
    call MPI_Comm_set_attr(comm, keyval, 11_MPI_ADDRESS_KIND, e)
    call MPI_Sendrecv_replace(size, 1, MPI_INTEGER, right, 3, left, 3, comm, status, e)
    call exchange_with_c(comm, keyval, status, MPI_STATUS_IGNORE, made)
    call MPI_Type_size(made, size, e)
    call check(size == 33, 'handles, an attribute and a status pass to C and back')
    call MPI_Type_free(made, e)
    call MPI_Comm_free(comm, e)
    call MPI_Comm_free_keyval(keyval, e)
  end subroutine
end module
