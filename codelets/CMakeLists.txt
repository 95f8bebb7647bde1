set(sources blas/callers_gemm.cpp blas/gemm.cpp blas/herk.cpp blas/trsm.cpp
            cholesky/factor_diagonal.cpp elementwise/copy.cpp elementwise/measure.cpp
            elementwise/norm.cpp elementwise/scale_add.cpp elementwise/scaled_copy.cpp
            krylov/callers_routine.cpp krylov/gram_schmidt.cpp
            krylov/product_step.cpp krylov/scalar_tasks.cpp
            krylov/vector_step.cpp lu/factor_panel.cpp lu/permute_rows.cpp lu/pivot_records.cpp
            lu/substitute.cpp lu/swap_rows.cpp lu/team_lu.cpp lu/update_column.cpp
            multigrid/pseudo_inverse.cpp multigrid/set_up.cpp
            sparse/adjoint_product.cpp sparse/inspect_rows.cpp sparse/sparse_lu.cpp sparse/spmm.cpp
            sparse/spmm_locality.cpp sparse/spmm_variant.cpp support/backend.cpp support/blas.cpp
            support/openblas_hooks.cpp blas/hemm.cpp blas/syrk.cpp blas/trmm.cpp
            elementwise/identity.cpp elementwise/transpose.cpp qr/block_reflector.cpp
            sparse/checked_spmv.cpp)
set(kernels cholesky/factor_diagonal.cu elementwise/measure.cu elementwise/norm.cu
            elementwise/scale_add.cu elementwise/scaled_copy.cu krylov/product_step.cu
            krylov/scalar_tasks.cu krylov/vector_step.cu lu/eliminate.cu lu/factor_by_leaves.cu
            lu/factor_panel.cu lu/factor_unpivoted.cu lu/permute_rows.cu lu/pivot_records.cu
            lu/swap_rows.cu lu/update_by_halves.cu sparse/adjoint_product.cu sparse/inspect_rows.cu
            sparse/spmm.cu sparse/spmm_cusparse.cpp sparse/spmm_locality.cu
            emulation/multiply_by_warpgroups.cu emulation/multiply_by_warps.cu emulation/product.cu
            elementwise/identity.cu multigrid/set_up.cu krylov/gram_schmidt.cu
            qr/block_reflector.cu elementwise/copy.cu krylov/cg_iteration.cu
            sparse/checked_spmv.cu lu/substitute.cu blas/short_gemm.cpp)

set(libraries starling_mumps)  # With the BLAS, which must follow it on the link line.
if(STARLING_CUDA)
  list(APPEND sources ${kernels})
  list(APPEND libraries CUDA::cudart CUDA::cublas CUDA::cublasLt CUDA::cusolver CUDA::cusparse)
endif()
starling_layer(codelets SOURCES ${sources} USES perfmodels runtime LIBRARIES ${libraries})
