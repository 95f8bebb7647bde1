set(sources bench.cpp buffer.cpp gemm.cpp krylov.cpp lu.cpp lu_modes.cpp race.cpp sparse_matrix.cpp
            spmm.cpp drop_in.cpp ranks.cpp scalapack.cpp cholesky.cpp complex_lu.cpp mixed.cpp solve.cpp
            threaded_blas.cpp qr.cpp blas3.cpp output.cpp sweep.cpp sweep_plot.cpp)
set(libraries starling fmt::fmt nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
if(STARLING_CUDA)
  list(APPEND sources vendor_bicgstab.cpp vendor_cg.cpp vendor_gemm.cpp vendor_gmres.cpp
                      vendor_triangle.cpp vendor_solvers.cpp vendor_sparse.cpp vendor_scalars.cu
                      vendor_blas3.cpp)
  list(APPEND libraries CUDA::cudart CUDA::cublas CUDA::cusolver CUDA::cusparse)
endif()
starling_batch(bench sources)
add_library(starling_bench STATIC ${sources})
starling_may_include(starling_bench bench examples support)
target_link_libraries(starling_bench PRIVATE ${libraries})

# The benchmark finds it from libstarling's place, in the build tree as in an installed one.
add_executable(blas_user blas_user.c)
target_link_libraries(blas_user PRIVATE starling_settings "${STARLING_OPENBLAS_SHARED}" m)
set_target_properties(blas_user PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/starling")
add_dependencies(starling_bench blas_user starling_lapack)

find_package(Eigen3 3.4 QUIET NO_MODULE)
find_package(OpenMP QUIET COMPONENTS CXX)
if(TARGET Eigen3::Eigen AND TARGET OpenMP::OpenMP_CXX)
  # Outside the batches, so that Eigen is parsed again only when this file changes.
  target_sources(starling_bench PRIVATE eigen_cg.cpp)
  target_link_libraries(starling_bench PRIVATE Eigen3::Eigen OpenMP::OpenMP_CXX)
  target_compile_definitions(starling_bench PRIVATE STARLING_EIGEN=1)
else()
  message(STATUS "No Eigen or no OpenMP found: `starling bench cg` has no peer on the cores")
  target_compile_definitions(starling_bench PRIVATE STARLING_EIGEN=0)
endif()
