starling_layer(api
  SOURCES arguments.cpp calibrate.cpp call.cpp elementwise.cpp gemm.cpp gemm_options.cpp
          gemm_plan.cpp matrix.cpp memory.cpp planner.cpp report.cpp runtime.cpp term.cpp
          tuning.cpp workloads.cpp
          lu.cpp lu_checks.cpp lu_costs.cpp lu_factors.cpp lu_gpu_plan.cpp lu_plan.cpp
          lu_condition.cpp lu_solve.cpp lu_solve_plan.cpp lu_solver.cpp
          krylov.cpp prepared.cpp sparse_plan.cpp
          spmm.cpp spmm_plan.cpp
          cluster.cpp cluster_state.cpp distributed_gemm.cpp distributed_krylov.cpp
          distributed_lu.cpp distributed_matrix.cpp
          cholesky.cpp cholesky_plan.cpp mixed_plan.cpp
          solve/choice.cpp solve/direct.cpp solve/equilibrated_system.cpp solve/factors.cpp
          solve/host_matrix.cpp solve/iterative.cpp solve/ranks.cpp solve/solve.cpp
          solve/tiled_system_matrix.cpp
  USES perfmodels runtime codelets algorithms LIBRARIES fmt::fmt)
target_compile_definitions(starling_api PRIVATE STARLING_VERSION="${PROJECT_VERSION}")
