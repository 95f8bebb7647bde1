! Starling for Fortran 2018, over the C API of starling.h. Programs use the module `starling`, at the
! end of this file.
!
! The matrices of a call are arrays of rank 1 or 2, or else each a type(starling_matrix). Each
! routine has an optional `status`, which works like STAT=: without it, anything but success stops
! the program with a message.
module starling_core
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: error_unit
  implicit none
  private

  public :: starling_last_error, starling_start, starling_stop, starling_wait, starling_workers
  public :: starling_release_gpu_memory
  public :: starling_last_report, starling_view, starling_create, starling_destroy
  public :: starling_gemm, starling_copy, starling_add, starling_scale, starling_scale_rows
  public :: starling_norm, starling_lu, starling_lu_factors, starling_free_factors, starling_info
  public :: starling_pivots, starling_solve, starling_reciprocal_condition
  public :: starling_cholesky, starling_cholesky_factor
  public :: starling_csr_view, starling_prepare, starling_unprepare, starling_spmm
  public :: starling_update_prepared
  public :: starling_cg, starling_bicgstab, starling_bicg, starling_minres, starling_gmres
  public :: starling_log_determinant, starling_allocate_pinned, starling_free_pinned
  public :: starling_free_assembled
  ! For starling_arrays.inc.
  public :: strided_view, is_component, csr_over, assemble_at
  public :: c_matrix, c_of, c_csr, c_csr_of, c_factors_of, conclude, settings, letter, number

  integer, parameter, public :: starling_success = 0, starling_singular = 1, &
    starling_not_converged = 2, starling_stagnated = 3, starling_not_positive_definite = 4, &
    starling_not_finite = 5, starling_breakdown = 6, starling_cancelled = 7, &
    starling_inaccurate = 8, starling_zero_pivot = 9, starling_not_symmetric = 10, &
    starling_bad_argument = -1, starling_out_of_memory = -2, starling_failure = -3
  integer, parameter, public :: starling_float = 1, starling_double = 2, &
    starling_complex_float = 3, starling_complex_double = 4
  integer, parameter, public :: starling_automatic = 0, starling_on_cpu = 1, starling_on_gpu = 2
  integer, parameter, public :: starling_mode_hybrid = 1, starling_mode_native = 2, &
    starling_mode_cpu = 3
  integer, parameter, public :: starling_native_arithmetic = 1, starling_emulated_arithmetic = 2
  integer, parameter, public :: starling_jacobi = 0, starling_no_preconditioner = 1, &
    starling_chebyshev = 2, starling_amg = 3
  integer, parameter, public :: starling_method_lu = 1, starling_method_lu_without_pivoting = 2, &
    starling_method_cholesky = 3, starling_method_mixed = 4, starling_method_cg = 5, &
    starling_method_bicgstab = 6, starling_method_bicg = 7, starling_method_minres = 8, &
    starling_method_sparse_direct = 9, starling_method_gmres = 10
  integer, parameter, public :: starling_triplets = 0, starling_rows = 1, starling_columns = 2
  integer, parameter, public :: starling_general = 0, starling_symmetric = 1, &
    starling_skew_symmetric = 2, starling_hermitian = 3

  integer, parameter :: long = c_int64_t, scalar = c_double_complex

  type, bind(c), public :: starling_options
    integer(c_size_t) :: size = 0  ! The module sets it.
    integer(long) :: tile = 0, placement = 0
    type(c_ptr) :: stream = c_null_ptr
    integer(long) :: gpus = 0, has_cpu_share = 0
    real(c_double) :: cpu_share = 0
    integer(long) :: reproducible = 0, mode = 0, no_pivoting = 0, keep_on_gpu = 0
    real(c_double) :: tolerance = 0, absolute_tolerance = 0
    integer(long) :: max_iterations = 0, preconditioner = 0, first_guess = 0
    type(c_funptr) :: precondition = c_null_funptr, precondition_on_gpu = c_null_funptr
    type(c_funptr) :: progress = c_null_funptr
    type(c_ptr) :: context = c_null_ptr, history = c_null_ptr
    integer(long) :: history_capacity = 0, method = 0
    type(c_ptr) :: near_null_space = c_null_ptr
    integer(long) :: near_null_space_columns = 0
    integer(long) :: arithmetic = 0, restart = 0
    real(c_double) :: rank_tolerance = 0
  end type

  type, bind(c), public :: starling_report
    integer(c_size_t) :: size = 0
    real(c_double) :: seconds = 0, cpu_flops = 0, gpu_flops = 0
    integer(long) :: bytes_to_gpu = 0, bytes_from_gpu = 0
    real(c_double) :: emulated_flops = 0
  end type

  type, bind(c), public :: starling_result
    integer(long) :: iterations = 0
    real(c_double) :: relative_residual = 0
  end type

  type, bind(c), public :: starling_mixed_result
    integer(long) :: fallback = 0, iterations = 0, gmres_iterations = 0
    real(c_double) :: backward_error = 0
  end type

  type, bind(c), public :: starling_fit_result
    integer(long) :: rank = 0
    real(c_double) :: relative_residual = 0, reciprocal_condition = 0
  end type

  type, bind(c), public :: starling_operator
    type(c_funptr) :: on_host = c_null_funptr, on_gpu = c_null_funptr
    type(c_ptr) :: context = c_null_ptr
  end type

  type, public :: starling_solve_result
    integer :: method = 0, fallback = 0
    integer(long) :: iterations = 0
    real(c_double) :: relative_residual = 0, absolute_residual = 0, scaled_residual = 0
    real(c_double) :: backward_error = 0, reciprocal_condition = 0
    character(:), allocatable :: reason, warnings
  end type

  ! C's structs.
  type, bind(c) :: c_solve_result
    integer(long) :: method = 0, fallback = 0, iterations = 0
    real(c_double) :: numbers(5) = 0
    character(kind=c_char) :: reason(256) = c_null_char, warnings(512) = c_null_char
  end type

  type, bind(c) :: c_matrix
    integer(long) :: type = 0
    type(c_ptr) :: data = c_null_ptr
    integer(long) :: rows = 0, columns = 0, ld = 0
    type(c_ptr) :: owned = c_null_ptr
  end type

  type, bind(c) :: c_csr
    integer(long) :: type = 0, rows = 0, columns = 0
    type(c_ptr) :: row_start = c_null_ptr, row_start_64 = c_null_ptr
    type(c_ptr) :: column_index = c_null_ptr, values = c_null_ptr
    integer(long) :: base = 1, entries = 0
    type(c_ptr) :: prepared = c_null_ptr
  end type

  type, bind(c) :: c_entries
    integer(long) :: type, form, rows, columns, count, index_bits
    type(c_ptr) :: first, second, values
    integer(long) :: base = 1, symmetry = 0
  end type

  type, public :: starling_matrix
    type(c_matrix), private :: c
  end type

  type, public :: starling_csr
    type(c_csr), private :: c
  end type

  type, public :: starling_factors
    type(c_ptr), private :: c = c_null_ptr
  end type

  interface starling_view
    module procedure view_of_pointer
  end interface
  interface starling_csr_view
    module procedure csr_of_pointers
  end interface
  interface starling_gemm
    module procedure gemm_matrices
  end interface
  interface starling_copy
    module procedure copy_matrices
  end interface
  interface starling_add
    module procedure add_matrices
  end interface
  interface starling_scale
    module procedure scale_matrices
  end interface
  interface starling_scale_rows
    module procedure scale_rows_matrices
  end interface
  interface starling_norm
    module procedure norm_matrices
  end interface
  interface starling_lu
    module procedure lu_matrices
  end interface
  interface starling_lu_factors
    module procedure lu_factors_matrices
  end interface
  interface starling_cholesky
    module procedure cholesky_matrices
  end interface
  interface starling_cholesky_factor
    module procedure cholesky_factor_matrices
  end interface
  interface starling_solve
    module procedure solve_matrices, solve_dense, solve_sparse
  end interface
  interface starling_spmm
    module procedure spmm_matrices
  end interface
  interface starling_cg
    module procedure cg_sparse, cg_dense, cg_operator
  end interface
  interface starling_bicgstab
    module procedure bicgstab_sparse, bicgstab_dense, bicgstab_operator
  end interface
  interface starling_bicg
    module procedure bicg_sparse, bicg_dense
  end interface
  interface starling_minres
    module procedure minres_sparse, minres_dense, minres_operator
  end interface
  interface starling_gmres
    module procedure gmres_sparse, gmres_dense, gmres_operator
  end interface
