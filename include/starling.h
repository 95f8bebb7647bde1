// Starling's C API, for C99 and later. Matrices are column-major, and arrays may lie in pageable,
// pinned, managed or device memory. No function aborts, prints or throws.
#ifndef STARLING_H
#define STARLING_H

#include <stddef.h>
#include <stdint.h>

#define STARLING_C_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

/// Positive values are numerical outcomes, and negative ones errors. Later releases may add more.
typedef enum starling_status {
  STARLING_SUCCESS = 0,
  STARLING_SINGULAR = 1,
  STARLING_NOT_CONVERGED = 2,
  STARLING_STAGNATED = 3,
  STARLING_NOT_POSITIVE_DEFINITE = 4,
  STARLING_NOT_FINITE = 5,
  STARLING_BREAKDOWN = 6,
  STARLING_CANCELLED = 7,
  STARLING_INACCURATE = 8,
  STARLING_ZERO_PIVOT = 9,
  STARLING_NOT_SYMMETRIC = 10,
  STARLING_BAD_ARGUMENT = -1,  ///< Nothing has been written.
  STARLING_OUT_OF_MEMORY = -2,
  STARLING_FAILURE = -3  ///< The machine failed a valid call, whose output is now undefined.
} starling_status;

/// Such as "not_converged".
STARLING_C_API const char* starling_status_name(starling_status status);
/// Why this thread's latest call did not succeed, or "" if it did. Valid until its next call.
STARLING_C_API const char* starling_last_error(void);
STARLING_C_API const char* starling_version(void);

/// A factor α or β, to which any real or complex number converts.
__extension__ typedef double _Complex starling_scalar;

enum { STARLING_FLOAT = 1, STARLING_DOUBLE, STARLING_COMPLEX_FLOAT, STARLING_COMPLEX_DOUBLE };

// Options.

enum { STARLING_AUTOMATIC = 0 };
enum { STARLING_ON_CPU = 1, STARLING_ON_GPU };
enum { STARLING_MODE_HYBRID = 1, STARLING_MODE_NATIVE, STARLING_MODE_CPU };
enum { STARLING_NATIVE_ARITHMETIC = 1, STARLING_EMULATED_ARITHMETIC };
enum { STARLING_JACOBI = 0, STARLING_NO_PRECONDITIONER, STARLING_CHEBYSHEV, STARLING_AMG };
enum {
  STARLING_METHOD_LU = 1,
  STARLING_METHOD_LU_WITHOUT_PIVOTING,
  STARLING_METHOD_CHOLESKY,
  STARLING_METHOD_MIXED,
  STARLING_METHOD_CG,
  STARLING_METHOD_BICGSTAB,
  STARLING_METHOD_BICG,
  STARLING_METHOD_MINRES,
  STARLING_METHOD_SPARSE_DIRECT,
  STARLING_METHOD_GMRES
};

/// Zero is each member's default, and a null pointer stands for all defaults. A call ignores the
/// members that are for others. The struct only ever grows at its end.
typedef struct starling_options {
  size_t size;  ///< sizeof(starling_options). With 0, members after `history_capacity` are ignored.
  int64_t tile;
  int64_t placement;  ///< STARLING_ON_CPU or STARLING_ON_GPU
  void* stream;       ///< The cudaStream_t whose earlier work produces the inputs.
  // GEMM.
  uint64_t gpus;  ///< Bit d stands for CUDA's device d.
  int64_t has_cpu_share;
  double cpu_share;
  int64_t reproducible;
  // LU, and the last for Cholesky too.
  int64_t mode;
  int64_t no_pivoting;
  int64_t keep_on_gpu;
  // The iterative solvers.
  double tolerance;
  double absolute_tolerance;
  int64_t max_iterations;
  int64_t preconditioner;
  int64_t first_guess;
  /// z = M⁻¹·r, in host memory or on the GPU. The entries have the matrix's type.
  void (*precondition)(const void* r, void* z, int64_t n, void* context);
  void (*precondition_on_gpu)(const void* r, void* z, int64_t n, void* stream, void* context);
  /// Returning 0 cancels the solve.
  int (*progress)(int64_t iterations, double relative_residual, void* context);
  void* context;
  /// Receives the first `history_capacity` of the iterations + 1 relative residuals.
  double* history;
  int64_t history_capacity;
  // The checked solver, which also takes `mode`, the tolerances, `max_iterations`, `preconditioner`
  // and `progress`.
  int64_t method;
  /// For STARLING_AMG: so many columns of the matrix's type, without gaps and in host memory.
  const void* near_null_space;
  int64_t near_null_space_columns;
  /// For GEMM, and for the dense factorizations and their solves.
  int64_t arithmetic;
  int64_t restart;        ///< For GMRES.
  double rank_tolerance;  ///< For least squares.
} starling_options;

