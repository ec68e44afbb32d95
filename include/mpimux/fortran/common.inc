! The constants that only Fortran has.
      integer MPI_VERSION, MPI_SUBVERSION
      parameter (MPI_VERSION = 5, MPI_SUBVERSION = 0)
      integer MPI_ABI_VERSION, MPI_ABI_SUBVERSION
      parameter (MPI_ABI_VERSION = 1, MPI_ABI_SUBVERSION = 0)
      integer MPI_ADDRESS_KIND, MPI_OFFSET_KIND, MPI_COUNT_KIND
      parameter (MPI_ADDRESS_KIND = selected_int_kind(18))
      parameter (MPI_OFFSET_KIND = MPI_ADDRESS_KIND)
      parameter (MPI_COUNT_KIND = MPI_ADDRESS_KIND)
      integer MPI_INTEGER_KIND
      parameter (MPI_INTEGER_KIND = selected_int_kind(9))
      integer MPI_STATUS_SIZE, MPI_SOURCE, MPI_TAG, MPI_ERROR
      parameter (MPI_STATUS_SIZE = 8)
      parameter (MPI_SOURCE = 1, MPI_TAG = 2, MPI_ERROR = 3)
