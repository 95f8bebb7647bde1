! The generic names of the routines in starling_routines.inc.
  public :: starling_trsm
  interface starling_trsm
    module procedure call_trsm
  end interface
  public :: starling_trmm
  interface starling_trmm
    module procedure call_trmm
  end interface
  public :: starling_herk
  interface starling_herk
    module procedure call_herk
  end interface
  public :: starling_syrk
  interface starling_syrk
    module procedure call_syrk
  end interface
  public :: starling_hemm
  interface starling_hemm
    module procedure call_hemm
  end interface
  public :: starling_symm
  interface starling_symm
    module procedure call_symm
  end interface
  public :: starling_invert
  interface starling_invert
    module procedure call_invert
  end interface
  public :: starling_qr
  interface starling_qr
    module procedure call_qr
  end interface
  public :: starling_apply_q
  interface starling_apply_q
    module procedure call_apply_q
  end interface
  public :: starling_form_q
  interface starling_form_q
    module procedure call_form_q
  end interface
  public :: starling_least_squares
  interface starling_least_squares
    module procedure call_least_squares
  end interface
  public :: starling_solve_mixed
  interface starling_solve_mixed
    module procedure call_solve_mixed
  end interface
  public :: starling_spmm_row_major
  interface starling_spmm_row_major
    module procedure call_spmm_row_major
  end interface