/// Options for one call in C: STARLING_OPTIONS(.tolerance = 1e-10).
#define STARLING_OPTIONS(...) (&(starling_options){.size = sizeof(starling_options), __VA_ARGS__})

// The runtime. The first call starts it, so none of these is needed.

/// Negative counts and a null scheduler stand for the defaults. StarPU's variables win over these.
/// If the runtime runs already, only the defaults are accepted.
STARLING_C_API starling_status starling_start(int64_t cpu_workers, int64_t gpus,
                                              const char* scheduler);
/// Stops what `starling_start` started, once every owned matrix and prepared matrix is gone.
STARLING_C_API starling_status starling_stop(void);
/// Waits for every task, and returns the first failure that no call has returned yet.
STARLING_C_API starling_status starling_wait(void);
/// Gives back at once all GPU memory that no live object or running call needs.
STARLING_C_API starling_status starling_release_gpu_memory(void);
/// Either pointer may be null.
STARLING_C_API starling_status starling_workers(int64_t* cpu_workers, int64_t* gpus);

/// Ordinary memory where there is no GPU, and null if there is no memory.
STARLING_C_API void* starling_allocate_pinned(size_t bytes);
STARLING_C_API void starling_free_pinned(void* memory, size_t bytes);

typedef struct starling_report {
  size_t size;  ///< Set it to sizeof(starling_report).
  double seconds;
  double cpu_flops;
  double gpu_flops;
  int64_t bytes_to_gpu;
  int64_t bytes_from_gpu;
  double emulated_flops;  ///< The part of the GPU's that ran on 8-bit tensor cores.
} starling_report;

/// What this thread's latest computing call did. Waits for that call's tasks.
STARLING_C_API starling_status starling_last_report(starling_report* report);

enum {
  STARLING_ROUTINE_GEMM,
  STARLING_ROUTINE_LU,
  STARLING_ROUTINE_LU_SOLVE,
  STARLING_ROUTINE_CHOLESKY,
  STARLING_ROUTINE_CHOLESKY_SOLVE,
  STARLING_ROUTINE_TRSM,
  STARLING_ROUTINE_HERK,
  STARLING_ROUTINE_HEMM,
  STARLING_ROUTINE_QR,
  STARLING_ROUTINE_APPLY_Q
};

/// What the models expect a call on pageable memory to take. GEMM makes m × n from an inner size k,
/// LU factors m × n, and Cholesky has order m. Their solves have order m and n right-hand sides.
/// TRSM, HERK and HEMM have order m and another size n. QR factors m × n, and APPLY_Q applies k
/// reflectors to m × n.
STARLING_C_API starling_status starling_expected_seconds(int64_t routine, int64_t type, int64_t m,
                                                         int64_t n, int64_t k, double* seconds);

/// Records every task and transfer of this process until it is freed.
typedef struct starling_trace starling_trace;

/// Starts the runtime too.
STARLING_C_API starling_status starling_start_trace(starling_trace** trace);
/// Waits for the submitted tasks, and writes all that has been recorded: for Perfetto if the name
/// ends in ".json", and as a Gantt chart if it ends in ".svg".
STARLING_C_API starling_status starling_save_trace(const starling_trace* trace, const char* path);
/// Null is allowed.
STARLING_C_API void starling_free_trace(starling_trace* trace);

// Dense matrices.

/// A view of the caller's memory, or a matrix of the library's own from `starling_create`. A vector
/// is a view with one column.
typedef struct starling_matrix {
  int64_t type;  ///< STARLING_FLOAT and so on.
  void* data;
  int64_t rows;
  int64_t columns;
  int64_t ld;
  void* owned;
} starling_matrix;