#include "starling_generics.inc"

  abstract interface
    integer(c_int) function c_command() bind(c)
      import
    end function
    integer(c_int) function c_pair(a, b, options) bind(c)
      import
      type(c_matrix), value :: a, b
      type(starling_options), intent(in), target :: options
    end function
    integer(c_int) function c_sparse_solver(a, b, x, result, options) bind(c)
      import
      type(c_csr), value :: a
      type(c_matrix), value :: b, x
      type(starling_result), intent(out), optional :: result
      type(starling_options), intent(in), target :: options
    end function
    integer(c_int) function c_dense_solver(a, b, x, result, options) bind(c)
      import
      type(c_matrix), value :: a, b, x
      type(starling_result), intent(out), optional :: result
      type(starling_options), intent(in), target :: options
    end function
    integer(c_int) function c_operator_solver(a, b, x, result, options) bind(c)
      import
      type(starling_operator), value :: a
      type(c_matrix), value :: b, x
      type(starling_result), intent(out), optional :: result
      type(starling_options), intent(in), target :: options
    end function
  end interface

  procedure(c_command), bind(c, name="starling_stop") :: c_stop
  procedure(c_command), bind(c, name="starling_wait") :: c_wait
  procedure(c_command), bind(c, name="starling_release_gpu_memory") :: c_release_gpu_memory
  procedure(c_pair), bind(c, name="starling_copy") :: c_copy
  procedure(c_pair), bind(c, name="starling_scale_rows") :: c_scale_rows

  interface
    type(c_ptr) function c_last_error() bind(c, name="starling_last_error")
      import
    end function
    integer(c_size_t) function strlen(text) bind(c)
      import
      type(c_ptr), value :: text
    end function
    integer(c_int) function c_start(cpu_workers, gpus, scheduler) bind(c, name="starling_start")
      import
      integer(long), value :: cpu_workers, gpus
      character(kind=c_char), intent(in), optional :: scheduler(*)
    end function
    integer(c_int) function c_workers(cpu_workers, gpus) bind(c, name="starling_workers")
      import
      integer(long), intent(inout) :: cpu_workers, gpus
    end function
    type(c_ptr) function starling_allocate_pinned(bytes) bind(c)
      import
      integer(c_size_t), value :: bytes
    end function
    subroutine starling_free_pinned(memory, bytes) bind(c)
      import
      type(c_ptr), value :: memory
      integer(c_size_t), value :: bytes
    end subroutine
    integer(c_int) function c_log_determinant(factors, sign, log) &
      bind(c, name="starling_log_determinant")
      import
      type(c_ptr), value :: factors
      complex(scalar), intent(out) :: sign
      real(c_double), intent(out) :: log
    end function
    integer(c_int) function c_assemble(entries, a) bind(c, name="starling_assemble")
      import
      type(c_entries), intent(in), target :: entries
      type(c_csr), intent(inout) :: a
    end function
    integer(c_int) function c_last_report(report) bind(c, name="starling_last_report")
      import
      type(starling_report), intent(inout) :: report
    end function
    integer(c_int) function c_create(type, rows, columns, a) bind(c, name="starling_create")
      import
      integer(long), value :: type, rows, columns
      type(c_matrix), intent(inout) :: a
    end function
    subroutine c_destroy(a) bind(c, name="starling_destroy")
      import
      type(c_matrix), intent(inout) :: a
    end subroutine
    integer(c_int) function c_gemm(op_a, op_b, alpha, a, b, beta, c, options) &
      bind(c, name="starling_gemm")
      import
      integer(c_signed_char), value :: op_a, op_b
      complex(scalar), value :: alpha, beta
      type(c_matrix), value :: a, b, c
      type(starling_options), intent(in), target :: options
    end function
    integer(c_int) function c_add(alpha, a, beta, b, options) bind(c, name="starling_add")
      import
      complex(scalar), value :: alpha, beta
      type(c_matrix), value :: a, b
      type(starling_options), intent(in), target :: options
    end function
    integer(c_int) function c_scale(alpha, a, options) bind(c, name="starling_scale")
      import
      complex(scalar), value :: alpha
      type(c_matrix), value :: a
      type(starling_options), intent(in), target :: options
    end function
    integer(c_int) function c_norm(which, a, norm, options) bind(c, name="starling_norm")
      import
      integer(c_signed_char), value :: which
      type(c_matrix), value :: a
      real(c_double), intent(out) :: norm
      type(starling_options), intent(in), target :: options
    end function
    integer(c_int) function c_lu(a, factors, options) bind(c, name="starling_lu")
      import
      type(c_matrix), value :: a
      type(c_ptr), intent(out) :: factors
      type(starling_options), intent(in), target :: options
    end function
    integer(c_int) function c_lu_factors(a, pivots, count, factors) &
      bind(c, name="starling_lu_factors")
      import
      type(c_matrix), value :: a
      integer(c_int32_t), intent(in) :: pivots(*)
      integer(long), value :: count
      type(c_ptr), intent(out) :: factors
    end function
    integer(c_int) function c_cholesky(triangle, a, factors, options) &
      bind(c, name="starling_cholesky")
      import
      integer(c_signed_char), value :: triangle
      type(c_matrix), value :: a
      type(c_ptr), intent(out) :: factors
      type(starling_options), intent(in), target :: options
    end function
    integer(c_int) function c_cholesky_factor(triangle, a, factors) &
      bind(c, name="starling_cholesky_factor")
      import
      integer(c_signed_char), value :: triangle
      type(c_matrix), value :: a
      type(c_ptr), intent(out) :: factors
    end function
    subroutine c_free_factors(factors) bind(c, name="starling_free_factors")
      import
      type(c_ptr), value :: factors
    end subroutine
    integer(long) function c_info(factors) bind(c, name="starling_info")
      import
      type(c_ptr), value :: factors
    end function
    integer(c_int) function c_pivots(factors, pivots, capacity) bind(c, name="starling_pivots")
      import
      type(c_ptr), value :: factors
      integer(c_int32_t), intent(inout) :: pivots(*)
      integer(long), value :: capacity
    end function
    integer(c_int) function c_solve(factors, op, b, options) bind(c, name="starling_solve")
      import
      type(c_ptr), value :: factors
      integer(c_signed_char), value :: op
      type(c_matrix), value :: b
      type(starling_options), intent(in), target :: options
    end function
    integer(c_int) function c_solve_dense(a, b, x, result, options) &
      bind(c, name="starling_solve_dense")
      import
      type(c_matrix), value :: a, b, x
      type(c_solve_result), intent(inout) :: result
      type(starling_options), intent(in), target :: options
    end function
    integer(c_int) function c_solve_sparse(a, b, x, result, options) &
      bind(c, name="starling_solve_sparse")
      import
      type(c_csr), value :: a
      type(c_matrix), value :: b, x
      type(c_solve_result), intent(inout) :: result
      type(starling_options), intent(in), target :: options
    end function
    integer(c_int) function c_condition(factors, which, norm_of_a, estimate, options) &
      bind(c, name="starling_reciprocal_condition")
      import
      type(c_ptr), value :: factors
      integer(c_signed_char), value :: which
      real(c_double), value :: norm_of_a
      real(c_double), intent(out) :: estimate
      type(starling_options), intent(in), target :: options
    end function
    integer(c_int) function c_prepare(a, options) bind(c, name="starling_prepare")
      import
      type(c_csr), intent(inout) :: a
      type(starling_options), intent(in), target :: options
    end function
    subroutine c_unprepare(a) bind(c, name="starling_unprepare")
      import
      type(c_csr), intent(inout) :: a
    end subroutine
    integer(c_int) function c_spmm(alpha, a, x, beta, y, options) bind(c, name="starling_spmm")
      import
      complex(scalar), value :: alpha, beta
      type(c_csr), value :: a
      type(c_matrix), value :: x, y
      type(starling_options), intent(in), target :: options
    end function
  end interface

