! Makes buffers through C wrappers and through an interface of its own, then aborts.
module device
  use iso_c_binding
  implicit none
  type workspace
    integer(8) :: buf(4)
  end type
  interface
    integer(c_intptr_t) function clCreateBuffer(context, flags, size, host, status) &
        bind(C, name="clCreateBuffer")
      import
      integer(c_intptr_t), value :: context, flags, size, host, status
    end function
  end interface
contains
  subroutine make_direct(context, size, handle)
    integer(8), intent(in) :: context, size
    integer(8), intent(out) :: handle
    handle = clCreateBuffer(context, 1_8, size, &
                            0_8, 0_8)
  end subroutine
end module

program solver
  use device
  implicit none
  integer(8) :: context, psi, density, checked, direct, keyed, plain
  type(workspace) :: w
  integer :: i, status

  call ocl_open(context)
  call ocl_create_read_buffer(context, 8000, psi)
  call expect(psi, "psi")
  do i = 0, 1
    CALL ocl_create_read_buffer(context, & ! the context, (not) the name
         ! a comment between continuation lines

         & max(100, 200 * i), &
         w%buf(i+1))
    call expect(w%buf(i+1), "w%buf(i+1)")
  end do
  i = 1; if (i > 0) call ocl_create_write_buffer(context, len("a, 'b' ! &"), den&
    &sity)
  call expect(density, "density")
  call make_direct(context, 300_8, direct)
  call expect(direct, "direct")
  call make_direct(handle=keyed, context=context, size=400_8)
  call expect(keyed, "keyed")
  plain = clCreateBuffer(context, 1_8, 500_8, 0_8, 0_8)
  call expect(plain, "plain")
  call ocl_create_checked(context, 600, checked, status)
  call expect(checked, "checked")
  call ocl_prepare(context, i)
  call abort
end program
