starling_layer(algorithms
  SOURCES dense/cholesky.cpp dense/elementwise.cpp dense/equilibrate.cpp dense/estimate_norm.cpp
          dense/gemm.cpp dense/lu.cpp dense/lu_solve.cpp dense/norm.cpp dense/product_order.cpp
          dense/refinement.cpp krylov/bicg.cpp krylov/bicgstab.cpp krylov/cg.cpp krylov/frame.cpp
          krylov/confirmation.cpp krylov/gmres.cpp krylov/hierarchy.cpp krylov/minres.cpp
          krylov/operator.cpp krylov/preconditioner.cpp sparse/row_blocks.cpp sparse/spmm.cpp
          dense/blas3.cpp dense/pivot_decay.cpp dense/qr.cpp
  USES perfmodels runtime codelets
  LIBRARIES fmt::fmt)
