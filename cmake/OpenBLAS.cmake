# Defines starling_blas: a private, static OpenBLAS with LAPACKE. OpenBLAS's thread count is
# process-wide, so making a shared copy serial for our workers would make the caller's serial too.
find_library(STARLING_OPENBLAS_ARCHIVE libopenblas.a PATH_SUFFIXES openblas-pthread REQUIRED)
find_path(STARLING_OPENBLAS_INCLUDE_DIR openblas_config.h
          PATH_SUFFIXES openblas-pthread openblas REQUIRED)
find_path(STARLING_LAPACKE_INCLUDE_DIR lapacke.h HINTS "${STARLING_OPENBLAS_INCLUDE_DIR}" REQUIRED)
# Debian packs LAPACKE apart. OpenBLAS's own build bundles it.
find_library(STARLING_LAPACKE_ARCHIVE NAMES liblapacke.a libopenblas.a NAMES_PER_DIR REQUIRED)

add_library(starling_blas INTERFACE)
target_include_directories(starling_blas SYSTEM INTERFACE
  "${STARLING_OPENBLAS_INCLUDE_DIR}" "${STARLING_LAPACKE_INCLUDE_DIR}")
# LAPACK's QR joins strings, which takes Fortran's runtime.
target_link_libraries(starling_blas INTERFACE
  "${STARLING_LAPACKE_ARCHIVE}" "${STARLING_OPENBLAS_ARCHIVE}" gfortran Threads::Threads m)
target_link_options(starling_blas INTERFACE "LINKER:--exclude-libs,ALL")
foreach(name getenv blas_memory_alloc blas_memory_free gotoblas_dynamic_quit)
  target_link_options(starling_blas INTERFACE "LINKER:--wrap=${name}")  # codelets/support/openblas_hooks.cpp
endforeach()

if(STARLING_PROGRAMS)
  # The ordinary shared, threaded one: the benchmark's peer and the tests' reference.
  find_library(STARLING_OPENBLAS_SHARED openblas PATH_SUFFIXES openblas-pthread REQUIRED)
  find_library(STARLING_LAPACKE_SHARED NAMES lapacke openblas NAMES_PER_DIR REQUIRED)
  add_library(system_blas INTERFACE)
  target_include_directories(system_blas SYSTEM INTERFACE
    "${STARLING_OPENBLAS_INCLUDE_DIR}" "${STARLING_LAPACKE_INCLUDE_DIR}")
  target_link_libraries(system_blas INTERFACE
    "${STARLING_LAPACKE_SHARED}" "${STARLING_OPENBLAS_SHARED}")
endif()