contains

  ! From Fortran's arguments to C's, and back.

  function starling_last_error() result(message)
    character(:), allocatable :: message
    character(kind=c_char), pointer :: letters(:)
    call c_f_pointer(c_last_error(), letters, [strlen(c_last_error())])
    allocate (character(size(letters)) :: message)
    if (size(letters) > 0) message = transfer(letters, message)
  end function

  subroutine conclude(outcome, status)
    integer(c_int), intent(in) :: outcome
    integer, intent(out), optional :: status
    if (present(status)) then
      status = outcome
    else if (outcome /= starling_success) then
      write (error_unit, "(2a)") "starling: ", starling_last_error()
      error stop 1
    end if
  end subroutine

  ! Options are TARGETs throughout. Otherwise gfortran assumes that a call writes nothing that they
  ! point to, such as the history.
  type(starling_options) function settings(options)
    type(starling_options), intent(in), optional, target :: options
    if (present(options)) settings = options
    settings%size = c_sizeof(settings)
  end function

  type(c_matrix) function c_of(a)
    type(starling_matrix), intent(in) :: a
    c_of = a%c
  end function

  type(c_csr) function c_csr_of(a)
    type(starling_csr), intent(in) :: a
    c_csr_of = a%c
  end function

  type(c_ptr) function c_factors_of(factors)
    type(starling_factors), intent(in) :: factors
    c_factors_of = factors%c
  end function

  ! As in the BLAS, only the first letter of "Transpose" counts.
  ! A number, since gfortran 12 garbles a character that is passed by value.
  integer(c_signed_char) function letter(word)
    character(*), intent(in) :: word
    letter = transfer(word//" ", letter)
  end function

  complex(scalar) function number(x)
    class(*), intent(in) :: x
    select type (x)
    type is (integer(c_int32_t)); number = cmplx(x, kind=scalar)
    type is (integer(c_int64_t)); number = cmplx(x, kind=scalar)
    type is (real(c_float)); number = cmplx(x, kind=scalar)
    type is (real(c_double)); number = cmplx(x, kind=scalar)
    type is (complex(c_float)); number = cmplx(x, kind=scalar)
    type is (complex(c_double)); number = x
    class default; error stop "starling: alpha and beta must be numbers of 32 or 64 bits"
    end select
  end function

  ! From the addresses of entries (1, 1), (2, 1) and (1, 2), or null where there is none. Gaps within
  ! a column leave the type 0, which C refuses.
  type(starling_matrix) function strided_view(type, rows, columns, first, below, beside) result(a)
    integer, intent(in) :: type
    integer(long), intent(in) :: rows, columns
    type(c_ptr), value :: first, below, beside
    a%c = c_matrix(type, first, rows, columns, max(rows, 1_long))
    if (type == 0) return
    if (c_associated(beside)) a%c%ld = distance(beside)
    if (c_associated(below)) a%c%type = merge(type, 0, distance(below) == 1)
  contains
    integer(long) function distance(to)
      type(c_ptr), intent(in) :: to
      integer(long), parameter :: bytes(4) = [4, 8, 8, 16]
      distance = transfer(to, 0_c_intptr_t) - transfer(first, 0_c_intptr_t)
      distance = merge(distance/bytes(type), -1_long, mod(distance, bytes(type)) == 0)
    end function
  end function

  ! Whether a pointer is to a section such as points%y, given the words of a type that holds only
  ! the pointer. gfortran 12 gives such a section the address of the first component, and calls it
  ! contiguous. Its descriptor's fifth word, the size of the enclosing type, is right.
  logical function is_component(words, element_bits)
    integer(c_intptr_t), intent(in) :: words(:)
    integer, intent(in) :: element_bits
#ifdef __GFORTRAN__
    is_component = words(5) /= element_bits/8
#else
    is_component = .false.
#endif
  end function

  logical function has_gaps_32(a)
    integer(c_int32_t), pointer, intent(in) :: a(:)
    type holder
      integer(c_int32_t), pointer :: array(:)
    end type
    has_gaps_32 = is_component(transfer(holder(a), [0_c_intptr_t]), storage_size(a))
    if (size(a, kind=long) > 1 .and. .not. is_contiguous(a)) has_gaps_32 = .true.
  end function

  logical function has_gaps_64(a)
    integer(c_int64_t), pointer, intent(in) :: a(:)
    type holder
      integer(c_int64_t), pointer :: array(:)
    end type
    has_gaps_64 = is_component(transfer(holder(a), [0_c_intptr_t]), storage_size(a))
    if (size(a, kind=long) > 1 .and. .not. is_contiguous(a)) has_gaps_64 = .true.
  end function

  ! gfortran 12 may hand an assumed-shape argument a section such as points%y as if it had no gaps.
  ! Through a pointer, the entries are found.
  subroutine copy_integers(from, to)
    integer(c_int32_t), pointer, intent(in) :: from(:), to(:)
    integer :: i
    do i = 0, size(from) - 1
      to(lbound(to, 1) + i) = from(lbound(from, 1) + i)
    end do
  end subroutine

  ! The runtime.

  subroutine starling_start(cpu_workers, gpus, scheduler, status)
    integer, intent(in), optional :: cpu_workers, gpus
    character(*), intent(in), optional :: scheduler
    integer, intent(out), optional :: status
    integer(long) :: counts(2)
    counts = -1
    if (present(cpu_workers)) counts(1) = cpu_workers
    if (present(gpus)) counts(2) = gpus
    if (present(scheduler)) then
      call conclude(c_start(counts(1), counts(2), trim(scheduler)//c_null_char), status)
    else
      call conclude(c_start(counts(1), counts(2)), status)
    end if
  end subroutine

  subroutine starling_stop(status)
    integer, intent(out), optional :: status
    call conclude(c_stop(), status)
  end subroutine

  subroutine starling_wait(status)
    integer, intent(out), optional :: status
    call conclude(c_wait(), status)
  end subroutine

  subroutine starling_release_gpu_memory(status)
    integer, intent(out), optional :: status
    call conclude(c_release_gpu_memory(), status)
  end subroutine

  subroutine starling_workers(cpu_workers, gpus, status)
    integer, intent(out) :: cpu_workers, gpus
    integer, intent(out), optional :: status
    integer(long) :: counts(2)
    counts = 0
    call conclude(c_workers(counts(1), counts(2)), status)
    cpu_workers = int(counts(1))
    gpus = int(counts(2))
  end subroutine

  subroutine starling_last_report(report, status)
    type(starling_report), intent(out) :: report
    integer, intent(out), optional :: status
    report%size = c_sizeof(report)
    call conclude(c_last_report(report), status)
  end subroutine

  ! Dense matrices.

  ! For memory that is no Fortran array, such as a GPU's.
  type(starling_matrix) function view_of_pointer(type, data, rows, columns, ld)
    integer, intent(in) :: type, rows, columns, ld
    type(c_ptr), value :: data
    view_of_pointer%c = c_matrix(type, data, rows, columns, ld)
  end function

  subroutine starling_create(type, rows, columns, a, status)
    integer, intent(in) :: type, rows, columns
    type(starling_matrix), intent(out) :: a
    integer, intent(out), optional :: status
    call conclude(c_create(int(type, long), int(rows, long), int(columns, long), a%c), status)
  end subroutine

  impure elemental subroutine starling_destroy(a)
    type(starling_matrix), intent(inout) :: a
    call c_destroy(a%c)
  end subroutine

  ! Matrices are TARGETs, like options, since a call writes what they point to.
  subroutine gemm_matrices(op_a, op_b, alpha, a, b, beta, c, options, status)
    character(*), intent(in) :: op_a, op_b
    class(*), intent(in) :: alpha, beta
    type(starling_matrix), intent(in), target :: a, b, c
    type(starling_options), intent(in), optional, target :: options
    integer, intent(out), optional :: status
    call conclude(c_gemm(letter(op_a), letter(op_b), number(alpha), a%c, b%c, &
                         number(beta), c%c, settings(options)), status)
  end subroutine

  subroutine copy_matrices(a, b, options, status)
    type(starling_matrix), intent(in), target :: a, b
    type(starling_options), intent(in), optional, target :: options
    integer, intent(out), optional :: status
    call conclude(c_copy(a%c, b%c, settings(options)), status)
  end subroutine

  subroutine add_matrices(alpha, a, beta, b, options, status)
    class(*), intent(in) :: alpha, beta
    type(starling_matrix), intent(in), target :: a, b
    type(starling_options), intent(in), optional, target :: options
    integer, intent(out), optional :: status
    call conclude(c_add(number(alpha), a%c, number(beta), b%c, settings(options)), &
                  status)
  end subroutine

  subroutine scale_matrices(alpha, a, options, status)
    class(*), intent(in) :: alpha
    type(starling_matrix), intent(in), target :: a
    type(starling_options), intent(in), optional, target :: options
    integer, intent(out), optional :: status
    call conclude(c_scale(number(alpha), a%c, settings(options)), status)
  end subroutine

  subroutine scale_rows_matrices(h, a, options, status)
    type(starling_matrix), intent(in), target :: h, a
    type(starling_options), intent(in), optional, target :: options
    integer, intent(out), optional :: status
    call conclude(c_scale_rows(h%c, a%c, settings(options)), status)
  end subroutine

  subroutine norm_matrices(which, a, norm, options, status)
    character(*), intent(in) :: which
    type(starling_matrix), intent(in), target :: a
    real(c_double), intent(out) :: norm
    type(starling_options), intent(in), optional, target :: options
    integer, intent(out), optional :: status
    call conclude(c_norm(letter(which), a%c, norm, settings(options)), status)
  end subroutine

  ! LU and Cholesky.

  subroutine lu_matrices(a, factors, options, status)
    type(starling_matrix), intent(in), target :: a
    type(starling_factors), intent(out) :: factors
    type(starling_options), intent(in), optional, target :: options
    integer, intent(out), optional :: status
    call conclude(c_lu(a%c, factors%c, settings(options)), status)
  end subroutine

  subroutine lu_factors_matrices(a, pivots, factors, status)
    type(starling_matrix), intent(in), target :: a
    integer(c_int32_t), intent(in), target :: pivots(..)
    type(starling_factors), intent(out) :: factors
    integer, intent(out), optional :: status
    integer(c_int32_t), allocatable, target :: packed(:)
    allocate (packed(merge(size(pivots), 0, rank(pivots) == 1)))
    select rank (pivots)
    rank (1); call copy_integers(pivots, packed)
    end select
    call conclude(c_lu_factors(a%c, packed, size(packed, kind=long), factors%c), status)
  end subroutine

  subroutine cholesky_matrices(triangle, a, factors, options, status)
    character(*), intent(in) :: triangle
    type(starling_matrix), intent(in), target :: a
    type(starling_factors), intent(out) :: factors
    type(starling_options), intent(in), optional, target :: options
    integer, intent(out), optional :: status
    call conclude(c_cholesky(letter(triangle), a%c, factors%c, settings(options)), status)
  end subroutine

  subroutine cholesky_factor_matrices(triangle, a, factors, status)
    character(*), intent(in) :: triangle
    type(starling_matrix), intent(in), target :: a
    type(starling_factors), intent(out) :: factors
    integer, intent(out), optional :: status
    call conclude(c_cholesky_factor(letter(triangle), a%c, factors%c), status)
  end subroutine

  subroutine starling_free_factors(factors)
    type(starling_factors), intent(inout) :: factors
    call c_free_factors(factors%c)
    factors%c = c_null_ptr
  end subroutine

  integer function starling_info(factors)
    type(starling_factors), intent(in) :: factors
    starling_info = int(c_info(factors%c))
  end function

  subroutine starling_pivots(factors, pivots, status)
    type(starling_factors), intent(in) :: factors
    integer(c_int32_t), intent(inout), target :: pivots(..)
    integer, intent(out), optional :: status
    integer(c_int32_t), allocatable, target :: packed(:)
    allocate (packed(merge(size(pivots), 0, rank(pivots) == 1)))
    select rank (pivots)
    rank (1); call copy_integers(pivots, packed)
    end select
    call conclude(c_pivots(factors%c, packed, size(packed, kind=long)), status)
    select rank (pivots)
    rank (1); call copy_integers(packed, pivots)
    end select
  end subroutine

  subroutine solve_matrices(factors, op, b, options, status)
    type(starling_factors), intent(in) :: factors
    character(*), intent(in) :: op
    type(starling_matrix), intent(in), target :: b
    type(starling_options), intent(in), optional, target :: options
    integer, intent(out), optional :: status
    call conclude(c_solve(factors%c, letter(op), b%c, settings(options)), status)
  end subroutine

  subroutine starling_reciprocal_condition(factors, which, norm_of_a, estimate, options, status)
    type(starling_factors), intent(in) :: factors
    character(*), intent(in) :: which
    real(c_double), intent(in) :: norm_of_a
    real(c_double), intent(out) :: estimate
    type(starling_options), intent(in), optional, target :: options
    integer, intent(out), optional :: status
    call conclude(c_condition(factors%c, letter(which), norm_of_a, estimate, settings(options)), &
                  status)
  end subroutine

  subroutine starling_log_determinant(factors, sign, log, status)
    type(starling_factors), intent(in) :: factors
    complex(scalar), intent(out) :: sign
    real(c_double), intent(out) :: log
    integer, intent(out), optional :: status
    call conclude(c_log_determinant(factors%c, sign, log), status)
  end subroutine

  ! Sparse matrices.

  ! The indices have 64 bits, and `sizes` are the lengths of the three arrays.
  subroutine assemble_at(type, form, rows, columns, sizes, first, second, values, a, symmetry, base, &
                         status)
    integer, intent(in) :: type, form, rows, columns
    integer(long), intent(in) :: sizes(3)
    type(*), intent(in), target :: first(*), second(*), values(*)
    type(starling_csr), intent(out) :: a
    integer, intent(in), optional :: symmetry, base
    integer, intent(out), optional :: status
    type(c_entries) :: entries
    integer(long) :: starts
    entries = c_entries(type, form, rows, columns, sizes(3), 64, c_loc(first), c_loc(second), &
                        c_loc(values))
    if (present(symmetry)) entries%symmetry = symmetry
    if (present(base)) entries%base = base
    starts = merge(rows, columns, form == starling_rows) + 1_long
    ! C refuses a negative count.
    if (any(sizes(1:2) /= [merge(sizes(3), starts, form == starling_triplets), sizes(3)])) &
      entries%count = -1
    call conclude(c_assemble(entries, a%c), status)
  end subroutine

  subroutine starling_free_assembled(a)
    type(starling_csr), intent(inout) :: a
    procedure(c_unprepare), bind(c, name="starling_free_assembled") :: c_free
    call c_free(a%c)
  end subroutine

  type(starling_csr) function csr_over(rows, columns, column_index, values, base, starts, &
                                       long_starts) result(a)
    integer, intent(in) :: rows, columns
    integer(c_int32_t), pointer, intent(in) :: column_index(:)
    type(starling_matrix), intent(in), target :: values
    integer, intent(in), optional :: base
    integer(c_int32_t), pointer, intent(in), optional :: starts(:)
    integer(c_int64_t), pointer, intent(in), optional :: long_starts(:)
    a%c = c_csr(values%c%type, rows, columns, values=values%c%data, &
                entries=min(values%c%rows, size(column_index, kind=long)))
    if (present(base)) a%c%base = base
    if (a%c%entries > 0) a%c%column_index = c_loc(column_index(lbound(column_index, 1)))
    if (has_gaps_32(column_index)) a%c%type = 0
    if (rows < 0) return
    if (present(starts)) then
      a%c%row_start = c_loc(starts(lbound(starts, 1)))
      if (has_gaps_32(starts)) a%c%type = 0
    else
      a%c%row_start_64 = c_loc(long_starts(lbound(long_starts, 1)))
      if (has_gaps_64(long_starts)) a%c%type = 0
    end if
  end function

  type(starling_csr) function csr_of_pointers(type, rows, columns, row_start, start_bits, &
                                              column_index, values, base) result(a)
    integer, intent(in) :: type, rows, columns, start_bits, base
    type(c_ptr), value :: row_start, column_index, values
    a%c = c_csr(type, rows, columns, column_index=column_index, values=values, base=base)
    if (start_bits == 32) a%c%row_start = row_start
    if (start_bits == 64) a%c%row_start_64 = row_start
  end function

  subroutine starling_prepare(a, options, status)
    type(starling_csr), intent(inout) :: a
    type(starling_options), intent(in), optional, target :: options
    integer, intent(out), optional :: status
    call conclude(c_prepare(a%c, settings(options)), status)
  end subroutine

  subroutine starling_update_prepared(a, options, status)
    type(starling_csr), intent(inout) :: a
    type(starling_options), intent(in), optional, target :: options
    integer, intent(out), optional :: status
    procedure(c_prepare), bind(c, name="starling_update_prepared") :: c_update
    call conclude(c_update(a%c, settings(options)), status)
  end subroutine

  subroutine starling_unprepare(a)
    type(starling_csr), intent(inout) :: a
    call c_unprepare(a%c)
  end subroutine

  subroutine spmm_matrices(alpha, a, x, beta, y, options, status)
    class(*), intent(in) :: alpha, beta
    type(starling_csr), intent(in) :: a
    type(starling_matrix), intent(in), target :: x, y
    type(starling_options), intent(in), optional, target :: options
    integer, intent(out), optional :: status
    call conclude(c_spmm(number(alpha), a%c, x%c, number(beta), y%c, &
                         settings(options)), status)
  end subroutine

#include "starling_methods.inc"
#include "starling_routines.inc"

  ! The checked solver.

  type(starling_solve_result) function solve_result_of(c) result(r)
    type(c_solve_result), intent(in) :: c
    r = starling_solve_result(int(c%method), int(c%fallback), c%iterations, c%numbers(1), &
                              c%numbers(2), c%numbers(3), c%numbers(4), c%numbers(5))
    call take_text(c%reason, r%reason)
    call take_text(c%warnings, r%warnings)
  contains
    subroutine take_text(letters, text)
      character(kind=c_char), intent(in) :: letters(:)
      character(:), allocatable, intent(out) :: text
      allocate (character(findloc(letters, c_null_char, 1) - 1) :: text)
      if (len(text) > 0) text = transfer(letters, text)
    end subroutine
  end function

  subroutine solve_dense(a, b, x, result, options, status)
    type(starling_matrix), intent(in), target :: a, b, x
    type(starling_solve_result), intent(out), optional :: result
    type(starling_options), intent(in), optional, target :: options
    integer, intent(out), optional :: status
    type(c_solve_result) :: found
    call conclude(c_solve_dense(a%c, b%c, x%c, found, settings(options)), status)
    if (present(result)) result = solve_result_of(found)
  end subroutine

  subroutine solve_sparse(a, b, x, result, options, status)
    type(starling_csr), intent(in), target :: a
    type(starling_matrix), intent(in), target :: b, x
    type(starling_solve_result), intent(out), optional :: result
    type(starling_options), intent(in), optional, target :: options
    integer, intent(out), optional :: status
    type(c_solve_result) :: found
    call conclude(c_solve_sparse(a%c, b%c, x%c, found, settings(options)), status)
    if (present(result)) result = solve_result_of(found)
  end subroutine

end module

module starling_arrays_s
#define SCALAR real(c_float)
#define SCALAR_CODE starling_float
#include "starling_arrays.inc"
end module

module starling_arrays_d
#define SCALAR real(c_double)
#define SCALAR_CODE starling_double
#include "starling_arrays.inc"
end module

module starling_arrays_c
#define SCALAR complex(c_float)
#define SCALAR_CODE starling_complex_float
#include "starling_arrays.inc"
end module

module starling_arrays_z
#define SCALAR complex(c_double)
#define SCALAR_CODE starling_complex_double
#include "starling_arrays.inc"
end module

module starling
  use starling_core
  use starling_arrays_s
  use starling_arrays_d
  use starling_arrays_c
  use starling_arrays_z
  implicit none
  private :: strided_view, is_component, csr_over, assemble_at
  private :: c_matrix, c_of, c_csr, c_csr_of, c_factors_of, conclude, settings, letter, number
end module
