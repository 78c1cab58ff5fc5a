! As the C sample: each variable is touched a number of times of its own.
module state
  implicit none
  type particle
    real(8) :: x, mass
  end type
  type mesh
    integer :: id
    real(8), allocatable :: heights(:)
  end type
  real(8), volatile :: field(-2:5, 3)
  type(particle), volatile :: particles(10)
  type(particle), allocatable, volatile :: cloud(:)
  type(mesh), volatile :: terrain
  integer, volatile :: length = 41
contains
  subroutine make(m)
    type(mesh), volatile :: m
    allocate(m%heights(length)) ! component
  end subroutine
end module

program main
  use state
  implicit none
  integer :: i
  integer, volatile :: first, second(4)
  real(4), allocatable, volatile :: plane(:, :)
  common /block/ first, second

  field(-1, 3) = 1
  second(2) = 1
  do i = 1, 10
    particles(i)%mass = i
  end do
  allocate(cloud(length)) ! cloud
  do i = 1, 41
    cloud(i)%mass = i
  end do
  allocate(plane(length, 2)) ! plane
  do i = 1, 40
    plane(i, 2) = i
  end do
  call make(terrain)
  do i = 1, 39
    terrain%heights(i) = i
  end do
end program
