! The routines of starling.F90 for arrays of one SCALAR type, as the body of a module. Polymorphic arrays
! would serve all types at once, but gfortran 12 passes a section such as points%y to them wrongly.
!
! An array that is used after its call has returned is a POINTER argument. The compiler then passes
! no copy, which would be gone by that time, and refuses an array that is not a TARGET.
  use, intrinsic :: iso_c_binding
  use starling_core
  implicit none
  private

  public :: starling_view
  interface starling_view
    module procedure borrowed
  end interface
  public :: starling_csr_view
  interface starling_csr_view
    module procedure csr_32, csr_64
  end interface
  public :: starling_assemble
  interface starling_assemble
    module procedure assemble_32, assemble_64
  end interface
  public :: starling_gemm
  interface starling_gemm
    module procedure gemm_arrays
  end interface
  public :: starling_copy
  interface starling_copy
    module procedure copy_arrays, copy_in, copy_out
  end interface
  public :: starling_add
  interface starling_add
    module procedure add_arrays
  end interface
  public :: starling_scale
  interface starling_scale
    module procedure scale_array
  end interface
  public :: starling_scale_rows
  interface starling_scale_rows
    module procedure scale_rows_arrays
  end interface
  public :: starling_norm
  interface starling_norm
    module procedure norm_array
  end interface
  public :: starling_lu
  interface starling_lu
    module procedure lu_array
  end interface
  public :: starling_lu_factors
  interface starling_lu_factors
    module procedure lu_factors_array
  end interface
  public :: starling_cholesky
  interface starling_cholesky
    module procedure cholesky_array
  end interface
  public :: starling_cholesky_factor
  interface starling_cholesky_factor
    module procedure cholesky_factor_array
  end interface
  public :: starling_solve
  interface starling_solve
    module procedure solve_array, solve_dense_arrays, solve_sparse_arrays
  end interface
  public :: starling_spmm
  interface starling_spmm
    module procedure spmm_arrays
  end interface
  public :: starling_cg
  interface starling_cg
    module procedure cg_sparse, cg_dense, cg_operator
  end interface
  public :: starling_bicgstab
  interface starling_bicgstab
    module procedure bicgstab_sparse, bicgstab_dense, bicgstab_operator
  end interface
  public :: starling_bicg
  interface starling_bicg
    module procedure bicg_sparse, bicg_dense
  end interface
  public :: starling_minres
  interface starling_minres
    module procedure minres_sparse, minres_dense, minres_operator
  end interface
  public :: starling_gmres
  interface starling_gmres
    module procedure gmres_sparse, gmres_dense, gmres_operator
  end interface
#include "starling_generics.inc"