/// Entry (i, j) is data[i + j * ld].
static inline starling_matrix starling_view(int64_t type, const void* data, int64_t rows,
                                            int64_t columns, int64_t ld) {
  union {
    const void* input;
    void* output;
  } address = {data};
  starling_matrix view = {type, address.output, rows, columns, ld, NULL};  // NOLINT: this is C
  return view;
}

/// Zeros, whose tiles stay where they were last used. A call whose matrices are all of this kind
/// only submits its tasks.
STARLING_C_API starling_status starling_create(int64_t type, int64_t rows, int64_t columns,
                                               starling_matrix* matrix);
/// Leaves an empty view, so a second call does nothing. Copies of the struct must not be used.
STARLING_C_API void starling_destroy(starling_matrix* matrix);

/// C = α·op(A)·op(B) + β·C. An operation is 'N', 'T' or 'C'.
STARLING_C_API starling_status starling_gemm(char op_a, char op_b, starling_scalar alpha,
                                             starling_matrix a, starling_matrix b,
                                             starling_scalar beta, starling_matrix c,
                                             const starling_options* options);

// The rest of the level 3 BLAS, with its letters: a side is 'L' or 'R', a triangle 'L' or 'U', and
// a diagonal 'N' or 'U'.

/// B = α·op(A)⁻¹·B, or α·B·op(A)⁻¹.
STARLING_C_API starling_status starling_trsm(char side, char triangle, char op, char diagonal,
                                             starling_scalar alpha, starling_matrix a,
                                             starling_matrix b, const starling_options* options);
/// B = α·op(A)·B, or α·B·op(A).
STARLING_C_API starling_status starling_trmm(char side, char triangle, char op, char diagonal,
                                             starling_scalar alpha, starling_matrix a,
                                             starling_matrix b, const starling_options* options);
/// C = α·op(A)·op(A)ᴴ + β·C in one triangle, for a real α and β.
STARLING_C_API starling_status starling_herk(char triangle, char op, starling_scalar alpha,
                                             starling_matrix a, starling_scalar beta,
                                             starling_matrix c, const starling_options* options);
/// C = α·op(A)·op(A)ᵀ + β·C in one triangle.
STARLING_C_API starling_status starling_syrk(char triangle, char op, starling_scalar alpha,
                                             starling_matrix a, starling_scalar beta,
                                             starling_matrix c, const starling_options* options);
/// C = α·A·B + β·C, or α·B·A + β·C, for a Hermitian A and for a symmetric one.
STARLING_C_API starling_status starling_hemm(char side, char triangle, starling_scalar alpha,
                                             starling_matrix a, starling_matrix b,
                                             starling_scalar beta, starling_matrix c,
                                             const starling_options* options);
STARLING_C_API starling_status starling_symm(char side, char triangle, starling_scalar alpha,
                                             starling_matrix a, starling_matrix b,
                                             starling_scalar beta, starling_matrix c,
                                             const starling_options* options);

// Passes over a matrix.

/// B = A. This also fills and reads the library's own matrices.
STARLING_C_API starling_status starling_copy(starling_matrix a, starling_matrix b,
                                             const starling_options* options);
/// B = α·A + β·B.
STARLING_C_API starling_status starling_add(starling_scalar alpha, starling_matrix a,
                                            starling_scalar beta, starling_matrix b,
                                            const starling_options* options);
/// A = α·A.
STARLING_C_API starling_status starling_scale(starling_scalar alpha, starling_matrix a,
                                              const starling_options* options);
/// A = diag(h)·A.
STARLING_C_API starling_status starling_scale_rows(starling_matrix h, starling_matrix a,
                                                   const starling_options* options);
/// `which` is '1', 'I', 'F' or 'M', as for LAPACK's ?lange.
STARLING_C_API starling_status starling_norm(char which, starling_matrix a, double* norm,
                                             const starling_options* options);

// LU and Cholesky.

/// Borrows the factored matrix, which must stay alive and unchanged while the factors are used.
typedef struct starling_factors starling_factors;

/// Factors A in place, and waits. `*factors` is set unless there is an error, so also for
/// STARLING_SINGULAR and STARLING_NOT_FINITE.
STARLING_C_API starling_status starling_lu(starling_matrix a, starling_factors** factors,
                                           const starling_options* options);
