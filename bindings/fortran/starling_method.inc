! One Krylov method's wrappers: for arrays where SCALAR is defined, and otherwise for matrices.
#ifdef SCALAR
  subroutine ON_SPARSE(a, b, x, result, options, status)
    type(starling_csr), intent(in), target :: a
    SCALAR, intent(in), target :: b(..)
    SCALAR, intent(inout), target :: x(..)
    type(starling_result), intent(out), optional :: result
    type(starling_options), intent(in), optional, target :: options
    integer, intent(out), optional :: status
    call METHOD(a, view_of(b), view_of(x), result, options, status)
  end subroutine

  subroutine ON_DENSE(a, b, x, result, options, status)
    SCALAR, intent(in), target :: a(..), b(..)
    SCALAR, intent(inout), target :: x(..)
    type(starling_result), intent(out), optional :: result
    type(starling_options), intent(in), optional, target :: options
    integer, intent(out), optional :: status
    call METHOD(view_of(a), view_of(b), view_of(x), result, options, status)
  end subroutine
#ifdef ON_OPERATOR

  subroutine ON_OPERATOR(a, b, x, result, options, status)
    type(starling_operator), intent(in), target :: a
    SCALAR, intent(in), target :: b(..)
    SCALAR, intent(inout), target :: x(..)
    type(starling_result), intent(out), optional :: result
    type(starling_options), intent(in), optional, target :: options
    integer, intent(out), optional :: status
    call METHOD(a, view_of(b), view_of(x), result, options, status)
  end subroutine
#endif
#else
  subroutine ON_SPARSE(a, b, x, result, options, status)
    type(starling_csr), intent(in), target :: a
    type(starling_matrix), intent(in), target :: b, x
    type(starling_result), intent(out), optional :: result
    type(starling_options), intent(in), optional, target :: options
    integer, intent(out), optional :: status
    procedure(c_sparse_solver), bind(c, name=C_NAME) :: c_solver
    call conclude(c_solver(a%c, b%c, x%c, result, settings(options)), status)
  end subroutine

  subroutine ON_DENSE(a, b, x, result, options, status)
    type(starling_matrix), intent(in), target :: a, b, x
    type(starling_result), intent(out), optional :: result
    type(starling_options), intent(in), optional, target :: options
    integer, intent(out), optional :: status
    procedure(c_dense_solver), bind(c, name=C_NAME//"_dense") :: c_solver
    call conclude(c_solver(a%c, b%c, x%c, result, settings(options)), status)
  end subroutine
#ifdef ON_OPERATOR

  subroutine ON_OPERATOR(a, b, x, result, options, status)
    type(starling_operator), intent(in), target :: a
    type(starling_matrix), intent(in), target :: b, x
    type(starling_result), intent(out), optional :: result
    type(starling_options), intent(in), optional, target :: options
    integer, intent(out), optional :: status
    procedure(c_operator_solver), bind(c, name=C_NAME//"_operator") :: c_solver
    call conclude(c_solver(a, b%c, x%c, result, settings(options)), status)
  end subroutine
#endif
#endif
#undef ON_OPERATOR
#undef METHOD
#undef C_NAME
#undef ON_SPARSE
#undef ON_DENSE
