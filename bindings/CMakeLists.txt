starling_layer(bindings SOURCES c/assemble.cpp c/constructors.cpp c/dense.cpp c/factors.cpp c/runtime.cpp
                                c/solve.cpp c/sparse.cpp c/translate.cpp c/blas3.cpp c/qr.cpp)

# It does not link libstarling, which it loads at its first offload.
set(sources lapack/exports.cpp lapack/finite.cpp lapack/library.cpp lapack/routine.cpp
            lapack/settings.cpp lapack/tally.cpp lapack/threshold.cpp lapack/tracing.cpp lapack/underlying.cpp)
starling_batch(lapack sources)
add_library(starling_lapack SHARED ${sources})
add_library(Starling::lapack ALIAS starling_lapack)
starling_may_include(starling_lapack bindings)
starling_export_only(starling_lapack lapack/exports.map)
target_link_libraries(starling_lapack PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
target_compile_definitions(starling_lapack PRIVATE STARLING_SONAME="$<TARGET_SONAME_FILE_NAME:starling>")
# Or the linker drops a BLAS of which the program calls only routines that we have.
target_link_options(starling_lapack INTERFACE LINKER:--no-as-needed)
set_target_properties(starling_lapack PROPERTIES
  EXPORT_NAME lapack BUILD_RPATH "$ORIGIN" INSTALL_RPATH "$ORIGIN")
add_dependencies(starling_lapack starling)
add_dependencies(programs starling_lapack)

if(CMAKE_Fortran_COMPILER_LOADED)
  add_library(starling_fortran STATIC fortran/starling.F90)
  add_library(Starling::fortran ALIAS starling_fortran)
  set(modules "${CMAKE_CURRENT_BINARY_DIR}/modules")
  set_target_properties(starling_fortran PROPERTIES Fortran_MODULE_DIRECTORY "${modules}")
  target_include_directories(starling_fortran INTERFACE "${modules}")
  target_link_libraries(starling_fortran PUBLIC starling PRIVATE starling_settings)
  add_dependencies(programs starling_fortran)
endif()
