! Markers for sect: phases, counters, pause and resume. For Fortran 2003 and later, on Linux.
!
! Compile this file before those that say `use sect`. There is nothing else to link: the calls reach
! libsect.so when it is preloaded, and do nothing when it is not. Any thread may call any of them.
! A name's trailing blanks are dropped.
!
! SPDX-License-Identifier: MIT
module sect
    use, intrinsic :: iso_c_binding
    implicit none
    private
    public :: sect_phase_begin, sect_phase_end, sect_counter, sect_pause, sect_resume

    ! Records a value of the program's own, such as a residual. It holds until the next.
    interface sect_counter
        module procedure count_real64, count_real32, count_int64, count_int32
    end interface

    abstract interface
        subroutine takes_nothing() bind(c)
        end subroutine

        subroutine takes_name(name) bind(c)
            import :: c_char
            character(kind=c_char), intent(in) :: name(*)
        end subroutine

        subroutine takes_name_and_value(name, value) bind(c)
            import :: c_char, c_double
            character(kind=c_char), intent(in) :: name(*)
            real(c_double), value :: value
        end subroutine
    end interface

    ! The C library has these since glibc 2.34.
    interface
        type(c_funptr) function dlsym(handle, name) bind(c)
            import :: c_char, c_funptr, c_ptr
            type(c_ptr), value :: handle
            character(kind=c_char), intent(in) :: name(*)
        end function

        type(c_ptr) function dlerror() bind(c)
            import :: c_ptr
        end function
    end interface

    integer, parameter :: name_size = 256

    ! The address of each function of the agent, or 0. It is one word, on which all threads agree,
    ! so they need no lock to look it up at once.
    integer(c_intptr_t), parameter :: unknown = -1
    integer(c_intptr_t), volatile :: begin_address = unknown, end_address = unknown, &
        counter_address = unknown, pause_address = unknown, resume_address = unknown

contains

    ! Opens a phase in this thread, inside the one that is open. A thread with no open phase counts
    ! as being in the main thread's.
    recursive subroutine sect_phase_begin(name)
        character(*), intent(in) :: name
        procedure(takes_name), pointer :: agent
        if (is_absent(begin_address, 'sect_agent_phase_begin')) return
        call c_f_procpointer(transfer(begin_address, c_null_funptr), agent)
        call agent(c_string(name))
    end subroutine

    ! Closes this thread's innermost phase.
    recursive subroutine sect_phase_end()
        if (.not. is_absent(end_address, 'sect_agent_phase_end')) call call_at(end_address)
    end subroutine

    ! Stops keeping samples, in the whole process. Calls do not nest.
    recursive subroutine sect_pause()
        if (.not. is_absent(pause_address, 'sect_agent_pause')) call call_at(pause_address)
    end subroutine

    recursive subroutine sect_resume()
        if (.not. is_absent(resume_address, 'sect_agent_resume')) call call_at(resume_address)
    end subroutine

    recursive subroutine count_real64(name, value)
        character(*), intent(in) :: name
        real(c_double), intent(in) :: value
        procedure(takes_name_and_value), pointer :: agent
        if (is_absent(counter_address, 'sect_agent_counter')) return
        call c_f_procpointer(transfer(counter_address, c_null_funptr), agent)
        call agent(c_string(name), value)
    end subroutine

    recursive subroutine count_real32(name, value)
        character(*), intent(in) :: name
        real(c_float), intent(in) :: value
        call count_real64(name, real(value, c_double))
    end subroutine

    recursive subroutine count_int64(name, value)
        character(*), intent(in) :: name
        integer(c_int64_t), intent(in) :: value
        call count_real64(name, real(value, c_double))
    end subroutine

    recursive subroutine count_int32(name, value)
        character(*), intent(in) :: name
        integer(c_int32_t), intent(in) :: value
        call count_real64(name, real(value, c_double))
    end subroutine

    recursive subroutine call_at(address)
        integer(c_intptr_t), intent(in) :: address
        procedure(takes_nothing), pointer :: agent
        call c_f_procpointer(transfer(address, c_null_funptr), agent)
        call agent()
    end subroutine

    recursive logical function is_absent(address, symbol)
        integer(c_intptr_t), intent(inout), volatile :: address
        character(*), intent(in) :: symbol
        type(c_ptr) :: cleared
        if (address == unknown) then
            address = transfer(dlsym(c_null_ptr, c_string(symbol)), address)
            cleared = dlerror() ! The program must not find our error there.
        end if
        is_absent = address == 0
    end function

    ! Its size is fixed, so that a marker never allocates.
    recursive function c_string(name)
        character(*), intent(in) :: name
        character(name_size, c_char) :: c_string
        integer :: last
        last = min(len_trim(name), name_size - 1)
        c_string(:last) = name(:last)
        c_string(last + 1:last + 1) = c_null_char
    end function

end module