contains

  ! For the length of one call. Any rank but 1 and 2 leaves a matrix of no type.
  type(starling_matrix) function view_of(a)
    SCALAR, intent(in), target :: a(..)
    select rank (a)
    rank (1); view_of = view_of_column(a)
    rank (2); view_of = view_of_columns(a)
    end select
  end function

  type(starling_matrix) function borrowed(a)
    SCALAR, pointer, intent(in) :: a(..)
    select rank (a)
    rank (1); borrowed = view_of_column(a)
    rank (2); borrowed = view_of_columns(a)
    end select
  end function

  type(starling_matrix) function view_of_column(a) result(view)
    SCALAR, pointer, intent(in) :: a(:)
    type holder
      SCALAR, pointer :: array(:)
    end type
    type(c_ptr) :: at(2)
    integer(c_int64_t) :: rows, i
    logical :: has_gaps
    at = c_null_ptr
    rows = size(a, 1, c_int64_t)
    i = lbound(a, 1, c_int64_t)
    if (rows > 0) at(1) = c_loc(a(i))
    if (rows > 1) at(2) = c_loc(a(i + 1))
    has_gaps = is_component(transfer(holder(a), [0_c_intptr_t]), storage_size(a))
    view = strided_view(merge(0, SCALAR_CODE, has_gaps), rows, 1_c_int64_t, at(1), at(2), c_null_ptr)
  end function

  type(starling_matrix) function view_of_columns(a) result(view)
    SCALAR, pointer, intent(in) :: a(:, :)
    type holder
      SCALAR, pointer :: array(:, :)
    end type
    type(c_ptr) :: at(3)
    integer(c_int64_t) :: extents(2), i, j
    logical :: has_gaps
    at = c_null_ptr
    extents = shape(a, c_int64_t)
    i = lbound(a, 1, c_int64_t)
    j = lbound(a, 2, c_int64_t)
    if (all(extents > [0, 0])) at(1) = c_loc(a(i, j))
    if (all(extents > [1, 0])) at(2) = c_loc(a(i + 1, j))
    if (all(extents > [0, 1])) at(3) = c_loc(a(i, j + 1))
    has_gaps = is_component(transfer(holder(a), [0_c_intptr_t]), storage_size(a))
    view = strided_view(merge(0, SCALAR_CODE, has_gaps), extents(1), extents(2), at(1), at(2), at(3))
  end function

  type(starling_csr) function csr_32(columns, row_start, column_index, values, base)
    integer, intent(in) :: columns
    integer(c_int32_t), pointer, intent(in) :: row_start(:)
    integer(c_int32_t), pointer, intent(in) :: column_index(:)
    SCALAR, pointer, intent(in) :: values(:)
    integer, intent(in), optional :: base
    csr_32 = csr_over(size(row_start) - 1, columns, column_index, view_of_column(values), base, &
                      starts=row_start)
  end function

  type(starling_csr) function csr_64(columns, row_start, column_index, values, base)
    integer, intent(in) :: columns
    integer(c_int64_t), pointer, intent(in) :: row_start(:)
    integer(c_int32_t), pointer, intent(in) :: column_index(:)
    SCALAR, pointer, intent(in) :: values(:)
    integer, intent(in), optional :: base
    csr_64 = csr_over(size(row_start) - 1, columns, column_index, view_of_column(values), base, &
                      long_starts=row_start)
  end function

  subroutine assemble_32(form, rows, columns, first, second, values, a, symmetry, base, status)
    integer, intent(in) :: form, rows, columns
    integer(c_int32_t), intent(in) :: first(:), second(:)
    SCALAR, intent(in) :: values(:)
    type(starling_csr), intent(out) :: a
    integer, intent(in), optional :: symmetry, base
    integer, intent(out), optional :: status
    call assemble_64(form, rows, columns, int(first, c_int64_t), int(second, c_int64_t), values, a, &
                     symmetry, base, status)
  end subroutine

  subroutine assemble_64(form, rows, columns, first, second, values, a, symmetry, base, status)
    integer, intent(in) :: form, rows, columns
    integer(c_int64_t), intent(in) :: first(:), second(:)
    SCALAR, intent(in) :: values(:)
    type(starling_csr), intent(out) :: a
    integer, intent(in), optional :: symmetry, base
    integer, intent(out), optional :: status
    call assemble_at(SCALAR_CODE, form, rows, columns, &
                     [size(first, 1, c_int64_t), size(second, 1, c_int64_t), size(values, 1, c_int64_t)], &
                     first, second, values, a, symmetry, base, status)
  end subroutine

  subroutine gemm_arrays(op_a, op_b, alpha, a, b, beta, c, options, status)
    character(*), intent(in) :: op_a, op_b
    class(*), intent(in) :: alpha, beta
    SCALAR, intent(in), target :: a(..), b(..)
    SCALAR, intent(inout), target :: c(..)
    type(starling_options), intent(in), optional, target :: options
    integer, intent(out), optional :: status
    call starling_gemm(op_a, op_b, alpha, view_of(a), view_of(b), beta, view_of(c), options, status)
  end subroutine

  subroutine copy_arrays(a, b, options, status)
    SCALAR, intent(in), target :: a(..)
    SCALAR, intent(inout), target :: b(..)
    type(starling_options), intent(in), optional, target :: options
    integer, intent(out), optional :: status
    call starling_copy(view_of(a), view_of(b), options, status)
  end subroutine

  subroutine copy_in(a, b, options, status)
    SCALAR, intent(in), target :: a(..)
    type(starling_matrix), intent(in), target :: b
    type(starling_options), intent(in), optional, target :: options
    integer, intent(out), optional :: status
    call starling_copy(view_of(a), b, options, status)
  end subroutine

  subroutine copy_out(a, b, options, status)
    type(starling_matrix), intent(in), target :: a
    SCALAR, intent(inout), target :: b(..)
    type(starling_options), intent(in), optional, target :: options
    integer, intent(out), optional :: status
    call starling_copy(a, view_of(b), options, status)
  end subroutine

  subroutine add_arrays(alpha, a, beta, b, options, status)
    class(*), intent(in) :: alpha, beta
    SCALAR, intent(in), target :: a(..)
    SCALAR, intent(inout), target :: b(..)
    type(starling_options), intent(in), optional, target :: options
    integer, intent(out), optional :: status
    call starling_add(alpha, view_of(a), beta, view_of(b), options, status)
  end subroutine

  subroutine scale_array(alpha, a, options, status)
    class(*), intent(in) :: alpha
    SCALAR, intent(inout), target :: a(..)
    type(starling_options), intent(in), optional, target :: options
    integer, intent(out), optional :: status
    call starling_scale(alpha, view_of(a), options, status)
  end subroutine

  subroutine scale_rows_arrays(h, a, options, status)
    SCALAR, intent(in), target :: h(..)
    SCALAR, intent(inout), target :: a(..)
    type(starling_options), intent(in), optional, target :: options
    integer, intent(out), optional :: status
    call starling_scale_rows(view_of(h), view_of(a), options, status)
  end subroutine

  subroutine norm_array(which, a, norm, options, status)
    character(*), intent(in) :: which
    SCALAR, intent(in), target :: a(..)
    real(c_double), intent(out) :: norm
    type(starling_options), intent(in), optional, target :: options
    integer, intent(out), optional :: status
    call starling_norm(which, view_of(a), norm, options, status)
  end subroutine

  subroutine lu_array(a, factors, options, status)
    SCALAR, pointer, intent(in) :: a(..)
    type(starling_factors), intent(out) :: factors
    type(starling_options), intent(in), optional, target :: options
    integer, intent(out), optional :: status
    call starling_lu(borrowed(a), factors, options, status)
  end subroutine

  subroutine lu_factors_array(a, pivots, factors, status)
    SCALAR, pointer, intent(in) :: a(..)
    integer(c_int32_t), intent(in), target :: pivots(..)
    type(starling_factors), intent(out) :: factors
    integer, intent(out), optional :: status
    call starling_lu_factors(borrowed(a), pivots, factors, status)
  end subroutine

  subroutine cholesky_array(triangle, a, factors, options, status)
    character(*), intent(in) :: triangle
    SCALAR, pointer, intent(in) :: a(..)
    type(starling_factors), intent(out) :: factors
    type(starling_options), intent(in), optional, target :: options
    integer, intent(out), optional :: status
    call starling_cholesky(triangle, borrowed(a), factors, options, status)
  end subroutine

  subroutine cholesky_factor_array(triangle, a, factors, status)
    character(*), intent(in) :: triangle
    SCALAR, pointer, intent(in) :: a(..)
    type(starling_factors), intent(out) :: factors
    integer, intent(out), optional :: status
    call starling_cholesky_factor(triangle, borrowed(a), factors, status)
  end subroutine

  subroutine solve_array(factors, op, b, options, status)
    type(starling_factors), intent(in) :: factors
    character(*), intent(in) :: op
    SCALAR, intent(inout), target :: b(..)
    type(starling_options), intent(in), optional, target :: options
    integer, intent(out), optional :: status
    call starling_solve(factors, op, view_of(b), options, status)
  end subroutine

  subroutine solve_dense_arrays(a, b, x, result, options, status)
    SCALAR, intent(in), target :: a(..), b(..)
    SCALAR, intent(inout), target :: x(..)
    type(starling_solve_result), intent(out), optional :: result
    type(starling_options), intent(in), optional, target :: options
    integer, intent(out), optional :: status
    call starling_solve(view_of(a), view_of(b), view_of(x), result, options, status)
  end subroutine

  subroutine solve_sparse_arrays(a, b, x, result, options, status)
    type(starling_csr), intent(in), target :: a
    SCALAR, intent(in), target :: b(..)
    SCALAR, intent(inout), target :: x(..)
    type(starling_solve_result), intent(out), optional :: result
    type(starling_options), intent(in), optional, target :: options
    integer, intent(out), optional :: status
    call starling_solve(a, view_of(b), view_of(x), result, options, status)
  end subroutine

  subroutine spmm_arrays(alpha, a, x, beta, y, options, status)
    class(*), intent(in) :: alpha, beta
    type(starling_csr), intent(in), target :: a
    SCALAR, intent(in), target :: x(..)
    SCALAR, intent(inout), target :: y(..)
    type(starling_options), intent(in), optional, target :: options
    integer, intent(out), optional :: status
    call starling_spmm(alpha, a, view_of(x), beta, view_of(y), options, status)
  end subroutine

#include "starling_methods.inc"
#include "starling_routines.inc"
#undef SCALAR
#undef SCALAR_CODE
