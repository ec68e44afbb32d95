! The arguments that are recognised by their addresses. Whoever includes
! this declares the two that ignore statuses, first.
      integer MPI_BOTTOM, MPI_IN_PLACE, MPI_BUFFER_AUTOMATIC
      integer MPI_ERRCODES_IGNORE(1), MPIMUX_GAP(2)
      integer MPI_UNWEIGHTED(1), MPI_WEIGHTS_EMPTY(1)
      character MPI_ARGV_NULL(1), MPI_ARGVS_NULL(1, 1), MPIMUX_END(2)
      common /mpimux_sentinels/ MPI_BOTTOM, MPI_IN_PLACE
      common /mpimux_sentinels/ MPI_BUFFER_AUTOMATIC
      common /mpimux_sentinels/ MPI_ERRCODES_IGNORE, MPI_UNWEIGHTED
      common /mpimux_sentinels/ MPI_WEIGHTS_EMPTY, MPIMUX_GAP
      common /mpimux_sentinels/ MPI_STATUS_IGNORE, MPI_STATUSES_IGNORE
      common /mpimux_sentinels/ MPI_ARGV_NULL, MPI_ARGVS_NULL
      common /mpimux_sentinels/ MPIMUX_END
