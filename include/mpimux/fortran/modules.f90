! The modules mpi and mpi_f08. mpifort compiles this once for each Fortran compiler.

! What the two share, so that a program may pass handles between them.
module mpimux_types
  use, intrinsic :: iso_c_binding, only: c_int
  implicit none
  private :: c_int
  include 'mpimux/fortran/common.inc'

  type, bind(c) :: MPI_Status
    integer(c_int) :: MPI_SOURCE, MPI_TAG, MPI_ERROR
    integer(c_int), private :: hidden(5)
  end type
  include 'mpimux/fortran/handles.inc'

  interface MPI_Sizeof
    subroutine MPI_Sizeof_f08ts(x, size, ierror) bind(c)
      import :: c_int
      type(*) :: x(..)
      integer(c_int), intent(out) :: size
      integer(c_int), optional, intent(out) :: ierror
    end subroutine
  end interface

  interface MPI_F_sync_reg
    subroutine MPI_F_sync_reg_f08ts(buf) bind(c)
      type(*), asynchronous :: buf(..)
    end subroutine
  end interface

  interface MPI_Status_f2f08
    subroutine MPI_Status_f2f08_f08(f_status, f08_status, ierror)
      import
      integer, intent(in) :: f_status(MPI_STATUS_SIZE)
      type(MPI_Status), intent(out) :: f08_status
      integer, optional, intent(out) :: ierror
    end subroutine
  end interface

  interface MPI_Status_f082f
    subroutine MPI_Status_f082f_f08(f08_status, f_status, ierror)
      import
      type(MPI_Status), intent(in) :: f08_status
      integer, intent(out) :: f_status(MPI_STATUS_SIZE)
      integer, optional, intent(out) :: ierror
    end subroutine
  end interface

contains
  include 'mpimux/fortran/comparisons.inc'
end module

module mpi
  use, intrinsic :: iso_c_binding, only: c_ptr
  use mpimux_types
  implicit none
  private :: c_ptr
  include 'mpimux/fortran/constants.inc'
  include 'mpimux/fortran/untyped.inc'
  include 'mpimux/fortran/interfaces.inc'
end module

module mpimux_callbacks
  use, intrinsic :: iso_c_binding, only: c_ptr
  use mpimux_types
  implicit none
  private :: c_ptr

  abstract interface
    subroutine MPI_User_function(invec, inoutvec, len, datatype)
      import
      type(c_ptr), value :: invec, inoutvec
      integer :: len
      type(MPI_Datatype) :: datatype
    end subroutine
    subroutine MPI_Datarep_conversion_function(userbuf, datatype, count, filebuf, position, extra_state, ierror)
      import
      type(c_ptr), value :: userbuf, filebuf
      type(MPI_Datatype) :: datatype
      integer :: count
      integer(MPI_OFFSET_KIND) :: position
      integer(MPI_ADDRESS_KIND) :: extra_state
      integer :: ierror
    end subroutine
    subroutine MPI_User_function_c(invec, inoutvec, len, datatype)
      import
      type(c_ptr), value :: invec, inoutvec
      integer(MPI_COUNT_KIND) :: len
      type(MPI_Datatype) :: datatype
    end subroutine
    subroutine MPI_Datarep_conversion_function_c(userbuf, datatype, count, filebuf, position, extra_state, ierror)
      import
      type(c_ptr), value :: userbuf, filebuf
      type(MPI_Datatype) :: datatype
      integer(MPI_COUNT_KIND) :: count
      integer(MPI_OFFSET_KIND) :: position
      integer(MPI_ADDRESS_KIND) :: extra_state
      integer :: ierror
    end subroutine
    subroutine MPI_Datarep_extent_function(datatype, extent, extra_state, ierror)
      import
      type(MPI_Datatype) :: datatype
      integer(MPI_ADDRESS_KIND) :: extent, extra_state
      integer :: ierror
    end subroutine
    subroutine MPI_Comm_errhandler_function(comm, error_code)
      import
      type(MPI_Comm) :: comm
      integer :: error_code
    end subroutine
    subroutine MPI_File_errhandler_function(file, error_code)
      import
      type(MPI_File) :: file
      integer :: error_code
    end subroutine
    subroutine MPI_Session_errhandler_function(session, error_code)
      import
      type(MPI_Session) :: session
      integer :: error_code
    end subroutine
    subroutine MPI_Win_errhandler_function(win, error_code)
      import
      type(MPI_Win) :: win
      integer :: error_code
    end subroutine
    subroutine MPI_Comm_copy_attr_function(old, keyval, extra_state, value_in, value_out, flag, ierror)
      import
      type(MPI_Comm) :: old
      integer :: keyval, ierror
      integer(MPI_ADDRESS_KIND) :: extra_state, value_in, value_out
      logical :: flag
    end subroutine
    subroutine MPI_Comm_delete_attr_function(object, keyval, value, extra_state, ierror)
      import
      type(MPI_Comm) :: object
      integer :: keyval, ierror
      integer(MPI_ADDRESS_KIND) :: value, extra_state
    end subroutine
    subroutine MPI_Type_copy_attr_function(old, keyval, extra_state, value_in, value_out, flag, ierror)
      import
      type(MPI_Datatype) :: old
      integer :: keyval, ierror
      integer(MPI_ADDRESS_KIND) :: extra_state, value_in, value_out
      logical :: flag
    end subroutine
    subroutine MPI_Type_delete_attr_function(object, keyval, value, extra_state, ierror)
      import
      type(MPI_Datatype) :: object
      integer :: keyval, ierror
      integer(MPI_ADDRESS_KIND) :: value, extra_state
    end subroutine
    subroutine MPI_Win_copy_attr_function(old, keyval, extra_state, value_in, value_out, flag, ierror)
      import
      type(MPI_Win) :: old
      integer :: keyval, ierror
      integer(MPI_ADDRESS_KIND) :: extra_state, value_in, value_out
      logical :: flag
    end subroutine
    subroutine MPI_Win_delete_attr_function(object, keyval, value, extra_state, ierror)
      import
      type(MPI_Win) :: object
      integer :: keyval, ierror
      integer(MPI_ADDRESS_KIND) :: value, extra_state
    end subroutine
    subroutine MPI_Grequest_query_function(extra_state, status, ierror)
      import
      integer(MPI_ADDRESS_KIND) :: extra_state
      type(MPI_Status) :: status
      integer :: ierror
    end subroutine
    subroutine MPI_Grequest_free_function(extra_state, ierror)
      import
      integer(MPI_ADDRESS_KIND) :: extra_state
      integer :: ierror
    end subroutine
    subroutine MPI_Grequest_cancel_function(extra_state, complete, ierror)
      import
      integer(MPI_ADDRESS_KIND) :: extra_state
      logical :: complete
      integer :: ierror
    end subroutine
  end interface

  ! Named apart from the untyped procedures of mpif.h, which may be declared in the same file.
  procedure(MPI_Comm_copy_attr_function) :: MPI_COMM_NULL_COPY_FN_f08
  procedure(MPI_Comm_copy_attr_function) :: MPI_COMM_DUP_FN_f08
  procedure(MPI_Comm_delete_attr_function) :: MPI_COMM_NULL_DELETE_FN_f08
  procedure(MPI_Type_copy_attr_function) :: MPI_TYPE_NULL_COPY_FN_f08
  procedure(MPI_Type_copy_attr_function) :: MPI_TYPE_DUP_FN_f08
  procedure(MPI_Type_delete_attr_function) :: MPI_TYPE_NULL_DELETE_FN_f08
  procedure(MPI_Win_copy_attr_function) :: MPI_WIN_NULL_COPY_FN_f08
  procedure(MPI_Win_copy_attr_function) :: MPI_WIN_DUP_FN_f08
  procedure(MPI_Win_delete_attr_function) :: MPI_WIN_NULL_DELETE_FN_f08
  procedure(MPI_Datarep_conversion_function) :: MPI_CONVERSION_FN_NULL_f08
  procedure(MPI_Datarep_conversion_function_c) :: MPI_CONVERSION_FN_NULL_C_f08
