! Uses all of the module sect, from four threads when it is built with OpenMP.
program module_user
    use, intrinsic :: iso_fortran_env, only: int32, int64, real32, real64
    use sect
    implicit none
    character(20) :: padded = 'solve'
    character(9) :: joined = 'steptrash'
    integer(int32), volatile :: kept, dropped
    integer :: step

    call sect_pause()
    dropped = 1
    call sect_resume()
    kept = 1

    !$omp parallel do num_threads(4)
    do step = 1, 400
        call sect_phase_begin(joined(:4))
        call sect_phase_end()
    end do

    call sect_phase_begin(padded)
    call sect_phase_begin(repeat('x', 1000))
    call sect_phase_end()
    call sect_counter('real64', 0.25_real64)
    call sect_counter('real32', 0.5_real32)
    call sect_counter('int64', 2_int64**33)
    call sect_counter('int32', -3_int32)
    call wait_a_little()
    call sect_phase_end()
    print '(a)', 'done'

contains

    subroutine wait_a_little()
        real :: start, now
        call cpu_time(start)
        now = start
        do while (now < start + 0.03)
            call cpu_time(now)
        end do
    end subroutine

end program
