// The BLAS and LAPACK that the program would have called without us.
#pragma once

namespace starling::lapack {

/// Another library's symbol of that name, or null. If none is loaded, this loads the system's.
void* find_underlying(const char* name);

/// Whether the library that holds `routine` is known to use all cores at nearly their peak.
bool is_tuned(void* routine);

/// Whether the BLAS of the library that holds `routine` takes 64-bit integers.
bool is_ilp64(void* routine);

/// Calls the program's `xerbla_`, or else the underlying one. `name` has six characters.
void report_bad_argument(const char* name, int position);
/// The same for an argument of a CBLAS routine that its Fortran routine does not have.
void report_bad_cblas_argument(const char* name, int position);

/// Netlib's error handlers learn from two globals that a call came through CBLAS, and by rows.
class InCblas {
 public:
  explicit InCblas(bool row_major);
  InCblas(const InCblas&) = delete;
  InCblas& operator=(const InCblas&) = delete;
  ~InCblas();
};

}  // namespace starling::lapack
