# Defines starling_mumps: sequential MUMPS with the orderings that it was built for. They are static
# and hidden, so that MUMPS calls our private BLAS, and its stand-in for MPI replaces nobody's own.
find_path(STARLING_MUMPS_INCLUDE_DIR dmumps_c.h PATH_SUFFIXES MUMPS mumps REQUIRED)
find_path(STARLING_SCOTCH_INCLUDE_DIR scotch.h PATH_SUFFIXES scotch REQUIRED)

add_library(starling_mumps INTERFACE)
target_include_directories(starling_mumps SYSTEM INTERFACE
  "${STARLING_MUMPS_INCLUDE_DIR}" "${STARLING_SCOTCH_INCLUDE_DIR}")
foreach(name smumps dmumps cmumps zmumps mumps_common pord mpiseq esmumps scotch scotcherr)
  find_library(STARLING_${name}_ARCHIVE NAMES lib${name}_seq.a lib${name}.a REQUIRED)
  target_link_libraries(starling_mumps INTERFACE "${STARLING_${name}_ARCHIVE}")
endforeach()
target_link_libraries(starling_mumps INTERFACE starling_blas gfortran)

# Their licence asks for its text beside a built copy. These are the places where Debian keeps it.
function(starling_install_mumps_licences folder)
  install(FILES /usr/share/doc/libmumps-seq-dev/copyright DESTINATION "${folder}/mumps" OPTIONAL)
  install(FILES /usr/share/doc/libscotch-dev/copyright /usr/share/doc/libscotch-dev/CeCILL-C_V1-en.txt.gz
          DESTINATION "${folder}/scotch" OPTIONAL)
endfunction()