/// The same for a view that ?getrf has factored, with its min(m, n) pivots in host memory, which
/// has `count` or more.
STARLING_C_API starling_status starling_lu_factors(starling_matrix a, const int32_t* pivots,
                                                   int64_t count, starling_factors** factors);
/// Factors the 'L'ower or 'U'pper triangle of a Hermitian matrix in place, and waits. `*factors` is
/// set unless there is an error, so also for STARLING_NOT_POSITIVE_DEFINITE.
STARLING_C_API starling_status starling_cholesky(char triangle, starling_matrix a,
                                                 starling_factors** factors,
                                                 const starling_options* options);
/// The same for a view that ?potrf has factored.
STARLING_C_API starling_status starling_cholesky_factor(char triangle, starling_matrix a,
                                                        starling_factors** factors);
/// Null is allowed.
STARLING_C_API void starling_free_factors(starling_factors* factors);
/// LAPACK's: 0, or the 1-based index of the first zero on U's diagonal, or of Cholesky's first
/// pivot that is not positive. -1 for null.
STARLING_C_API int64_t starling_info(const starling_factors* factors);
/// For LU. Copies LAPACK's min(m, n) 1-based pivots to host memory with room for `capacity`.
STARLING_C_API starling_status starling_pivots(const starling_factors* factors, int32_t* pivots,
                                               int64_t capacity);
/// Overwrites B with the solution of op(A)·X = B. After Cholesky, a complex
/// matrix takes no 'T'.
STARLING_C_API starling_status starling_solve(const starling_factors* factors, char op,
                                              starling_matrix b, const starling_options* options);
/// LAPACK's ?gecon and ?pocon. `which` is '1' or 'I', and `norm_of_a` that norm of A before it was
/// factored.
STARLING_C_API starling_status starling_reciprocal_condition(const starling_factors* factors,
                                                             char which, double norm_of_a,
                                                             double* estimate,
                                                             const starling_options* options);
/// The determinant is `*sign`·exp(`*log`). For a singular matrix they are 0 and −∞.
STARLING_C_API starling_status starling_log_determinant(const starling_factors* factors,
                                                        starling_scalar* sign, double* log);
/// Fills a view, which lies apart from the factors, with all of A⁻¹.
STARLING_C_API starling_status starling_invert(const starling_factors* factors,
                                               starling_matrix inverse,
                                               const starling_options* options);

// QR and least squares. `tau`, B and X are views, and the other matrices may be owned.

/// Factors A in place, as LAPACK's ?geqrf does. `tau` is a vector of min(m, n) entries.
STARLING_C_API starling_status starling_qr(starling_matrix a, starling_matrix tau,
                                           const starling_options* options);
/// C = op(Q)·C, or with the side 'R' C·op(Q), from what `starling_qr` or ?geqrf has left. `tau`
/// lies in host memory.
STARLING_C_API starling_status starling_apply_q(char side, char op, starling_matrix a,
                                                starling_matrix tau, starling_matrix c,
                                                const starling_options* options);
/// Fills `q`, which lies apart from A, with the first columns of Q. `tau` must be in host memory.
STARLING_C_API starling_status starling_form_q(starling_matrix a, starling_matrix tau,
                                               starling_matrix q, const starling_options* options);

/// The numbers are those of C++'s `LeastSquaresResult`.
typedef struct starling_fit_result {
  int64_t rank;
  double relative_residual;
  double reciprocal_condition;
} starling_fit_result;

/// Finds the shortest X that minimizes ‖B − op(A)·X‖, where op is 'N', or 'T' as for a row-major A.
/// After a failure X is untouched, and `starling_last_error` has the cause. `result` may be null.
STARLING_C_API starling_status starling_least_squares(char op, starling_matrix a, starling_matrix b,
                                                      starling_matrix x,
                                                      starling_fit_result* result,
                                                      const starling_options* options);

// Mixed precision.

/// Why A was factored in double precision after all. Later releases may add more.
enum {
  STARLING_NO_FALLBACK,
  STARLING_FALLBACK_NO_GAIN,
  STARLING_FALLBACK_OUT_OF_RANGE,
  STARLING_FALLBACK_ZERO_PIVOT,
  STARLING_FALLBACK_STALLED
};

