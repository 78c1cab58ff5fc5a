! Each of two OpenMP threads spends 0.75 s of CPU time in gfortran's library, and 0.25 s in a loop.
module turns
    use iso_c_binding
    implicit none
    interface
        subroutine clock_gettime(clock, time) bind(c)
            import
            integer(c_int), value :: clock
            integer(c_long) :: time(2)
        end subroutine
    end interface
contains
    real(8) function thread_seconds()
        integer(c_long) :: time(2)
        call clock_gettime(3, time)
        thread_seconds = time(1) + time(2) / 1d9
    end function

    subroutine in_library(until)
        real(8) :: until
        real(8), allocatable, volatile :: a(:, :), b(:, :)
        allocate (a(100, 100))
        do while (thread_seconds() < until)
            call random_number(a)
            b = matmul(a, a)
        end do
    end subroutine

    subroutine on_its_own(until)
        real(8) :: until
        integer, volatile :: last
        integer :: i
        do while (thread_seconds() < until)
            do i = 1, 200000
                last = i
            end do
        end do
    end subroutine
end module

program regions
    use turns
    integer :: turn
    !$omp parallel num_threads(2) private(turn)
    do turn = 0, 49
        call in_library(turn * 0.02d0 + 0.015d0)
        call on_its_own(turn * 0.02d0 + 0.02d0)
    end do
    !$omp end parallel
end program
