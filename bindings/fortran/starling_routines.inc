! Routines whose one text serves arrays where SCALAR is defined, and otherwise matrices.
#ifdef SCALAR
#define INPUT SCALAR, intent(in), target, dimension(..)
#define OUTPUT SCALAR, intent(inout), target, dimension(..)
#define IN_C(a) c_of(view_of(a))
#else
#define INPUT type(starling_matrix), intent(in), target
#define OUTPUT INPUT
#define IN_C(a) c_of(a)
#endif

  subroutine call_trsm(side, triangle, op, diagonal, alpha, a, b, options, status)
    character(*), intent(in) :: side, triangle, op, diagonal
    class(*), intent(in) :: alpha
    INPUT :: a
    OUTPUT :: b
    type(starling_options), intent(in), optional, target :: options
    integer, intent(out), optional :: status
    interface
      integer(c_int) function routine(side, triangle, op, diagonal, alpha, a, b, options) &
        bind(c, name="starling_trsm")
        import
        integer(c_signed_char), value :: side, triangle, op, diagonal
        complex(c_double_complex), value :: alpha
        type(c_matrix), value :: a, b
        type(starling_options), intent(in), target :: options
      end function
    end interface
    call conclude(routine(letter(side), letter(triangle), letter(op), letter(diagonal), &
                       number(alpha), IN_C(a), IN_C(b), settings(options)), status)
  end subroutine

  subroutine call_trmm(side, triangle, op, diagonal, alpha, a, b, options, status)
    character(*), intent(in) :: side, triangle, op, diagonal
    class(*), intent(in) :: alpha
    INPUT :: a
    OUTPUT :: b
    type(starling_options), intent(in), optional, target :: options
    integer, intent(out), optional :: status
    interface
      integer(c_int) function routine(side, triangle, op, diagonal, alpha, a, b, options) &
        bind(c, name="starling_trmm")
        import
        integer(c_signed_char), value :: side, triangle, op, diagonal
        complex(c_double_complex), value :: alpha
        type(c_matrix), value :: a, b
        type(starling_options), intent(in), target :: options
      end function
    end interface
    call conclude(routine(letter(side), letter(triangle), letter(op), letter(diagonal), &
                       number(alpha), IN_C(a), IN_C(b), settings(options)), status)
  end subroutine

  subroutine call_herk(triangle, op, alpha, a, beta, c, options, status)
    character(*), intent(in) :: triangle, op
    class(*), intent(in) :: alpha, beta
    INPUT :: a
    OUTPUT :: c
    type(starling_options), intent(in), optional, target :: options
    integer, intent(out), optional :: status
    interface
      integer(c_int) function routine(triangle, op, alpha, a, beta, c, options) &
        bind(c, name="starling_herk")
        import
        integer(c_signed_char), value :: triangle, op
        complex(c_double_complex), value :: alpha, beta
        type(c_matrix), value :: a, c
        type(starling_options), intent(in), target :: options
      end function
    end interface
    call conclude(routine(letter(triangle), letter(op), number(alpha), IN_C(a), &
                       number(beta), IN_C(c), settings(options)), status)
  end subroutine

  subroutine call_syrk(triangle, op, alpha, a, beta, c, options, status)
    character(*), intent(in) :: triangle, op
    class(*), intent(in) :: alpha, beta
    INPUT :: a
    OUTPUT :: c
    type(starling_options), intent(in), optional, target :: options
    integer, intent(out), optional :: status
    interface
      integer(c_int) function routine(triangle, op, alpha, a, beta, c, options) &
        bind(c, name="starling_syrk")
        import
        integer(c_signed_char), value :: triangle, op
        complex(c_double_complex), value :: alpha, beta
        type(c_matrix), value :: a, c
        type(starling_options), intent(in), target :: options
      end function
    end interface
    call conclude(routine(letter(triangle), letter(op), number(alpha), IN_C(a), &
                       number(beta), IN_C(c), settings(options)), status)
  end subroutine

  subroutine call_hemm(side, triangle, alpha, a, b, beta, c, options, status)
    character(*), intent(in) :: side, triangle
    class(*), intent(in) :: alpha, beta
    INPUT :: a, b
    OUTPUT :: c
    type(starling_options), intent(in), optional, target :: options
    integer, intent(out), optional :: status
    interface
      integer(c_int) function routine(side, triangle, alpha, a, b, beta, c, options) &
        bind(c, name="starling_hemm")
        import
        integer(c_signed_char), value :: side, triangle
        complex(c_double_complex), value :: alpha, beta
        type(c_matrix), value :: a, b, c
        type(starling_options), intent(in), target :: options
      end function
    end interface
    call conclude(routine(letter(side), letter(triangle), number(alpha), IN_C(a), &
                       IN_C(b), number(beta), IN_C(c), settings(options)), status)
  end subroutine

  subroutine call_symm(side, triangle, alpha, a, b, beta, c, options, status)
    character(*), intent(in) :: side, triangle
    class(*), intent(in) :: alpha, beta
    INPUT :: a, b
    OUTPUT :: c
    type(starling_options), intent(in), optional, target :: options
    integer, intent(out), optional :: status
    interface
      integer(c_int) function routine(side, triangle, alpha, a, b, beta, c, options) &
        bind(c, name="starling_symm")
        import
        integer(c_signed_char), value :: side, triangle
        complex(c_double_complex), value :: alpha, beta
        type(c_matrix), value :: a, b, c
        type(starling_options), intent(in), target :: options
      end function
    end interface
    call conclude(routine(letter(side), letter(triangle), number(alpha), IN_C(a), &
                       IN_C(b), number(beta), IN_C(c), settings(options)), status)
  end subroutine

  subroutine call_invert(factors, inverse, options, status)
    type(starling_factors), intent(in) :: factors
    OUTPUT :: inverse
    type(starling_options), intent(in), optional, target :: options
    integer, intent(out), optional :: status
    interface
      integer(c_int) function routine(factors, inverse, options) &
        bind(c, name="starling_invert")
        import
        type(c_ptr), value :: factors
        type(c_matrix), value :: inverse
        type(starling_options), intent(in), target :: options
      end function
    end interface
    call conclude(routine(c_factors_of(factors), IN_C(inverse), settings(options)), &
                       status)
  end subroutine

  subroutine call_qr(a, tau, options, status)
    OUTPUT :: a, tau
    type(starling_options), intent(in), optional, target :: options
    integer, intent(out), optional :: status
    interface
      integer(c_int) function routine(a, tau, options) &
        bind(c, name="starling_qr")
        import
        type(c_matrix), value :: a, tau
        type(starling_options), intent(in), target :: options
      end function
    end interface
    call conclude(routine(IN_C(a), IN_C(tau), settings(options)), status)
  end subroutine

  subroutine call_apply_q(side, op, a, tau, c, options, status)
    character(*), intent(in) :: side, op
    INPUT :: a, tau
    OUTPUT :: c
    type(starling_options), intent(in), optional, target :: options
    integer, intent(out), optional :: status
    interface
      integer(c_int) function routine(side, op, a, tau, c, options) &
        bind(c, name="starling_apply_q")
        import
        integer(c_signed_char), value :: side, op
        type(c_matrix), value :: a, tau, c
        type(starling_options), intent(in), target :: options
      end function
    end interface
    call conclude(routine(letter(side), letter(op), IN_C(a), IN_C(tau), IN_C(c), &
                       settings(options)), status)
  end subroutine

  subroutine call_form_q(a, tau, q, options, status)
    INPUT :: a, tau
    OUTPUT :: q
    type(starling_options), intent(in), optional, target :: options
    integer, intent(out), optional :: status
    interface
      integer(c_int) function routine(a, tau, q, options) &
        bind(c, name="starling_form_q")
        import
        type(c_matrix), value :: a, tau, q
        type(starling_options), intent(in), target :: options
      end function
    end interface
    call conclude(routine(IN_C(a), IN_C(tau), IN_C(q), settings(options)), status)
  end subroutine

  subroutine call_least_squares(op, a, b, x, result, options, status)
    character(*), intent(in) :: op
    INPUT :: a, b
    OUTPUT :: x
    type(starling_fit_result), intent(out), optional :: result
    type(starling_options), intent(in), optional, target :: options
    integer, intent(out), optional :: status
    interface
      integer(c_int) function routine(op, a, b, x, result, options) &
        bind(c, name="starling_least_squares")
        import
        integer(c_signed_char), value :: op
        type(c_matrix), value :: a, b, x
        type(starling_fit_result), intent(out), optional :: result
        type(starling_options), intent(in), target :: options
      end function
    end interface
    call conclude(routine(letter(op), IN_C(a), IN_C(b), IN_C(x), result, &
                       settings(options)), status)
  end subroutine

  subroutine call_solve_mixed(a, b, x, result, options, status)
    INPUT :: a, b
    OUTPUT :: x
    type(starling_mixed_result), intent(out), optional :: result
    type(starling_options), intent(in), optional, target :: options
    integer, intent(out), optional :: status
    interface
      integer(c_int) function routine(a, b, x, result, options) &
        bind(c, name="starling_solve_mixed")
        import
        type(c_matrix), value :: a, b, x
        type(starling_mixed_result), intent(out), optional :: result
        type(starling_options), intent(in), target :: options
      end function
    end interface
    call conclude(routine(IN_C(a), IN_C(b), IN_C(x), result, settings(options)), status)
  end subroutine

  subroutine call_spmm_row_major(alpha, a, x, beta, y, options, status)
    class(*), intent(in) :: alpha, beta
    type(starling_csr), intent(in), target :: a
    INPUT :: x
    OUTPUT :: y
    type(starling_options), intent(in), optional, target :: options
    integer, intent(out), optional :: status
    interface
      integer(c_int) function routine(alpha, a, x, beta, y, options) &
        bind(c, name="starling_spmm_row_major")
        import
        complex(c_double_complex), value :: alpha, beta
        type(c_csr), value :: a
        type(c_matrix), value :: x, y
        type(starling_options), intent(in), target :: options
      end function
    end interface
    call conclude(routine(number(alpha), c_csr_of(a), IN_C(x), number(beta), IN_C(y), &
                       settings(options)), status)
  end subroutine
#undef INPUT
#undef OUTPUT
#undef IN_C
