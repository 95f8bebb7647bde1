find_package(GTest REQUIRED)
if(STARLING_CUDA)
  set(cuda_runtime CUDA::cudart)
  set(test_kernels "${CMAKE_CURRENT_SOURCE_DIR}/api/fill_late.cu")
endif()

starling_test(layers_test INTERNAL LAUNCHED
  SOURCES perfmodels/models_test.cpp perfmodels/store_test.cpp runtime/graph_test.cpp
          runtime/quota_test.cpp codelets/dense_test.cpp codelets/lu_test.cpp codelets/sparse_test.cpp
          algorithms/product_order_test.cpp algorithms/krylov_test.cpp planning/gemm_plan_test.cpp
          runtime/pinning_test.cpp algorithms/lu_solve_test.cpp runtime/team_test.cpp codelets/team_lu_test.cpp
          codelets/spmm_test.cpp algorithms/spmm_test.cpp runtime/locality_test.cpp
          algorithms/refinement_test.cpp planning/routes_test.cpp planning/dry_run_test.cpp
          codelets/emulation_test.cpp codelets/aggregation_test.cpp algorithms/pivot_decay_test.cpp
  LIBRARIES StarPU::StarPU)
starling_test(blas_test INTERNAL SOURCES codelets/blas_test.cpp perfmodels/carry_over_test.cpp)
starling_test(api_test LAUNCHED
  SOURCES api/elementwise_test.cpp api/gemm_test.cpp api/lu_test.cpp api/matrix_test.cpp
          api/krylov_test.cpp api/krylov_controls_test.cpp api/krylov_failure_test.cpp
          api/prepared_test.cpp api/spmm_test.cpp api/gemm_controls_test.cpp api/gemm_memory_test.cpp
          api/lu_solve_test.cpp api/lu_modes_test.cpp api/lu_accuracy_test.cpp
          api/cholesky_test.cpp api/mixed_test.cpp api/emulation_test.cpp
          bindings/c_test.cpp ${test_kernels}
  LIBRARIES system_blas ${cuda_runtime})
starling_test(solve_test LAUNCHED
  SOURCES api/solve_test.cpp api/solve_property_test.cpp api/krylov_stopping_test.cpp
          api/factor_status_test.cpp api/multigrid_test.cpp api/sparse_direct_test.cpp
          api/solve_iteration_test.cpp api/krylov_forms_test.cpp api/inverse_test.cpp
          api/krylov_confirmation_test.cpp api/blas3_test.cpp api/least_squares_test.cpp api/qr_test.cpp
          api/solve_row_major_test.cpp
  LIBRARIES system_blas ${cuda_runtime})
starling_test(process_test SHARDS 2
  SOURCES api/process_test.cpp api/gemm_process_test.cpp api/lu_process_test.cpp api/guest.cpp
          guest_test.cpp ${test_kernels}
  LIBRARIES system_blas ${cuda_runtime} ${CMAKE_DL_LIBS})
add_subdirectory(bindings)
add_subdirectory(host)
add_subdirectory(io)
add_subdirectory(tools)
add_dependencies(command_test starling_command)
add_subdirectory(gpu)

# With two memory nodes, tiles are really copied, so a wrong access mode fails without a GPU.
set(two_nodes "HWLOC_SYNTHETIC=pack:2 numa:1(memory=4GB) core:1 pu:1" STARPU_USE_NUMA=1
              STARPU_WORKERS_NOBIND=1 STARPU_WORKERS_GETBIND=0 STARPU_NCPU=2 STARPU_NCUDA=0)
starling_run(layers_test_two_nodes COMMAND layers_test ENVIRONMENT ${two_nodes} STARPU_SCHED=eager)
starling_run(solve_test_two_nodes SHARDS 2 COMMAND solve_test
             ENVIRONMENT ${two_nodes} STARPU_SCHED=eager)
if(TARGET starling_mpi)
  add_subdirectory(ranks)
endif()
# A run takes the sanitizers minutes, so they get each test once, on two nodes. The two builds take a
# scheduler each.
if(STARLING_SANITIZE)
  starling_run(api_test_two_nodes SHARDS 4 COMMAND api_test ENVIRONMENT ${two_nodes} STARPU_SCHED=eager)
else()
  starling_run(layers_test COMMAND layers_test)
  starling_run(solve_test COMMAND solve_test)
  starling_run(api_test SHARDS 4 COMMAND api_test)
  add_subdirectory(runtime)
  # dmda has been known to abort on a negative measured time.
  starling_run(dmda_stress ENVIRONMENT STARPU_SCHED=dmda STARPU_CALIBRATE=1 STARPU_NCUDA=0
    COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/repeat" 150 $<TARGET_FILE:example_lu> 200)
  starling_run(api_test_two_nodes_dmda SHARDS 4 COMMAND api_test
               ENVIRONMENT ${two_nodes} STARPU_SCHED=dmda)
endif()

if(NOT STARLING_SANITIZE)  # The sanitizers map terabytes.
  starling_run(memory_limits COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/memory-limits"
                                     $<TARGET_FILE:starling_command> $<TARGET_FILE:starling_lapack>
                                     $<TARGET_FILE:blas_user>)
  starling_run(emulated_cpus
               COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/emulated-cpus" $<TARGET_FILE:blas_test>)
  set_tests_properties(emulated_cpus PROPERTIES SKIP_RETURN_CODE 77)
  starling_run(architectures
               COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/package/architectures" "${CMAKE_COMMAND}")
endif()

foreach(scheduler dmda dmdas lws eager)
  foreach(example "gemm;700" "lu;900" "cg;40" "heat;7" "projection;1000")
    list(GET example 0 name)
    starling_run(example_${name}_${scheduler} COMMAND example_${example}
                 ENVIRONMENT STARPU_SCHED=${scheduler})
  endforeach()
endforeach()
foreach(scheduler lws dmda)
  starling_run(example_own_tasks_${scheduler} COMMAND example_own_tasks 600
    ENVIRONMENT STARPU_SCHED=${scheduler} "STARPU_HOME=${PROJECT_BINARY_DIR}/tests/home/${scheduler}")
  set_tests_properties(example_own_tasks_${scheduler} PROPERTIES FAIL_REGULAR_EXPRESSION "Warning: directory")
endforeach()
starling_run(bench_solve COMMAND starling_command bench solve --n 300 --repeat 1)
starling_run(example_bicgstab COMMAND example_bicgstab 20)
starling_run(example_transient COMMAND example_transient 40)
starling_run(example_regression COMMAND example_regression 300)
starling_run(example_spmm COMMAND example_spmm 20)
foreach(benchmark "gemm;--n;300" "lu;--n;300" "cg;--n;20" "projection;--n;3000"
                  "complex-gemm;--n;200" "graded-gemm;--n;200" "cholesky;--n;300"
                  "complex-lu;--n;200"
                  "qr;--n;300" "least-squares;--n;3000;--columns;40" "trsm;--n;300" "syrk;--n;300"
                  "mixed;--n;300;--condition;1e6"
                  "short-cg;--n;5000;--precision;single" "bicgstab;--n;12;--preconditioner;chebyshev"
                  "gmres;--n;12" "rough-cg;--n;20;--preconditioner;amg"
                  "spmm;--n;3000;--columns;5" "spmv;--n;3000;--matrix;random")
  list(GET benchmark 0 name)
  starling_run(bench_${name} COMMAND starling_command bench ${benchmark} --repeat 1)
endforeach()
starling_run(bench_spmm_by_rows
  COMMAND starling_command bench spmm --n 3000 --matrix power-law --layout row --repeat 1)
