starling_layer(api
  SOURCES arguments.cpp call.cpp dense/cholesky.cpp dense/elementwise.cpp dense/gemm.cpp
          dense/lu.cpp dense/lu_checks.cpp dense/lu_factors.cpp dense/lu_solve.cpp dense/matrix.cpp
          dense/matrix_argument.cpp distributed/cluster.cpp distributed/cluster_state.cpp
          distributed/gemm.cpp distributed/krylov.cpp distributed/lu.cpp distributed/matrix.cpp
          memory.cpp report.cpp runtime.cpp solve/choice.cpp solve/direct.cpp
          solve/equilibrated_system.cpp solve/host_matrix.cpp solve/iterative.cpp
          solve/ranks.cpp solve/solve.cpp solve/sparse_factorization.cpp
          solve/tiled_system_matrix.cpp sparse/krylov.cpp sparse/multigrid.cpp
          sparse/prepared.cpp sparse/spmm.cpp dense/blas3.cpp dense/qr.cpp
          solve/least_squares.cpp solve/triangle_solver.cpp solve/null_space.cpp
          dense/cholesky_factor.cpp
          distributed/cholesky.cpp
  USES perfmodels runtime codelets algorithms planning LIBRARIES fmt::fmt)
target_compile_definitions(starling_api PRIVATE STARLING_VERSION="${PROJECT_VERSION}")
