! What mpif.h and the module mpi share.
      integer MPI_STATUS_IGNORE(MPI_STATUS_SIZE)
      integer MPI_STATUSES_IGNORE(MPI_STATUS_SIZE, 1)
      include 'mpimux/fortran/sentinels.inc'

      logical MPI_SUBARRAYS_SUPPORTED, MPI_ASYNC_PROTECTS_NONBLOCKING
      parameter (MPI_SUBARRAYS_SUPPORTED = .false.)
      parameter (MPI_ASYNC_PROTECTS_NONBLOCKING = .false.)
      integer MPI_LONG_LONG_INT, MPI_C_COMPLEX
      parameter (MPI_LONG_LONG_INT = MPI_LONG_LONG)
      parameter (MPI_C_COMPLEX = MPI_C_FLOAT_COMPLEX)

! Removed in MPI 3.0; the values are those of mpimux/legacy.h.
      integer MPI_LB, MPI_UB, MPI_COMBINER_HVECTOR_INTEGER
      integer MPI_COMBINER_HINDEXED_INTEGER, MPI_COMBINER_STRUCT_INTEGER
      parameter (MPI_LB = 766, MPI_UB = 767)
      parameter (MPI_COMBINER_HVECTOR_INTEGER = 121)
      parameter (MPI_COMBINER_HINDEXED_INTEGER = 122)
      parameter (MPI_COMBINER_STRUCT_INTEGER = 123)

      external MPI_NULL_COPY_FN, MPI_DUP_FN, MPI_NULL_DELETE_FN
      external MPI_COMM_NULL_COPY_FN, MPI_COMM_DUP_FN
      external MPI_TYPE_NULL_COPY_FN, MPI_TYPE_DUP_FN
      external MPI_WIN_NULL_COPY_FN, MPI_WIN_DUP_FN
      external MPI_COMM_NULL_DELETE_FN, MPI_TYPE_NULL_DELETE_FN
      external MPI_WIN_NULL_DELETE_FN, MPI_CONVERSION_FN_NULL
