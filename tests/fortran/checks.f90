! What the Fortran tests share.
module checks
  implicit none
  integer :: rank = -1, ranks = 0, left = -1, right = -1, failures = 0, checked = 0
contains
  ! For what SimGrid cannot do. Its test gives the program an argument.
  logical function is_left_out(what)
    character(len=*), intent(in) :: what
    is_left_out = command_argument_count() > 0
    if (is_left_out .and. rank == 0) print '(2a)', 'left out: ', what
  end function

  subroutine check(holds, what)
    logical, intent(in) :: holds
    character(len=*), intent(in) :: what
    checked = checked + 1
    if (holds) return
    failures = failures + 1
    print '(a,i0,2a)', 'FAILED on rank ', rank, ': ', what
  end subroutine
end module
