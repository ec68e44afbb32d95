! mpif.h in fixed form. It is built as a shared library, whose
! sentinels have to be the program's.
      subroutine test_include_file
      use checks
      implicit none
      include 'mpif.h'
      integer, parameter :: world = MPI_COMM_WORLD
      integer e, x, y, keyval, copy, length, op, made, requests(2)
      integer status(MPI_STATUS_SIZE)
      integer(MPI_ADDRESS_KIND) place(1)
      logical found
      character(len=MPI_MAX_OBJECT_NAME) name
      external keep_larger

      x = rank + 1
      call mpi_allreduce(MPI_IN_PLACE, x, 1, MPI_INTEGER, MPI_SUM,
     &  world, e)
      call check(e .eq. 0 .and. x .eq. ranks * (ranks + 1) / 2,
     &  'MPI_IN_PLACE from a shared library')

      call mpi_get_address(y, place(1), e)
      call mpi_type_create_hindexed(1, [1], place, MPI_INTEGER, made, e)
      call mpi_type_commit(made, e)
      y = rank + 40
      call mpi_bcast(MPI_BOTTOM, 1, made, 0, world, e)
      call mpi_f_sync_reg(y)
      call check(y .eq. 40, 'MPI_BOTTOM')
      call mpi_type_free(made, e)
      call check(made .eq. MPI_DATATYPE_NULL, 'a freed datatype')

      call mpi_irecv(y, 1, MPI_INTEGER, left, 3, world, requests(1), e)
      call mpi_isend(rank, 1, MPI_INTEGER, right, 3, world,
     &  requests(2), e)
      call mpi_waitall(2, requests, MPI_STATUSES_IGNORE, e)
      call check(all(requests .eq. MPI_REQUEST_NULL), 'null requests')
      call mpi_recv(y, 1, MPI_INTEGER, MPI_PROC_NULL, 0, world,
     &  MPI_STATUS_IGNORE, e)
      call check(all(MPI_STATUS_IGNORE .eq. 0) .and.
     &  all(MPI_STATUSES_IGNORE .eq. 0), 'sentinels stay unwritten')
      call mpi_recv(y, 1, MPI_INTEGER, MPI_PROC_NULL, 0, world,
     &  status, e)
      call check(status(MPI_SOURCE) .eq. MPI_PROC_NULL .and.
     &  status(MPI_TAG) .eq. MPI_ANY_TAG, 'an empty status')

      call mpi_keyval_create(MPI_DUP_FN, MPI_NULL_DELETE_FN, keyval,
     &  0, e)
      call mpi_attr_put(world, keyval, -77, e)
      call mpi_comm_dup(world, copy, e)
      call mpi_attr_get(copy, keyval, x, found, e)
      call check(found .and. x .eq. -77, 'an integer attribute')
      call mpi_attr_get(world, MPI_TAG_UB, x, found, e)
      call check(found .and. x .ge. 32767, 'MPI_TAG_UB as an integer')
      call mpi_attr_delete(world, keyval, e)
      call mpi_keyval_free(keyval, e)
      call check(keyval .eq. MPI_KEYVAL_INVALID, 'a freed keyval')

      call mpi_comm_set_name(copy, 'a name   ', e)
      name = repeat('?', len(name))
      call mpi_comm_get_name(copy, name, length, e)
      call check(name .eq. 'a name' .and. length .eq. 6, 'padding')
      call mpi_comm_free(copy, e)

      call mpi_op_create(keep_larger, .true., op, e)
      call mpi_allreduce(rank, x, 1, MPI_INTEGER, op, world, e)
      call check(x .eq. ranks - 1, 'an operator')
      call mpi_op_free(op, e)
      call check(mpi_wtick() .gt. 0, 'MPI_WTICK')

      call mpi_type_hvector(2, 1, 12, MPI_INTEGER, made, e)
      call mpi_type_extent(made, x, e)
      call check(x .eq. 16, 'the calls that MPI 3.0 removed')
      call mpi_type_free(made, e)
      call mpi_type_struct(2, [1, 1], [0, 24], [MPI_INTEGER, MPI_UB],
     &  made, e)
      call mpi_type_ub(made, x, e)
      call check(x .eq. 24, 'MPI_UB')
      call mpi_type_free(made, e)
      end

      subroutine keep_larger(given, kept, count, datatype)
      use checks
      implicit none
      include 'mpif.h'
      integer count, datatype, given(count), kept(count)
      call check(datatype .eq. MPI_INTEGER, 'an operator''s datatype')
      kept = max(given, kept)
      end
