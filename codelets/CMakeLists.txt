set(sources add.cpp backend.cpp blas.cpp callers_gemm.cpp copy.cpp factor_panel.cpp gemm.cpp norm.cpp
            openblas_hooks.cpp permute_rows.cpp pivot_records.cpp scale.cpp scale_rows.cpp
            substitute.cpp substitute_transposed.cpp swap_rows.cpp team_lu.cpp update_column.cpp)
set(kernels add.cu eliminate.cu factor_by_leaves.cu factor_panel.cu norm.cu permute_rows.cu
            pivot_records.cu scale.cu scale_rows.cu swap_rows.cu)
# Krylov solvers.
list(APPEND sources callers_preconditioner.cpp inspect_rows.cpp krylov_scalars.cpp product_step.cpp
                    vector_step.cpp)
list(APPEND kernels inspect_rows.cu krylov_scalars.cu product_step.cu vector_step.cu)
# Sparse products.
list(APPEND sources spmm.cpp spmm_locality.cpp spmm_task.cpp spmm_variant.cpp)
list(APPEND kernels spmm.cu spmm_cusparse.cpp spmm_locality.cu)
# Cholesky.
list(APPEND sources factor_diagonal.cpp solve_triangular.cpp subtract_gram.cpp)
list(APPEND kernels factor_diagonal.cu)
# The checked solver.
list(APPEND sources measure.cpp scaled_copy.cpp)
list(APPEND kernels measure.cu scaled_copy.cu update_by_halves.cu)

set(libraries starling_blas)
if(STARLING_CUDA)
  list(APPEND sources ${kernels})
  list(APPEND libraries CUDA::cudart CUDA::cublas CUDA::cusolver CUDA::cusparse)
endif()
starling_layer(codelets SOURCES ${sources} USES perfmodels runtime LIBRARIES ${libraries})
