! The Fortran include file of MPI 5.0, valid in fixed and in free form.
      include 'mpimux/fortran/common.inc'
      include 'mpimux/fortran/constants.inc'
      include 'mpimux/fortran/untyped.inc'

      double precision MPI_WTIME, PMPI_WTIME, MPI_WTICK, PMPI_WTICK
      external MPI_WTIME, PMPI_WTIME, MPI_WTICK, PMPI_WTICK
      integer(MPI_ADDRESS_KIND) MPI_AINT_ADD, PMPI_AINT_ADD
      integer(MPI_ADDRESS_KIND) MPI_AINT_DIFF, PMPI_AINT_DIFF
      external MPI_AINT_ADD, PMPI_AINT_ADD
      external MPI_AINT_DIFF, PMPI_AINT_DIFF
