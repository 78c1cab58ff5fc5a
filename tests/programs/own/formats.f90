! Spends nearly all its time in the Fortran library, on the marked line.
program formats
  implicit none
  character(40) :: field
  integer :: i
  do i = 1, 200000
    write (field, '(F20.10)') i * 0.37d0 ! first fault
  end do
  if (len_trim(field) /= 20) stop 1
end program
