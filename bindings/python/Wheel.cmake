# What the wheel holds beside the Python files. The layout and the run paths are those of
# cmake/Install.cmake. A wheel cannot hold links, so each library is one file, named by its soname.
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME wheel)
set_target_properties(starling starling_lapack PROPERTIES VERSION 0)
install(TARGETS starling_python DESTINATION .)
install(TARGETS starling starling_lapack starling_command LIBRARY NAMELINK_SKIP)

if(NOT STARLING_INSTALLED_STARPU)
  file(GLOB starpu "${starpu_prefix}/lib/libstarpu-1.4.so.*")
  list(FILTER starpu INCLUDE REGEX "\\.so\\.[0-9]+$")
  cmake_path(GET starpu FILENAME soname)
  file(REAL_PATH "${starpu}" starpu)
  install(PROGRAMS "${starpu}" DESTINATION "${STARLING_PRIVATE_DIR}" RENAME "${soname}")
  install(PROGRAMS "${starpu_prefix}/lib/starpu_perfmodel_display" DESTINATION "${STARLING_PRIVATE_DIR}")
  install(FILES "${starpu_prefix}/COPYING.LGPL" ${starpu_patches} DESTINATION share/starpu)
endif()
install(TARGETS blas_user DESTINATION "${STARLING_PRIVATE_DIR}")
starling_install_mumps_licences(share)
