! One reduction in place through each interface.
subroutine through_include_file(x)
  include 'mpif.h'
  integer :: x, e
  call mpi_allreduce(MPI_IN_PLACE, x, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, e)
end subroutine

subroutine through_module(x)
  use mpi
  integer :: x, e
  call MPI_Allreduce(MPI_IN_PLACE, x, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, e)
  call PMPI_Allreduce(MPI_IN_PLACE, x, 1, MPI_INTEGER, MPI_MAX, MPI_COMM_WORLD, e)
end subroutine

program calls
  use mpi_f08
  integer :: x(3) = 1
  call MPI_Init()
  call through_include_file(x(1))
  call through_module(x(1))
  call MPI_Allreduce(MPI_IN_PLACE, x(::2), 2, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD)
  print '(a,i0)', 'sum ', x(1)
  call MPI_Finalize()
end program
