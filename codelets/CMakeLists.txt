set(sources add.cpp backend.cpp blas.cpp callers_gemm.cpp cg_direction.cpp cg_residual.cpp
            cg_scalars.cpp copy.cpp factor_panel.cpp gemm.cpp inspect_rows.cpp largest_entry.cpp
            norm.cpp permute_rows.cpp pivot_records.cpp scale.cpp scale_rows.cpp spmm.cpp spmv.cpp
            substitute.cpp substitute_transposed.cpp swap_rows.cpp team_lu.cpp update_column.cpp)
set(libraries starling_blas)
if(STARLING_CUDA)
  list(APPEND sources add.cu cg_direction.cu cg_residual.cu cg_scalars.cu inspect_rows.cu
                      largest_entry.cu norm.cu permute_rows.cu scale.cu scale_rows.cu spmm.cu spmv.cu
                      eliminate.cu factor_by_leaves.cu factor_panel.cu pivot_records.cu swap_rows.cu)
  list(APPEND libraries CUDA::cudart CUDA::cublas CUDA::cusolver CUDA::cusparse)
endif()
starling_layer(codelets SOURCES ${sources} USES perfmodels runtime LIBRARIES ${libraries})
