starling_layer(algorithms
  SOURCES cg.cpp copy.cpp elementwise.cpp estimate_norm.cpp gemm.cpp lu.cpp lu_solve.cpp norm.cpp
          product_order.cpp row_blocks.cpp spmm.cpp
  USES perfmodels runtime codelets)
