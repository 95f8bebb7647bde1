# Linked before the BLAS, and without libstarling, as a user's program would be.
starling_test(drop_in_test SOURCES drop_in_test.cpp guest.cpp ../guest_test.cpp ${test_kernels}
  LIBRARIES $<TARGET_FILE:starling_lapack> system_blas ${cuda_runtime} ${CMAKE_DL_LIBS})
target_link_options(drop_in_test PRIVATE LINKER:--as-needed)
add_dependencies(drop_in_test starling_lapack)

if(TARGET starling_fortran)
  foreach(name fortran_test fortran_dense_test)
    add_executable(${name} ${name}.f90)
    target_link_libraries(${name} PRIVATE starling_fortran starling_settings)
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/bin")
    starling_run(${name} COMMAND ${name})
  endforeach()
  starling_run(example_projection_fortran COMMAND example_projection_fortran 1000)
endif()
starling_run(example_solve_c COMMAND example_solve_c)

if(TARGET starling_python)
  starling_run(python
    COMMAND "${STARLING_PYTHON}" -B -m pytest -q -p no:cacheprovider "${CMAKE_CURRENT_SOURCE_DIR}/python"
    ENVIRONMENT "PYTHONPATH=${PROJECT_BINARY_DIR}/python")
endif()

# A sanitized library cannot be preloaded into a program that is not.
if(NOT STARLING_SANITIZE)
  set(drop_in $<TARGET_FILE:starling_lapack>)
  foreach(x s d c z)
    starling_run(netlib_${x} COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/netlib" ${drop_in} ${x})
  endforeach()
  starling_run(numpy COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/numpy" ${drop_in})
  starling_run(wheels COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/wheels" $<TARGET_FILE:starling_command>)
  set_tests_properties(netlib_s netlib_d netlib_c netlib_z numpy wheels PROPERTIES SKIP_RETURN_CODE 77)
  find_program(STARLING_JAVA java)
  find_file(STARLING_JNA jna.jar PATH_SUFFIXES share/java)
  if(STARLING_JAVA AND STARLING_JNA)
    starling_run(example_java COMMAND "${STARLING_JAVA}" -cp "${STARLING_JNA}"
      -Djna.library.path=$<TARGET_FILE_DIR:starling> "${PROJECT_SOURCE_DIR}/examples/SparseSolve.java")
  endif()
  find_library(STARLING_ILP64_LAPACK NAMES liblapack64.so.3)
  find_library(STARLING_ILP64_BLAS NAMES libblas64.so.3)
  if(STARLING_ILP64_LAPACK AND STARLING_ILP64_BLAS)
    starling_test(ilp64_test LAUNCHED SOURCES ilp64_test.cpp
                  LIBRARIES ${STARLING_ILP64_LAPACK} ${STARLING_ILP64_BLAS})
    starling_run(ilp64_test COMMAND ilp64_test ENVIRONMENT LD_PRELOAD=${drop_in} STARLING_OFFLOAD_MIN=0)
  endif()
  foreach(routine dgemm dgesv)
    starling_run(bench_${routine} COMMAND starling_command bench ${routine} --n 200 --repeat 1)
  endforeach()
endif()
