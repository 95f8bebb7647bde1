# Just our use of OpenBLAS, for trying another one in seconds.
cmake_minimum_required(VERSION 3.25)
project(BundledLapacke CXX)
set(CMAKE_CXX_STANDARD 20)
set(root "${PROJECT_SOURCE_DIR}/../../..")
set(STARLING_PROGRAMS ON)
find_package(Threads REQUIRED)
include("${root}/cmake/OpenBLAS.cmake")

add_executable(app app.cpp "${root}/codelets/support/blas.cpp"
  "${root}/codelets/support/openblas_hooks.cpp" "${root}/runtime/quota.cpp")
target_include_directories(app PRIVATE "${root}" "${root}/include")
target_compile_definitions(app PRIVATE FMT_HEADER_ONLY)
target_link_libraries(app PRIVATE starling_blas)