typedef struct starling_mixed_result {
  int64_t fallback;
  int64_t iterations;  ///< Corrections, those within GMRES included.
  int64_t gmres_iterations;
  double backward_error;
} starling_mixed_result;

/// Solves A·X = B for views in double precision, from factors in single. A stays unchanged, and X
/// may be B. `result` may be null.
STARLING_C_API starling_status starling_solve_mixed(starling_matrix a, starling_matrix b,
                                                    starling_matrix x,
                                                    starling_mixed_result* result,
                                                    const starling_options* options);

// Sparse matrices.

/// A view of compressed rows.
typedef struct starling_csr {
  int64_t type;
  int64_t rows;
  int64_t columns;
  const int32_t* row_start;     ///< rows + 1 entries, here
  const int64_t* row_start_64;  ///< or here.
  const int32_t* column_index;
  const void* values;
  int64_t base;     ///< 0 or 1.
  int64_t entries;  ///< The length of the last two arrays, to be checked; or 0.
  void* prepared;
} starling_csr;

/// Checks A and sends it to the GPU once, for all later calls. Its arrays must then stay unchanged.
STARLING_C_API starling_status starling_prepare(starling_csr* a, const starling_options* options);
/// For a prepared A whose values have changed, or whose `values` now points to others. Multigrid
/// keeps what it can of its set-up.
STARLING_C_API starling_status starling_update_prepared(starling_csr* a,
                                                        const starling_options* options);
STARLING_C_API void starling_unprepare(starling_csr* a);

enum { STARLING_TRIPLETS, STARLING_ROWS, STARLING_COLUMNS };
enum { STARLING_GENERAL, STARLING_SYMMETRIC, STARLING_SKEW_SYMMETRIC, STARLING_HERMITIAN };

/// A sparse matrix in another form, in host memory.
typedef struct starling_entries {
  int64_t type;
  int64_t form;  ///< STARLING_TRIPLETS and so on.
  int64_t rows;
  int64_t columns;
  int64_t count;       ///< The length of `second` and of `values`.
  int64_t index_bits;  ///< 32 or 64, for `first` and `second`.
  const void* first;   ///< Each entry's row, or the starts of the rows or of the columns.
  const void* second;  ///< Each entry's column, or for STARLING_COLUMNS its row.
  const void* values;
  int64_t base;      ///< 0 or 1.
  int64_t symmetry;  ///< Unless STARLING_GENERAL, an entry stands for its mirror image too.
} starling_entries;

/// Copies the entries into compressed rows. They may come in any order, and those in the same place
/// add up.
STARLING_C_API starling_status starling_assemble(const starling_entries* entries, starling_csr* a);
/// Only for what `starling_assemble` has made. Leaves zeros, so a second call does nothing.
STARLING_C_API void starling_free_assembled(starling_csr* a);

/// Y = α·A·X + β·Y, for views X and Y.
STARLING_C_API starling_status starling_spmm(starling_scalar alpha, starling_csr a,
                                             starling_matrix x, starling_scalar beta,
                                             starling_matrix y, const starling_options* options);
/// The same for row-major X and Y, each given as the column-major view of its transpose.
STARLING_C_API starling_status starling_spmm_row_major(starling_scalar alpha, starling_csr a,
                                                       starling_matrix x, starling_scalar beta,
                                                       starling_matrix y,
                                                       const starling_options* options);

typedef struct starling_result {
  int64_t iterations;
  double relative_residual;  ///< ‖b − Ax‖₂ / ‖b‖₂, from the x that is returned.
} starling_result;

/// These solve A·X = B, column after column. `result` may be null.
STARLING_C_API starling_status starling_cg(starling_csr a, starling_matrix b, starling_matrix x,
                                           starling_result* result,
                                           const starling_options* options);
STARLING_C_API starling_status starling_bicgstab(starling_csr a, starling_matrix b,
                                                 starling_matrix x, starling_result* result,
                                                 const starling_options* options);
STARLING_C_API starling_status starling_bicg(starling_csr a, starling_matrix b, starling_matrix x,
                                             starling_result* result,
                                             const starling_options* options);
STARLING_C_API starling_status starling_minres(starling_csr a, starling_matrix b, starling_matrix x,
                                               starling_result* result,
                                               const starling_options* options);
STARLING_C_API starling_status starling_gmres(starling_csr a, starling_matrix b, starling_matrix x,
                                              starling_result* result,
                                              const starling_options* options);
