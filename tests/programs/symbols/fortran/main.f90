! A module procedure with another inlined into it, for the symbol tests.
module physics
  implicit none
  real, volatile :: sink
contains
  real function square(x)
    real, intent(in) :: x
    sink = x
    square = x * sink
  end function

  subroutine advance(x)
    real, intent(inout) :: x
    x = x + square(x)
  end subroutine
end module

program simulate
  use physics
  real :: x
  read *, x
  call advance(x)
  print *, x
end program
