! The Fortran module against the language's own MATMUL and exact values.
program fortran_test
  use, intrinsic :: iso_c_binding
  use starling
  implicit none
  type point
    real(c_double) :: x = 7, y = 0
    integer :: i = 1, j = 0
    integer(c_int64_t) :: k = 0
  end type
  integer :: cpu_workers, gpus

  call starling_start(scheduler="dmda")
  call starling_workers(cpu_workers, gpus)
  call expect(cpu_workers + gpus > 0, "workers")
  call products()
  call owned_matrices()
  call factors_and_solves()
  call sparse_matrices()
  call checked_solves()
  call whole_arrays()
  call components()
  call starling_stop()

contains

  subroutine expect(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (.not. holds) error stop what
  end subroutine

  subroutine checked_solves()
    real(c_double) :: a(2, 2), x(2)
    real(c_float), target :: values(4) = [2, -1, -1, 2]
    real(c_float) :: y(2, 2)
    integer, target :: starts(3) = [1, 3, 5], columns(4) = [1, 2, 1, 2]
    type(starling_solve_result) :: result
    integer :: status
    a = reshape([2d0, 1d0, 2d20, 1d0], [2, 2])
    call starling_solve(a, [2d20, 2d0], x, result)
    call expect(all(abs(x - 1) < 1d-15), "solve with scaled rows")
    call expect(result%method == starling_method_lu .and. result%reciprocal_condition > 0.1, "LU")
    call expect(result%reason == "the matrix is dense" .and. len(result%warnings) == 0, "texts")
    a = 1
    call starling_solve(a, [1d0, 2d0], x, status=status)
    call expect(status == starling_singular, "no solution")
    call expect(index(starling_last_error(), "no solution") > 0, "its cause")
    call starling_solve(starling_csr_view(2, starts, columns, values), &
                        reshape([1.0, 1.0, 0.0, 3.0], [2, 2]), y, result, &
                        starling_options(method=starling_method_cg))
    call expect(all(abs(y - reshape([1, 1, 1, 2], [2, 2])) < 1e-5), "solve by CG")
    call expect(result%method == starling_method_cg, "CG")
  end subroutine

  subroutine products()
    real(c_double), target :: a(9, 8), b(8, 7), c(9, 7), v(9)
    real(c_double) :: expected(9, 7)
    real(c_float) :: s(3, 3), t(3, 3)
    complex(c_float) :: u(3, 3), w(3, 3)
    complex(c_double) :: y(3, 3), z(3, 3)
    real(c_double), allocatable :: shifted(:, :)
    type(starling_report) :: report
    integer :: status
    call random_number(a)
    call random_number(b)
    c = 1
    expected = c
    expected(2:6, 1:7:2) = 2*matmul(transpose(a(1:8, 3:7)), b(:, 1:4)) + 0.5d0
    call starling_gemm("Transpose", "N", 2, a(1:8, 3:7), b(:, 1:4), 0.5, c(2:6, 1:7:2), &
                       starling_options(tile=3))
    call expect(maxval(abs(c - expected)) < 1d-13, "sections")
    call starling_last_report(report)
    call expect(nint(report%cpu_flops + report%gpu_flops) == 2*5*4*8, "report")
    call starling_gemm("N", "N", 1, starling_view(a), starling_view(b(:, 2)), 0, &
                       starling_view(starling_double, c_loc(v), 9, 1, 9))
    call expect(maxval(abs(v - matmul(a, b(:, 2)))) < 1d-13, "vectors and pointers")
    call starling_gemm("N", "N", 1, a(:, 1:0), b(1:0, :), 0, c)
    call expect(maxval(abs(c)) < tiny(c), "an empty product")

    s = real(a(1:3, 1:3))
    u = cmplx(s, 1)
    y = u
    call starling_gemm("N", "N", 1, s, s, 0, t)
    call starling_gemm("C", "N", (0, 1), u, u, 0, w)
    call starling_gemm("N", "T", (1d0, 2d0), y, y, 0, z)
    call expect(maxval(abs(t - matmul(s, s))) < 1e-5, "single")
    call expect(maxval(abs(w - (0, 1)*matmul(conjg(transpose(u)), u))) < 1e-5, "complex")
    call expect(maxval(abs(z - (1, 2)*matmul(y, transpose(y)))) < 1d-13, "double complex")

    call starling_scale(2, a(1:9:2, :), status=status)
    call expect(status == starling_bad_argument, "rows with gaps")
    call expect(index(starling_last_error(), "gaps") > 0, "their message")
    call starling_scale(2, a(:, 8:1:-1), status=status)
    call expect(status == starling_bad_argument, "columns backwards")
    call starling_copy(s, starling_view(a(1:3, 1:3)), status=status)
    call expect(status == starling_bad_argument, "mixed kinds")

    allocate (shifted(0:8, -3:4), source=a)
    call starling_add(2, a + 1, -1, shifted)
    call expect(maxval(abs(shifted - a - 2)) < 1d-14, "expressions and other lower bounds")
  end subroutine

  subroutine owned_matrices()
    real(c_double), target :: a(4, 2), h(4) = [1, 2, 3, 4]
    real(c_double) :: b(4, 2), norm
    type(starling_matrix) :: owned
    call random_number(a)
    call starling_create(starling_double, 4, 2, owned)
    call starling_copy(a, owned)
    call starling_scale(3, owned)
    call starling_add(1, starling_view(a), -1, owned)
    call starling_scale_rows(starling_view(h), owned)
    call starling_wait()
    call starling_release_gpu_memory()  ! It must leave the live matrix whole.
    call starling_copy(owned, b)
    call expect(maxval(abs(b + 2*a*spread([1, 2, 3, 4], 2, 2))) < 1d-14, "small operations")
    call starling_norm("F", owned, norm)
    call expect(abs(norm - norm2(b)) < 1d-13, "norm")
    call starling_destroy(owned)
  end subroutine

  subroutine factors_and_solves()
    real(c_double), target :: a(2, 2)
    real(c_double) :: x(2), estimate
    type(starling_factors) :: factors
    integer :: pivots(2), status
    a = reshape([2, 4, 3, 1], [2, 2])
    x = [8, 6]
    call starling_lu(a, factors)
    call starling_solve(factors, "N", x)
    call starling_pivots(factors, pivots)
    call starling_reciprocal_condition(factors, "1", 6d0, estimate)
    call expect(maxval(abs(x - [1, 2])) < 1d-14 .and. all(pivots == 2), "solve")
    call expect(abs(estimate - 1/3d0) < 1d-14, "condition")
    call starling_free_factors(factors)
    x = [10, 5]
    call starling_lu_factors(a, pivots, factors)
    call starling_solve(factors, "T", x)
    call expect(maxval(abs(x - [1, 2])) < 1d-14, "factors from elsewhere")
    call starling_free_factors(factors)
    a = 1
    call starling_lu(a, factors, status=status)
    call expect(status == starling_singular, "singular")
    call expect(starling_info(factors) == 2, "info")
    call starling_free_factors(factors)
    a = reshape([4, 2, 0, 10], [2, 2])
    x = [8, 22]
    call starling_cholesky("Lower", a, factors)
    call starling_free_factors(factors)
    call starling_cholesky_factor("L", a, factors)
    call starling_solve(factors, "N", x)
    call expect(maxval(abs(x - [1, 2])) < 1d-14, "Cholesky")
    call starling_free_factors(factors)
  end subroutine

  subroutine sparse_matrices()
    integer, target :: starts(4) = [1, 3, 6, 8], columns(7) = [1, 2, 1, 2, 3, 2, 3]
    integer(c_int64_t), target :: long_starts(4)
    real(c_double), target :: values(7) = [2, -1, -1, 2, -1, -1, 2], history(3)
    real(c_double) :: b(3), x(3)
    type(starling_csr) :: a
    type(starling_result) :: result
    integer :: status
    long_starts = starts
    a = starling_csr_view(3, starts, columns, values)
    call starling_spmm(1, a, [1d0, 1d0, 1d0], 0, b)
    call expect(maxval(abs(b - [1, 0, 1])) < 1d-15, "product")
    call starling_prepare(a)
    ! These are the struct's last members, so they show a layout that differs from C's.
    history = -1
    call starling_cg(a, b, x, result, starling_options(history=c_loc(history), history_capacity=1))
    call expect(maxval(abs(x - 1)) < 1d-14 .and. result%iterations == 2, "cg")
    call expect(history(1) > 0 .and. history(2) < 0, "history")
    values = -values  ! Which CG would refuse.
    call starling_update_prepared(a)
    call starling_bicgstab(a, b, x)
    call expect(maxval(abs(x + 1)) < 1d-14, "update")
    call starling_unprepare(a)
    call starling_bicgstab(starling_csr_view(3, long_starts, columns, values), b, x)
    call expect(maxval(abs(x + 1)) < 1d-14, "bicgstab")
    x = 0
    call starling_bicg(starling_csr_view(3, long_starts, columns, values), b, x)
    call expect(maxval(abs(x + 1)) < 1d-14, "bicg")
    x = 0
    call starling_minres(starling_csr_view(3, long_starts, columns, values), b, x)
    call expect(maxval(abs(x + 1)) < 1d-14, "minres")
    values = -values
    x = 0
    call starling_cg(starling_csr_view(3, long_starts, columns, values), b, x, &
                     options=starling_options(preconditioner=starling_amg))
    call expect(maxval(abs(x - 1)) < 1d-7, "amg")
    call starling_cg(starling_csr_view(3, long_starts, columns, values), b, x, status=status, &
                     options=starling_options(preconditioner=starling_amg, near_null_space_columns=1))
    call expect(status == starling_bad_argument, "a near null space without entries")
    x = 0
    call starling_cg(reshape([2d0, 0d0, 0d0, 0d0, 1d0, 0d0, 0d0, 0d0, 2d0], [3, 3]), b, x)
    call expect(maxval(abs(x - b/2)) < 1d-14, "dense")
    a = starling_csr_view(starling_double, 3, 3, c_loc(starts), 32, c_loc(columns), c_loc(values), 1)
    call starling_cg(a, b, x, options=starling_options(max_iterations=1), status=status)
    call expect(status == starling_not_converged, "limit")
    call starling_cg(starling_csr_view(3, starts, columns, values(1:5)), b, x, status=status)
    call expect(status == starling_bad_argument, "short values")
  end subroutine

  ! However the compiler has made an array, none is taken for one with gaps.
  subroutine whole_arrays()
    real(c_double), target :: a(-1:1, 0:2), v(3)
    real(c_double), allocatable, target :: assigned(:, :), moved(:, :)
    real(c_double), pointer :: mapped(:, :)
    integer, target :: starts(0:2) = [1, 2, 3], columns(-1:0) = [2, 1]
    type(starling_factors) :: factors
    call random_number(a)
    v = a(:, 0)
    call expect_norm(transpose(a) + 0, norm2(a))
    call expect_norm(reshape(a, [9]), norm2(a))
    call expect_norm(cshift(a, 1), norm2(a))
    call expect_norm(spread(v, 2, 4), 2*norm2(v))
    call expect_norm(matmul(a, v), norm2(matmul(a, v)))
    call expect_norm(pack(a, a >= 0), norm2(a))
    call expect_norm(v([3, 1, 2]), norm2(v))
    call expect_norm(a(0:0, :), norm2(a(0, :)))
    call c_f_pointer(c_loc(a), mapped, [1, 9])
    call expect_norm(mapped, norm2(a))
    mapped(1:9, 1:1) => a
    call expect_norm(mapped, norm2(a))
    allocate (assigned(0, 0))
    assigned = reshape([2, 4, 3, 1], [2, 2])
    call move_alloc(assigned, moved)
    call starling_lu(moved, factors)
    call starling_free_factors(factors)
    call expect(all(nint(2*moved) == reshape([8, 1, 2, 5], [2, 2])), "an allocatable array")
    a(:, 0) = [2, 3, 0]
    call starling_spmm(1, starling_csr_view(2, starts, columns, a(-1:0, 0)), [1d0, 10d0], 0, v(1:2))
    call expect(all(nint(v(1:2)) == [20, 3]), "other lower bounds in a sparse matrix")
  end subroutine

  subroutine expect_norm(a, expected)
    real(c_double), intent(in) :: a(..), expected
    real(c_double) :: norm
    call starling_norm("F", a, norm)
    call expect(abs(norm - expected) < 1d-13, "a whole array")
  end subroutine

  subroutine right_or_refused(status, is_right, what)
    integer, intent(in) :: status
    logical, intent(in) :: is_right
    character(*), intent(in) :: what
    if (status == starling_success) then
      call expect(is_right, what)
    else
      call expect(status == starling_bad_argument, what)
      call expect(index(starling_last_error(), "gaps") > 0, what)
    end if
  end subroutine

  ! A compiler may copy a section such as points%y, or leave its gaps.
  subroutine components()
    type(point), target :: p(2), q(2), m(2, 2), entries(2), rows(3)
    real(c_double), target :: a(2, 2), values(2) = [2, 4], spaced(3) = [2, 0, 4]
    real(c_double), pointer :: column(:), square(:, :)
    integer, target :: starts(3) = [1, 2, 3], columns(2) = [1, 2], doubled(5) = [1, 1, 2, 2, 3]
    integer, pointer :: pivots(:)
    type(starling_matrix) :: view
    type(starling_factors) :: factors
    integer :: status

    p%y = [2, 8]
    call starling_cg(starling_csr_view(2, starts, columns, values), p%y, q%y, status=status)
    call right_or_refused(status, all(nint(q%y) == [1, 2]), "b and x")
    call starling_scale(10, p%y, status=status)
    call right_or_refused(status, all(nint(p%y) == [20, 80]), "a component")
    column => p%y
    square => m%y
    pivots => p%j
    call through_pointers(column, square, pivots)

    ! These outlive the call that takes them.
    p%y = 1
    view = starling_view(p%y)
    call starling_scale(3, view, status=status)
    call right_or_refused(status, all(nint(p%y) == 3), "a view")
    p%y = 1
    view = starling_view(p(2:2)%y)
    call starling_scale(3, view, status=status)
    call right_or_refused(status, nint(p(2)%y) == 3, "a view of one entry")
    m%y = 1
    view = starling_view(m(1:1, :)%y)
    call starling_scale(3, view, status=status)
    call right_or_refused(status, all(nint(m(1, :)%y) == 3), "a view of one row")

    entries%y = [2, 4]
    entries%j = [1, 2]
    rows%j = [1, 2, 3]
    rows%k = rows%j
    call expect_diagonal(starling_csr_view(2, starts, columns, entries%y), "values")
    call expect_diagonal(starling_csr_view(2, starts, entries%j, values), "columns")
    call expect_diagonal(starling_csr_view(2, rows%j, columns, values), "starts")
    call expect_diagonal(starling_csr_view(2, rows%k, columns, values), "long starts")
    call expect_diagonal(starling_csr_view(2, starts, columns, spaced(1:3:2)), "every other")
    call expect_diagonal(starling_csr_view(2, starts, doubled(1:3:2), values), "its columns")
    call expect_diagonal(starling_csr_view(2, doubled(1:5:2), columns, values), "its starts")

    a = reshape([2, 0, 0, 4], [2, 2])
    m%y = a
    call starling_lu(m%y, factors, status=status)
    call expect_diagonal_factors(status, factors, "LU")
    call starling_lu_factors(m%y, [1, 2], factors, status)
    call expect_diagonal_factors(status, factors, "given LU")
    call starling_cholesky("L", m%y, factors, status=status)
    call expect_diagonal_factors(status, factors, "Cholesky")
    m%y = sqrt(a)
    call starling_cholesky_factor("L", m%y, factors, status)
    call expect_diagonal_factors(status, factors, "given Cholesky")
    call expect(all(nint([p%x, q%x, m%x]) == 7) .and. all(p%i == 1), "the other components")
  end subroutine

  ! Here the compiler cannot see the gaps.
  subroutine through_pointers(column, square, pivots)
    real(c_double), pointer :: column(:), square(:, :)
    integer, pointer :: pivots(:)
    real(c_double), target :: a(2, 2)
    real(c_double) :: x(2)
    type(starling_factors) :: factors
    integer :: status
    column = [2, 8]
    call starling_scale(10, column, status=status)
    call right_or_refused(status, all(nint(column) == [20, 80]), "a pointer to a column")
    square = reshape([2, 0, 0, 4], [2, 2])
    call starling_cg(square, [2d0, 8d0], x, status=status)
    call right_or_refused(status, all(nint(x) == [1, 2]), "a pointer to a matrix")

    a = reshape([2, 4, 3, 1], [2, 2])
    call starling_lu(a, factors)
    call starling_pivots(factors, pivots)
    call expect(pivots(1) == 2 .and. pivots(2) == 2, "a pointer to pivots")
    call starling_free_factors(factors)
    call starling_lu_factors(a, pivots, factors)
    x = [8, 6]
    call starling_solve(factors, "N", x)
    call starling_free_factors(factors)
    call expect(all(nint(x) == [1, 2]), "given pivots")
  end subroutine

  ! Both stand for diag(2, 4).
  subroutine expect_diagonal(a, what)
    type(starling_csr), intent(in) :: a
    character(*), intent(in) :: what
    real(c_double) :: y(2)
    integer :: status
    y = 0
    call starling_spmm(1, a, [1d0, 2d0], 0, y, status=status)
    call right_or_refused(status, all(nint(y) == [2, 8]), what)
  end subroutine

  subroutine expect_diagonal_factors(status, factors, what)
    integer, intent(inout) :: status
    type(starling_factors), intent(inout) :: factors
    character(*), intent(in) :: what
    real(c_double) :: x(2)
    x = [2, 8]
    if (status == starling_success) call starling_solve(factors, "N", x, status=status)
    call right_or_refused(status, all(nint(x) == [1, 2]), what)
    call starling_free_factors(factors)
  end subroutine

end program
