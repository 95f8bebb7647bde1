# Open MPI's settings for several ranks on one machine: as root in a container, with more ranks than
# cores, and with no traffic beyond loopback. MPI never frees all of its memory.
set(on_one_machine
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
    OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,tcp
    OMPI_MCA_btl_tcp_if_include=lo OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_odls_base_sigkill_timeout=0
    ASAN_OPTIONS=detect_leaks=0 "STARLING_LAUNCHER=${MPIEXEC_EXECUTABLE}")

starling_test(ranks_test LAUNCHED
  SOURCES main.cpp cluster_test.cpp dense_test.cpp krylov_test.cpp threads_test.cpp
  LIBRARIES MPI::MPI_C system_blas ${cuda_runtime})
# It stands in for some of MPI's functions.
set_target_properties(ranks_test PROPERTIES ENABLE_EXPORTS ON CXX_VISIBILITY_PRESET default)
set(rank_counts 1 2 3 4)
if(STARLING_SANITIZE)  # The others repeat its code, and would take minutes.
  set(rank_counts 2)
endif()
foreach(ranks IN LISTS rank_counts)
  starling_run(ranks_test_${ranks} ENVIRONMENT ${on_one_machine}
               COMMAND "${MPIEXEC_EXECUTABLE}" -n ${ranks} $<TARGET_FILE:ranks_test>)
endforeach()
if(NOT STARLING_SANITIZE)
  starling_run(ranks_test_two_nodes ENVIRONMENT ${on_one_machine} STARPU_SCHED=eager
    COMMAND "${MPIEXEC_EXECUTABLE}" -n 2 env ${two_nodes} $<TARGET_FILE:ranks_test>)
endif()
starling_run(example_distributed ENVIRONMENT ${on_one_machine} STARPU_SCHED=dmda
             COMMAND "${MPIEXEC_EXECUTABLE}" -n 3 $<TARGET_FILE:example_distributed> 700)

starling_test(ranks_exit LAUNCHED SOURCES exit.cpp)
foreach(routine preconditioner progress)
  starling_run(ranks_exit_${routine} ENVIRONMENT ${on_one_machine}
               COMMAND "${MPIEXEC_EXECUTABLE}" -n 2 $<TARGET_FILE:ranks_exit> ${routine})
endforeach()
# The launcher ends the other rank, and calls that a failure.
set_tests_properties(ranks_exit_preconditioner PROPERTIES
  PASS_REGULAR_EXPRESSION "exited cleanly" FAIL_REGULAR_EXPRESSION "Signal:|Sanitizer")

starling_test(ranks_command_test LAUNCHED SOURCES command_test.cpp
              LIBRARIES nlohmann_json::nlohmann_json)
add_dependencies(ranks_command_test starling_command)
starling_run(ranks_command_test ENVIRONMENT ${on_one_machine} COMMAND ranks_command_test)
