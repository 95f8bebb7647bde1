# Sets STARLING_CUDA, and enables the language, where a toolkit of version 12 or later is found.
option(STARLING_USE_CUDA "Build for GPUs where a CUDA toolkit is found" ON)
option(STARLING_ALL_GPUS "Build for every GPU, as for a package, and not just for those present" OFF)
set(STARLING_CUDA OFF)
set(guessed_gpus 0)
if(NOT STARLING_USE_CUDA)
  return()
endif()

if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
  find_program(CMAKE_CUDA_COMPILER nvcc
               HINTS ${CUDAToolkit_ROOT} ENV CUDA_HOME ENV CUDA_PATH
               PATHS /usr/local/cuda PATH_SUFFIXES bin)
  if(NOT CMAKE_CUDA_COMPILER)
    message(STATUS "No CUDA toolkit found: building for the CPU alone")
    return()
  endif()
elseif(NOT CMAKE_CUDA_COMPILER)
  set(CMAKE_CUDA_COMPILER "$ENV{CUDACXX}")
endif()

execute_process(COMMAND "${CMAKE_CUDA_COMPILER}" --version OUTPUT_VARIABLE nvcc_version)
if(NOT nvcc_version MATCHES "release ([0-9]+)" OR CMAKE_MATCH_1 LESS 12)
  message(STATUS "${CMAKE_CUDA_COMPILER} is older than CUDA 12: building for the CPU alone")
  return()
endif()

# A value that is not the user's is chosen again at each configuration, since the cards may change.
set(our_choice "GPUs to build for, as Starling chose them")
get_property(origin CACHE CMAKE_CUDA_ARCHITECTURES PROPERTY HELPSTRING)
if(STARLING_ALL_GPUS OR origin STREQUAL our_choice OR
   NOT (DEFINED CMAKE_CUDA_ARCHITECTURES OR DEFINED ENV{CUDAARCHS}))
  include("${CMAKE_CURRENT_LIST_DIR}/CudaArchitectures.cmake")
  starling_cuda_architectures(architectures "${CMAKE_CUDA_COMPILER}" ${STARLING_ALL_GPUS})
  set(CMAKE_CUDA_ARCHITECTURES ${architectures} CACHE STRING "${our_choice}" FORCE)
  message(STATUS "Building kernels for ${CMAKE_CUDA_ARCHITECTURES}")
  if(NOT STARLING_ALL_GPUS)
    set(guessed_gpus 1)
  endif()
endif()

set(CMAKE_CUDA_RUNTIME_LIBRARY Shared)  # The one that StarPU and the caller use.
enable_language(CUDA)
# Hopper's own instructions need the target 90a. Its code runs on the same cards as that of 90.
list(TRANSFORM CMAKE_CUDA_ARCHITECTURES REPLACE "^90$" "90-real;90-virtual")
list(TRANSFORM CMAKE_CUDA_ARCHITECTURES REPLACE "^90-real$" "90a-real")
# Debian 12's CMake does not know that nvcc has C++20.
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA_STANDARD 20)
find_package(CUDAToolkit 12 REQUIRED)
list(GET CUDAToolkit_INCLUDE_DIRS 0 STARLING_CUDA_INCLUDE_DIR)
set(STARLING_CUDA ON)