end module

module mpi_f08
  use, intrinsic :: iso_c_binding, only: c_ptr
  use mpimux_types
  use mpimux_callbacks, &
    MPI_COMM_NULL_COPY_FN => MPI_COMM_NULL_COPY_FN_f08, &
    MPI_COMM_DUP_FN => MPI_COMM_DUP_FN_f08, &
    MPI_COMM_NULL_DELETE_FN => MPI_COMM_NULL_DELETE_FN_f08, &
    MPI_TYPE_NULL_COPY_FN => MPI_TYPE_NULL_COPY_FN_f08, &
    MPI_TYPE_DUP_FN => MPI_TYPE_DUP_FN_f08, &
    MPI_TYPE_NULL_DELETE_FN => MPI_TYPE_NULL_DELETE_FN_f08, &
    MPI_WIN_NULL_COPY_FN => MPI_WIN_NULL_COPY_FN_f08, &
    MPI_WIN_DUP_FN => MPI_WIN_DUP_FN_f08, &
    MPI_WIN_NULL_DELETE_FN => MPI_WIN_NULL_DELETE_FN_f08, &
    MPI_CONVERSION_FN_NULL => MPI_CONVERSION_FN_NULL_f08, &
    MPI_CONVERSION_FN_NULL_C => MPI_CONVERSION_FN_NULL_C_f08
  implicit none
  private :: c_ptr
  include 'mpimux/fortran/constants_f08.inc'
  type(MPI_Datatype), parameter :: MPI_LONG_LONG_INT = MPI_LONG_LONG, MPI_C_COMPLEX = MPI_C_FLOAT_COMPLEX
  type(MPI_Datatype), parameter :: MPI_LB = MPI_Datatype(766), MPI_UB = MPI_Datatype(767)
  logical, parameter :: MPI_SUBARRAYS_SUPPORTED = .true., MPI_ASYNC_PROTECTS_NONBLOCKING = .true.
  type(MPI_Status) :: MPI_STATUS_IGNORE, MPI_STATUSES_IGNORE(1)
  include 'mpimux/fortran/sentinels.inc'
  include 'mpimux/fortran/interfaces_f08.inc'
end module
