starling_layer(algorithms SOURCES product_order.cpp cg.cpp copy.cpp gemm.cpp lu.cpp lu_solve.cpp
                                  row_blocks.cpp spmm.cpp
               USES perfmodels runtime codelets)
