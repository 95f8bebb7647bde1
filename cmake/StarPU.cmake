# Defines StarPU::StarPU: our pinned and patched build, or one that is already installed. Ours also
# gives StarPU::MPI, where MPI is found.
option(STARLING_INSTALLED_STARPU "Use the StarPU 1.4 that pkg-config finds" OFF)
set(STARLING_STARPU_ARCHIVE "" CACHE FILEPATH "StarPU 1.4.7's source archive, for offline builds")
set(STARLING_STARPU_DIR "${PROJECT_BINARY_DIR}/starpu" CACHE PATH
    "Where StarPU is built; several build trees may share it")

if(STARLING_INSTALLED_STARPU)
  pkg_check_modules(StarPU REQUIRED IMPORTED_TARGET starpu-1.4)
  add_library(StarPU::StarPU ALIAS PkgConfig::StarPU)
  find_program(STARLING_STARPU_SAMPLER starpu_machine_display HINTS "${StarPU_PREFIX}/bin" REQUIRED)
  return()
endif()

if(STARLING_CUDA)
  set(starpu_options
      "--with-cuda-include-dir=${STARLING_CUDA_INCLUDE_DIR}"
      "--with-cuda-lib-dir=${CUDAToolkit_LIBRARY_DIR}"
      "NVCC=${CMAKE_CUDA_COMPILER}")
else()
  set(starpu_options --disable-cuda)
endif()

if(STARLING_USE_MPI)
  find_package(MPI 3 COMPONENTS C)
endif()
if(STARLING_USE_MPI AND MPI_FOUND)
  list(APPEND starpu_options --enable-mpi "--with-mpicc=${MPI_C_COMPILER}")
else()
  list(APPEND starpu_options --disable-mpi)
endif()

# At configure time, so that the rest of the build sees an ordinary library.
file(GLOB starpu_patches "${CMAKE_CURRENT_LIST_DIR}/patches/*.patch")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
             ${starpu_patches} "${CMAKE_CURRENT_LIST_DIR}/build-starpu")
execute_process(
  COMMAND "${CMAKE_CURRENT_LIST_DIR}/build-starpu" "${STARLING_STARPU_DIR}"
          "${STARLING_STARPU_ARCHIVE}" ${starpu_options}
  COMMAND_ERROR_IS_FATAL ANY)

set(starpu_prefix "${STARLING_STARPU_DIR}/install")
add_library(StarPU::StarPU SHARED IMPORTED)
set_target_properties(StarPU::StarPU PROPERTIES
  IMPORTED_LOCATION "${starpu_prefix}/lib/libstarpu-1.4.so"
  INTERFACE_INCLUDE_DIRECTORIES "${starpu_prefix}/include"
  INTERFACE_LINK_LIBRARIES "PkgConfig::hwloc;Threads::Threads")
if(STARLING_USE_MPI AND MPI_FOUND)
  add_library(StarPU::MPI SHARED IMPORTED)
  set_target_properties(StarPU::MPI PROPERTIES
    IMPORTED_LOCATION "${starpu_prefix}/lib/libstarpumpi-1.4.so"
    INTERFACE_LINK_LIBRARIES "StarPU::StarPU;MPI::MPI_C")
  set_property(TARGET MPI::MPI_C APPEND PROPERTY
               INTERFACE_COMPILE_DEFINITIONS OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
endif()
