starling_layer(planning
  SOURCES dry_run.cpp gemm_plan.cpp lu_gpu_plan.cpp lu_plan.cpp lu_solve_plan.cpp
          mixed_plan.cpp planner.cpp sparse_plan.cpp spmm_plan.cpp tiled_plan.cpp
  USES perfmodels runtime codelets algorithms)
