! Requests that take the less usual ways through the conversions.
module requests_tests
  use checks
  use mpi
  implicit none
  private
  public :: test_requests
  integer :: e

  interface
    subroutine start_in_c(from, to, request) bind(c)
      integer :: from, to, request
    end subroutine
    subroutine wait_in_c(request) bind(c)
      integer :: request
    end subroutine
  end interface

contains
  subroutine test_requests
    call test_kept(1)
    call test_kept(3)
    call test_kept(27)
    call test_restarts(1)
    call test_restarts(2)
    call test_restarts(21)
    if (.not. is_left_out('so many requests that matching them takes minutes')) call test_far
    call test_error_in_status
  end subroutine

  ! The request of a w-collective holds its converted datatypes. Either language may start or end it.
  subroutine test_kept(length)
    integer, intent(in) :: length
    integer, volatile :: sent(length), got(length), one(1), zero(1), types(1)
    integer :: requests(length), round, i, place
    one = 1
    zero = 0
    types = MPI_INTEGER
    do round = 1, 3
      got = 0
      do i = 1, length
        sent(i) = i + round
        if (mod(i + round, 3) == 0) then
          call start_in_c(sent(i), got(i), requests(i))
        else if (mod(i + round, 3) == 1) then
          call MPI_Ialltoallw(sent(i), one, zero, types, got(i), one, zero, types, MPI_COMM_SELF, requests(i), e)
        else
          call MPI_Irecv(got(i), 1, MPI_INTEGER, 0, i, MPI_COMM_SELF, requests(i), e)
          call MPI_Send(sent(i), 1, MPI_INTEGER, 0, i, MPI_COMM_SELF, e)
        end if
      end do
      if (round == 1) call MPI_Wait(requests(1), MPI_STATUS_IGNORE, e)
      if (round == 2) call MPI_Waitany(length, requests, place, MPI_STATUS_IGNORE, e)
      if (round == 3) call wait_in_c(requests(1))
      call check(count(requests == MPI_REQUEST_NULL) == 1, 'one of the requests of w-collectives')
      call MPI_Waitall(length, requests, MPI_STATUSES_IGNORE, e)
      call check(all(requests == MPI_REQUEST_NULL) .and. all(got == sent), 'the requests of w-collectives')
    end do
  end subroutine

  ! Open MPI gives a buffered send a new request if it is started while its last message is under way.
  ! Only one of the requests is such a send: MPICH 3.4 hangs on two.
  subroutine test_restarts(length)
    integer, intent(in) :: length
    integer, parameter :: items = 20000, rounds = 3
    integer, allocatable :: buffer(:), got(:)
    integer, allocatable, volatile :: sent(:)
    integer :: requests(length), round, i, size, place
    allocate (buffer((items + MPI_BSEND_OVERHEAD) * rounds), got(items), sent(items))
    call MPI_Buffer_attach(buffer, 4 * (items + MPI_BSEND_OVERHEAD) * rounds, e)
    call MPI_Bsend_init(sent, items, MPI_INTEGER, right, 6, MPI_COMM_WORLD, requests(1), e)
    do i = 2, length
      call MPI_Send_init(sent, 1, MPI_INTEGER, MPI_PROC_NULL, 6, MPI_COMM_WORLD, requests(i), e)
    end do
    do round = 1, rounds
      sent = round
      if (length == 1) call MPI_Start(requests(1), e)
      if (length > 1) call MPI_Startall(length, requests, e)
      call MPI_Waitany(1, requests, place, MPI_STATUS_IGNORE, e)
      call check(place == 1, 'a restarted request is active')
      call MPI_Waitall(length, requests, MPI_STATUSES_IGNORE, e)
    end do
    call MPI_Barrier(MPI_COMM_WORLD, e)
    do round = 1, rounds
      call MPI_Recv(got, items, MPI_INTEGER, left, 6, MPI_COMM_WORLD, MPI_STATUS_IGNORE, e)
      call check(all(got == round), 'a restarted buffered send')
    end do
    do i = 1, length
      call MPI_Request_free(requests(i), e)
    end do
    call MPI_Buffer_detach(buffer, size, e)
  end subroutine

  ! Enough to leave the start of the heap, and then a few of those.
  subroutine test_far
    integer, parameter :: many = 30000
    integer, save :: requests(many)
    integer, save, volatile :: got(many)
    integer :: i, statuses(MPI_STATUS_SIZE, 3)
    do i = 1, many
      call MPI_Irecv(got(i), 1, MPI_INTEGER, 0, 5, MPI_COMM_SELF, requests(i), e)
    end do
    do i = 1, many
      call MPI_Send(i, 1, MPI_INTEGER, 0, 5, MPI_COMM_SELF, e)
    end do
    call MPI_Wait(requests(many), MPI_STATUS_IGNORE, e)
    call MPI_Waitall(3, requests(many - 3:), statuses, e)
    call check(all(statuses(MPI_TAG, :) == 5) .and. count(requests == MPI_REQUEST_NULL) == 4, 'a few of very many requests')
    call MPI_Waitall(many, requests, MPI_STATUSES_IGNORE, e)
    do i = 1, many
      if (got(i) /= i .or. requests(i) /= MPI_REQUEST_NULL) exit
    end do
    call check(i > many, 'very many requests')
  end subroutine

  subroutine test_error_in_status
    integer :: comm, requests(2), statuses(MPI_STATUS_SIZE, 2), code, class
    integer, volatile :: got(2)
    logical :: done
    call MPI_Comm_dup(MPI_COMM_WORLD, comm, e)
    call MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN, e)
    call MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN, e)
    call MPI_Irecv(got(1), 1, MPI_INTEGER, left, 1, comm, requests(1), e)
    call MPI_Irecv(got(2), 1, MPI_INTEGER, left, 2, comm, requests(2), e)
    call MPI_Barrier(comm, e)
    call MPI_Send([1], 1, MPI_INTEGER, right, 1, comm, e)
    call MPI_Send([1, 2], 2, MPI_INTEGER, right, 2, comm, e)
    do
      call MPI_Testall(2, requests, done, statuses, code)
      if (done .or. code /= MPI_SUCCESS) exit
    end do
    call MPI_Error_class(code, class, e)
    call check(class == MPI_ERR_IN_STATUS .and. requests(1) == MPI_REQUEST_NULL, 'MPI_ERR_IN_STATUS')
    call MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL, e)
    call MPI_Comm_free(comm, e)
  end subroutine
end module
