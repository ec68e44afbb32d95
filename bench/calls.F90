! Some patterns of calls.c, in the interface that the macro HEADER, MODULE or F08 chooses.
#ifdef F08
#define HANDLE(kind) type(kind)
#else
#define HANDLE(kind) integer
#endif

module patterns
#if defined(F08)
  use mpi_f08
#elif defined(MODULE)
  use mpi
#endif
  implicit none
#if defined(HEADER)
  include 'mpif.h'
#endif
#ifdef F08
  type(MPI_Status) :: status
#else
  integer :: status(MPI_STATUS_SIZE)
#endif
  HANDLE(MPI_Comm) :: comm
  HANDLE(MPI_Request) :: requests(256)
  HANDLE(MPI_Datatype) :: made
  double precision :: from(64) = 0, to(64) = 0
  integer :: e, answer, i
  logical :: flag

contains
  subroutine comm_rank() bind(c)
    call MPI_Comm_rank(MPI_COMM_WORLD, answer, e)
  end subroutine

  subroutine allreduce() bind(c)
    call MPI_Allreduce(from, to, 1, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, e)
  end subroutine

  subroutine message() bind(c)
    call MPI_Irecv(to, 1, MPI_DOUBLE_PRECISION, MPI_ANY_SOURCE, 1, comm, requests(1), e)
    call MPI_Send(from, 1, MPI_DOUBLE_PRECISION, 0, 1, comm, e)
    call MPI_Wait(requests(1), status, e)
  end subroutine

  subroutine window() bind(c)
    do i = 1, 64
      call MPI_Irecv(to(i), 1, MPI_DOUBLE_PRECISION, 0, 2, comm, requests(i), e)
    end do
    do i = 65, 128
      call MPI_Isend(from(1), 1, MPI_DOUBLE_PRECISION, 0, 2, comm, requests(i), e)
    end do
    call MPI_Waitall(128, requests, MPI_STATUSES_IGNORE, e)
  end subroutine

  subroutine make_type() bind(c)
    call MPI_Type_contiguous(2, MPI_DOUBLE_PRECISION, made, e)
    call MPI_Type_free(made, e)
  end subroutine

  subroutine testany() bind(c)
    call MPI_Testany(256, requests, answer, flag, MPI_STATUS_IGNORE, e)
  end subroutine
end module

program calls
  use, intrinsic :: iso_c_binding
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
  call measure('comm_rank' // c_null_char, c_funloc(comm_rank), 100)
  call measure('message' // c_null_char, c_funloc(message), 100)
  call measure('allreduce' // c_null_char, c_funloc(allreduce), 100)
  call measure('make_type' // c_null_char, c_funloc(make_type), 100)
  call measure('window_ignore/128' // c_null_char, c_funloc(window), 50)
  do i = 1, 256
    call MPI_Irecv(to, 1, MPI_DOUBLE_PRECISION, 0, 3, comm, requests(i), e)
  end do
  call measure('testany/256' // c_null_char, c_funloc(testany), 50)
  do i = 1, 256
    call MPI_Send(from, 1, MPI_DOUBLE_PRECISION, 0, 3, comm, e)
  end do
  call MPI_Waitall(256, requests, MPI_STATUSES_IGNORE, e)
  call MPI_Finalize(e)
end program
