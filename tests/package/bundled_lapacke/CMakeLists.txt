# Just our use of OpenBLAS, for trying another one in seconds.
cmake_minimum_required(VERSION 3.25)
project(BundledLapacke CXX)
set(CMAKE_CXX_STANDARD 20)
set(root "${PROJECT_SOURCE_DIR}/../../..")
set(STARLING_PROGRAMS ON)
find_package(Threads REQUIRED)
include("${root}/cmake/OpenBLAS.cmake")

add_executable(app app.cpp "${root}/codelets/blas.cpp" "${root}/codelets/openblas_hooks.cpp")
target_include_directories(app PRIVATE "${root}" "${root}/include")
target_link_libraries(app PRIVATE starling_blas)
