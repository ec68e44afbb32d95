! Adds up the ranks through each of the three interfaces, and keeps a unit open meanwhile.
subroutine through_header(rank, total)
  implicit none
  include 'mpif.h'
  integer :: rank, total, error
  call MPI_Allreduce(rank, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
end subroutine

subroutine through_module(rank, total)
  use mpi
  implicit none
  integer :: rank, total, error
  double precision :: number
  number = rank
  call MPI_Allreduce(MPI_IN_PLACE, number, 1, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, error)
  total = nint(number)
end subroutine

program simulated
  use mpi_f08
  implicit none
  integer :: rank, totals(3)
  type(MPI_Request) :: request
  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  open (10, status='scratch')
  write (10, *) rank
  call through_header(rank, totals(1))
  call through_module(rank, totals(2))
  call MPI_Iallreduce(rank, totals(3), 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, request)
  call MPI_Wait(request, MPI_STATUS_IGNORE)
  rewind (10)
  read (10, *) rank
  print '(a, i0, a, 3(1x, i0))', 'rank ', rank, ' has', totals
  call MPI_Finalize()
end program
