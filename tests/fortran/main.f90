! One program with all three Fortran interfaces.
program main
  use checks
  use mpi_f08
  use requests_tests
  use use_mpi
  use use_mpi_f08
  implicit none
  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  left = modulo(rank - 1, ranks)
  right = modulo(rank + 1, ranks)
  call check(ranks > 1, 'at least two ranks')
  call test_include_file
  call test_use_mpi
  call test_requests
  call test_use_mpi_f08
  if (failures > 0) call MPI_Abort(MPI_COMM_WORLD, 1)
  if (rank == 0) print '(i0,a)', checked, ' checks passed'
  call MPI_Finalize()
end program
