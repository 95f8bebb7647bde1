# `cmake --install` and CPack. Installed files find each other by relative paths, so the tree can be
# moved.
include(CMakePackageConfigHelpers)

foreach(folder BINDIR LIBDIR INCLUDEDIR DATADIR)
  if(IS_ABSOLUTE "${CMAKE_INSTALL_${folder}}")
    message(FATAL_ERROR "CMAKE_INSTALL_${folder} must be relative to the prefix")
  endif()
endforeach()

# The toolkit's folder is often unknown to the loader. LD_LIBRARY_PATH wins over it.
set(cuda_path "$<$<BOOL:${STARLING_CUDA}>:${CUDAToolkit_LIBRARY_DIR}>")
set_target_properties(starling PROPERTIES INSTALL_RPATH "$ORIGIN/starling;${cuda_path}")
install(TARGETS starling starling_lapack EXPORT Starling)
if(TARGET starling_mpi)
  list(GET MPI_C_LIBRARIES 0 mpi_library)
  cmake_path(GET mpi_library PARENT_PATH mpi_folder)
  set_target_properties(starling_mpi PROPERTIES INSTALL_RPATH "$ORIGIN;${mpi_folder}")
  install(TARGETS starling_mpi DESTINATION "${STARLING_PRIVATE_DIR}")
endif()
install(DIRECTORY include/ TYPE INCLUDE)
set(fortran_source "${CMAKE_INSTALL_DATADIR}/starling/starling.F90")
install(DIRECTORY bindings/fortran/ DESTINATION "${CMAKE_INSTALL_DATADIR}/starling")
set(doc_folder "${CMAKE_INSTALL_DATADIR}/doc/starling")
file(GLOB front_pages *.md)
install(FILES ${front_pages} DESTINATION "${doc_folder}")
# The manual links to examples and headers.
install(DIRECTORY docs examples include DESTINATION "${doc_folder}" PATTERN CMakeLists.txt EXCLUDE)

if(STARLING_PROGRAMS)
  file(RELATIVE_PATH to_libraries "/${CMAKE_INSTALL_BINDIR}" "/${CMAKE_INSTALL_LIBDIR}")
  set_target_properties(starling_command PROPERTIES
    INSTALL_RPATH "$ORIGIN/${to_libraries};${cuda_path}")
  install(TARGETS starling_command)
  install(TARGETS blas_user DESTINATION "${STARLING_PRIVATE_DIR}")
endif()

if(NOT STARLING_INSTALLED_STARPU)
  install(DIRECTORY "${starpu_prefix}/lib/" "${starpu_prefix}/include"
          DESTINATION "${STARLING_PRIVATE_DIR}" USE_SOURCE_PERMISSIONS)
  # Its licence asks for its text, and for our changes.
  install(FILES "${starpu_prefix}/COPYING.LGPL" ${starpu_patches} DESTINATION "${doc_folder}/starpu")
endif()
starling_install_mumps_licences("${doc_folder}")

set(config_folder "${CMAKE_INSTALL_LIBDIR}/cmake/Starling")
install(EXPORT Starling NAMESPACE Starling:: FILE StarlingTargets.cmake
        DESTINATION "${config_folder}")
configure_package_config_file(cmake/StarlingConfig.cmake.in StarlingConfig.cmake
  INSTALL_DESTINATION "${config_folder}" PATH_VARS fortran_source STARLING_PRIVATE_DIR)
# A program keeps working with every later release.
write_basic_package_version_file(StarlingConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES "${PROJECT_BINARY_DIR}/StarlingConfig.cmake"
              "${PROJECT_BINARY_DIR}/StarlingConfigVersion.cmake" DESTINATION "${config_folder}")

file(RELATIVE_PATH to_prefix "/${CMAKE_INSTALL_LIBDIR}/pkgconfig" "/")
string(REGEX REPLACE "/$" "" to_prefix "${to_prefix}")
configure_file(cmake/starling.pc.in starling.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/starling.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ DEB)
  set(CPACK_PACKAGE_NAME starling)
  set(CPACK_PACKAGE_CONTACT "The Starling maintainers")
  set(CPACK_PACKAGE_DESCRIPTION "Dense and sparse products, LU and iterative solvers for C++, C and
Fortran, and a drop-in for programs that call the BLAS and LAPACK.")
  set(CPACK_PACKAGE_FILE_NAME "starling-${PROJECT_VERSION}-${CMAKE_SYSTEM_PROCESSOR}")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION math)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
  configure_file(cmake/CheckPackage.cmake.in CheckPackage.cmake @ONLY)
  set(CPACK_PROJECT_CONFIG_FILE "${PROJECT_BINARY_DIR}/CheckPackage.cmake")
  include(CPack)
endif()
