! The level 3 routines, QR and the other forms of a system, against MATMUL and exact values.
module fortran_dense_test_routines
  use, intrinsic :: iso_c_binding
  implicit none
contains
  subroutine double_and_shift(v, y, n, context) bind(c)
    integer(c_int64_t), value :: n
    real(c_double), intent(in) :: v(n)
    real(c_double), intent(out) :: y(n)
    integer(c_int), intent(inout) :: context
    y = 2*v + cshift(v, 1)
    context = context + 1
  end subroutine
end module

program fortran_dense_test
  use, intrinsic :: iso_c_binding
  use fortran_dense_test_routines
  use starling
  implicit none

  call level_three()
  call qr_and_fits()
  call inverses()
  call other_forms()

contains

  subroutine expect(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (.not. holds) error stop what
  end subroutine

  subroutine level_three()
    complex(c_double), parameter :: i = (0, 1), zero = 0, one = 1
    complex(c_double), parameter :: l(2, 2) = reshape([2*one, i, zero, one], [2, 2])
    complex(c_double), parameter :: b(2, 2) = reshape([one, 3*i, -one, 2 + i], [2, 2])
    complex(c_double) :: x(2, 2), whole(2, 2)
    type(starling_matrix) :: owned(2)
    x = b
    call starling_trmm("Right", "Lower", "C", "Non-unit", 2, l, x)
    call expect(all(abs(x - 2*matmul(b, conjg(transpose(l)))) < 1d-14), "trmm")
    call starling_trsm("R", "L", "C", "N", 0.5, l, x)
    call expect(all(abs(x - b) < 1d-14), "trsm")
    call starling_herk("U", "C", 1, b, 0, x)
    whole = matmul(conjg(transpose(b)), b)
    call expect(abs(x(1, 2) - whole(1, 2)) + abs(x(2, 1) - b(2, 1)) < 1d-14, "herk")
    call starling_hemm("L", "L", 1, l, b, 0, x)
    call expect(all(abs(x - matmul(reshape([2*one, i, -i, one], [2, 2]), b)) < 1d-14), "hemm")
    call starling_symm("L", "L", 1, l, b, 0, x)
    call expect(all(abs(x - matmul(reshape([2*one, i, i, one], [2, 2]), b)) < 1d-14), "symm")
    call starling_create(starling_complex_double, 2, 2, owned(1))
    call starling_create(starling_complex_double, 2, 2, owned(2))
    call starling_copy(b, owned(1))
    call starling_syrk("L", "N", 1, owned(1), 0, owned(2))
    call starling_copy(owned(2), x)
    whole = matmul(b, transpose(b))
    call expect(abs(x(2, 1) - whole(2, 1)) + abs(x(1, 2)) < 1d-14, "syrk")
    call starling_destroy(owned)
  end subroutine

  subroutine qr_and_fits()
    real(c_float), parameter :: a(3, 2) = reshape([1, 1, 1, 0, 1, 2], [3, 2])
    real(c_float) :: factored(3, 2), tau(2), q(3, 2), r(3, 2), x(2)
    type(starling_fit_result) :: fit
    factored = a
    call starling_qr(factored, tau)
    call starling_form_q(factored, tau, q)
    r = a
    call starling_apply_q("L", "T", factored, tau, r)
    call expect(abs(r(1, 2) - factored(1, 2)) + sum(abs(r(3, :))) < 1e-5, "apply_q")
    call expect(all(abs(matmul(q, r(1:2, :)) - a) < 1e-5), "form_q")
    call starling_least_squares("T", transpose(a) + 0, [1.0, 0.0, 2.0], x, fit)
    call expect(all(abs(x - 0.5) < 1e-5) .and. fit%rank == 2, "least squares")
  end subroutine

  subroutine inverses()
    real(c_double), parameter :: a(2, 2) = reshape([4, 2, 2, 3], [2, 2])
    real(c_double), pointer :: factored(:, :)
    real(c_double) :: inverse(2, 2), x(2), logarithm, estimate
    complex(c_double) :: sign
    type(c_ptr) :: pinned
    type(starling_factors) :: factors
    type(starling_mixed_result) :: mixed
    pinned = starling_allocate_pinned(c_sizeof(a))
    call c_f_pointer(pinned, factored, [2, 2])
    factored = a
    call starling_cholesky("U", factored, factors)
    call starling_invert(factors, inverse)
    call expect(all(abs(8*inverse - reshape([3, -2, -2, 4], [2, 2])) < 1d-14), "inverse")
    call starling_log_determinant(factors, sign, logarithm)
    call expect(abs(sign*exp(logarithm) - 8) < 1d-13, "determinant")
    call starling_reciprocal_condition(factors, "1", 6d0, estimate)
    call expect(abs(estimate - 1/4.5d0) < 0.1, "condition")
    call starling_free_factors(factors)
    call starling_free_pinned(pinned, c_sizeof(a))
    call starling_solve_mixed(a, [6d0, 5d0], x, mixed)
    call expect(all(abs(x - 1) < 1d-14) .and. mixed%backward_error < 1d-14, "mixed")
  end subroutine

  subroutine other_forms()
    type triplet
      integer :: row, column
      real(c_double) :: value
    end type
    type(triplet) :: lower(4) = [triplet(1, 1, 2), triplet(2, 1, -1), triplet(2, 2, 1), triplet(2, 2, 2)]
    real(c_double), parameter :: whole(2, 2) = reshape([2, -1, -1, 3], [2, 2])
    real(c_double), parameter :: b(3, 2) = reshape([1, 2, 3, 4, 5, 6], [3, 2])
    real(c_double) :: y(3, 2), x(2, 2)
    integer(c_int), target :: calls = 0
    type(starling_csr) :: a
    integer :: status
    call starling_assemble(starling_triplets, 2, 2, lower%row, lower%column, lower%value, a, &
                           starling_symmetric)
    call starling_spmm_row_major(1, a, b, 0, y)
    call expect(all(abs(y - matmul(b, whole)) < 1d-14), "assemble and row-major SpMM")
    call starling_gmres(a, whole, x, options=starling_options(restart=2))
    call expect(all(abs(x - reshape([1, 0, 0, 1], [2, 2])) < 1d-7), "two columns")
    call starling_free_assembled(a)
    call starling_assemble(starling_rows, 2, 2, [1, 2], [1], [1d0], a, status=status)
    call expect(status == starling_bad_argument, "too few row starts")
    call starling_gmres(starling_operator(c_funloc(double_and_shift), context=c_loc(calls)), b, y)
    call expect(all(abs(2*y + cshift(y, 1) - b) < 1d-7) .and. calls > 0, "a routine")
  end subroutine
end program
