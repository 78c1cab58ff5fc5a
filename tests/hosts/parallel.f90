! An OpenMP reduction over a module's function.
module orbits
  implicit none
contains
  integer function orbit_length(start)
    integer, intent(in) :: start
    integer(8) :: n
    n = start
    orbit_length = 0
    do while (n /= 1)
      n = merge(n / 2, 3 * n + 1, mod(n, 2_8) == 0)
      orbit_length = orbit_length + 1
    end do
  end function
end module

program parallel
  use orbits
  implicit none
  integer :: i, total
  total = 0
  !$omp parallel do reduction(+:total) num_threads(4) schedule(static, 1000)
  do i = 1, 1000000
    total = total + orbit_length(i)
  end do
  print *, total
  stop 3
end program
