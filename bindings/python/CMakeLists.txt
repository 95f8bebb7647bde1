# The package `starling`, for the wheel or else in the build folder's python/.
if(NOT SKBUILD)
  set(Python_EXECUTABLE "${STARLING_PYTHON}")
endif()
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

set(sources dense.cpp module.cpp solvers.cpp)
starling_batch(python sources)
nanobind_add_module(starling_python NB_SUPPRESS_WARNINGS ${sources})
starling_may_include(starling_python bindings)
target_link_libraries(starling_python PRIVATE starling)
add_dependencies(starling_python starling_command)  # `python -m starling` runs it.
# The linter checks every source in compile_commands.json, and these are not ours.
set_target_properties(nanobind-static PROPERTIES
  EXPORT_COMPILE_COMMANDS OFF UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

set(package "${PROJECT_BINARY_DIR}/python/starling")
set_target_properties(starling_python PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY "${package}" INSTALL_RPATH "$ORIGIN/${CMAKE_INSTALL_LIBDIR}")

if(SKBUILD)
  include(Wheel.cmake)
else()
  file(MAKE_DIRECTORY "${package}")
  file(GLOB files CONFIGURE_DEPENDS starling/*.py starling/*.pyi starling/py.typed)
  foreach(file IN LISTS files CMAKE_RUNTIME_OUTPUT_DIRECTORY)
    cmake_path(GET file FILENAME name)
    file(CREATE_LINK "${file}" "${package}/${name}" SYMBOLIC)
  endforeach()
endif()