STARLING_C_API starling_status starling_cg_dense(starling_matrix a, starling_matrix b,
                                                 starling_matrix x, starling_result* result,
                                                 const starling_options* options);
STARLING_C_API starling_status starling_bicgstab_dense(starling_matrix a, starling_matrix b,
                                                       starling_matrix x, starling_result* result,
                                                       const starling_options* options);
STARLING_C_API starling_status starling_bicg_dense(starling_matrix a, starling_matrix b,
                                                   starling_matrix x, starling_result* result,
                                                   const starling_options* options);
STARLING_C_API starling_status starling_minres_dense(starling_matrix a, starling_matrix b,
                                                     starling_matrix x, starling_result* result,
                                                     const starling_options* options);
STARLING_C_API starling_status starling_gmres_dense(starling_matrix a, starling_matrix b,
                                                    starling_matrix x, starling_result* result,
                                                    const starling_options* options);

/// A square matrix that exists only as the product y = A·v, in host memory or on the GPU. It has
/// B's type and as many rows. Either routine may be null, and neither may call Starling.
typedef struct starling_operator {
  void (*on_host)(const void* v, void* y, int64_t n, void* context);
  void (*on_gpu)(const void* v, void* y, int64_t n, void* stream, void* context);
  void* context;
} starling_operator;

STARLING_C_API starling_status starling_cg_operator(starling_operator a, starling_matrix b,
                                                    starling_matrix x, starling_result* result,
                                                    const starling_options* options);
STARLING_C_API starling_status starling_bicgstab_operator(starling_operator a, starling_matrix b,
                                                          starling_matrix x,
                                                          starling_result* result,
                                                          const starling_options* options);
STARLING_C_API starling_status starling_minres_operator(starling_operator a, starling_matrix b,
                                                        starling_matrix x, starling_result* result,
                                                        const starling_options* options);
STARLING_C_API starling_status starling_gmres_operator(starling_operator a, starling_matrix b,
                                                       starling_matrix x, starling_result* result,
                                                       const starling_options* options);

// The checked solver.

/// The numbers are those of C++'s `SolveResult`, and NaN where they are not known.
typedef struct starling_solve_result {
  int64_t method;  ///< The last that was tried.
  int64_t fallback;
  int64_t iterations;
  double relative_residual;
  double absolute_residual;
  double scaled_residual;
  double backward_error;
  double reciprocal_condition;
  char reason[256];    ///< Why that method was chosen.
  char warnings[512];  ///< One on each line, or "".
} starling_solve_result;

/// These solve A·X = B for views, choose the method, and succeed only if X solves the system.
/// Otherwise X is untouched, and `starling_last_error` has the cause. A and B stay as they are, but
/// X may be B. `result` may be null.
STARLING_C_API starling_status starling_solve_dense(starling_matrix a, starling_matrix b,
                                                    starling_matrix x,
                                                    starling_solve_result* result,
                                                    const starling_options* options);
STARLING_C_API starling_status starling_solve_sparse(starling_csr a, starling_matrix b,
                                                     starling_matrix x,
                                                     starling_solve_result* result,
                                                     const starling_options* options);

// For languages that can call functions, but cannot read this header.

/// `starling_view` as an exported function.
STARLING_C_API starling_matrix starling_make_view(int64_t type, const void* data, int64_t rows,
                                                  int64_t columns, int64_t ld);
/// Indices count from 0. `entries` is the length of the last two arrays.
STARLING_C_API starling_csr starling_make_csr(int64_t type, int64_t rows, int64_t columns,
                                              const int32_t* row_start, const int32_t* column_index,
                                              const void* values, int64_t entries);
/// All defaults, or null if there is no memory.
STARLING_C_API starling_options* starling_new_options(void);
/// Sets a member of type `double` or `int64_t` by its name, such as "tolerance". "cpu_share" also
/// sets `has_cpu_share`. `has_cpu_share` and `history_capacity` cannot be set by name.
STARLING_C_API starling_status starling_set_option(starling_options* options, const char* name,
                                                   double value);
/// For those from `starling_new_options`. Null is allowed.
STARLING_C_API void starling_free_options(starling_options* options);

#ifdef __cplusplus
}
#endif

#endif
