# The three kinds of target: a layer of the library, a program and a test.

add_library(starling_settings INTERFACE)
target_compile_definitions(starling_settings INTERFACE STARLING_CUDA=$<BOOL:${STARLING_CUDA}>)
set(warnings -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion
             -Wno-missing-field-initializers $<$<BOOL:${STARLING_WERROR}>:-Werror>
             $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)  # Takes batched sources for headers.
target_compile_options(starling_settings INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:${warnings}>"
  "$<$<COMPILE_LANG_AND_ID:C,GNU,Clang>:-Wall;-Wextra;-Wpedantic;-Wshadow;-Wconversion>"
  "$<$<COMPILE_LANG_AND_ID:Fortran,GNU>:-Wall;-Wextra;-std=f2018>"
  "$<$<AND:$<COMPILE_LANGUAGE:C,Fortran>,$<BOOL:${STARLING_WERROR}>>:-Werror>"
  "$<$<COMPILE_LANGUAGE:CUDA>:-Wno-deprecated-gpu-targets;--expt-relaxed-constexpr;--extended-lambda>"
  "$<$<AND:$<COMPILE_LANGUAGE:CUDA>,$<BOOL:${STARLING_WERROR}>>:-Werror=all-warnings>")
if(STARLING_SANITIZE)
  set(sanitize -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  target_compile_options(starling_settings INTERFACE "$<$<COMPILE_LANGUAGE:C,CXX>:${sanitize}>")
  target_link_options(starling_settings INTERFACE ${sanitize})
endif()

# Lets `target` include "folder/…" for just these folders. The project's root is on no include
# path, so a layer that reaches upwards does not compile.
function(starling_may_include target)
  foreach(folder IN LISTS ARGN)
    set(root "${PROJECT_BINARY_DIR}/layers/${folder}")
    file(MAKE_DIRECTORY "${root}")
    file(CREATE_LINK "${PROJECT_SOURCE_DIR}/${folder}" "${root}/${folder}" SYMBOLIC)
    target_include_directories(${target} PRIVATE "${root}")
  endforeach()
  target_include_directories(${target} PRIVATE "${PROJECT_SOURCE_DIR}/include")
  target_link_libraries(${target} PRIVATE starling_settings)
endfunction()

# For a shared library. `map` is a linker's version script. The library is never unloaded, since
# workers and handlers outlive a dlclose.
function(starling_export_only target map)
  cmake_path(ABSOLUTE_PATH map)
  target_link_options(${target} PRIVATE
    "LINKER:--version-script=${map}" "LINKER:--no-undefined" "LINKER:-z,nodelete")
  set_target_properties(${target} PROPERTIES
    LINK_DEPENDS "${map}" VERSION ${PROJECT_VERSION} SOVERSION 0)
endfunction()

# starling_layer(name SOURCES … [USES lower layers…] [LIBRARIES outside libraries…])
function(starling_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "SOURCES;USES;LIBRARIES")
  starling_batch(${name} layer_SOURCES)
  add_library(starling_${name} OBJECT ${layer_SOURCES})
  starling_may_include(starling_${name} ${name} ${layer_USES})
  target_link_libraries(starling_${name} PRIVATE ${layer_LIBRARIES})
  target_link_libraries(starling PRIVATE starling_${name})
endfunction()

# starling_program(name [OUTPUT file name] SOURCES … [LIBRARIES …]), on the public API.
function(starling_program name)
  cmake_parse_arguments(PARSE_ARGV 1 program "" "OUTPUT" "SOURCES;LIBRARIES")
  starling_batch(${name} program_SOURCES)
  add_executable(${name} ${program_SOURCES})
  starling_may_include(${name} tools bench examples)
  target_link_libraries(${name} PRIVATE starling ${program_LIBRARIES})
  add_dependencies(programs ${name})
  if(program_OUTPUT)
    set_target_properties(${name} PROPERTIES OUTPUT_NAME ${program_OUTPUT})
  endif()
endfunction()

# starling_test(name [INTERNAL] [LAUNCHED] [SHARDS n] SOURCES … [LIBRARIES …]). An INTERNAL test links
# the layers' objects, whose symbols libstarling hides. A LAUNCHED one needs its own `starling_run`.
function(starling_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "INTERNAL;LAUNCHED" "SHARDS" "SOURCES;LIBRARIES")
  starling_batch(${name} test_SOURCES)
  add_executable(${name} ${test_SOURCES})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/bin")
  starling_may_include(${name} tests)
  if(test_INTERNAL)
    foreach(layer ${STARLING_CORE_LAYERS} calibration)
      starling_may_include(${name} ${layer})
      target_link_libraries(${name} PRIVATE starling_${layer})
    endforeach()
  else()
    target_link_libraries(${name} PRIVATE starling)
  endif()
  target_link_libraries(${name} PRIVATE GTest::gmock GTest::gtest_main ${test_LIBRARIES})
  target_compile_definitions(${name} PRIVATE
    STARLING_MATRICES="${STARLING_MATRICES}" STARLING_COMMAND="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/starling")
  # The references are plain loops; unoptimized, the tests build in half the time.
  target_compile_options(${name} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O0>)
  if(NOT test_LAUNCHED)
    starling_run(${name} SHARDS ${test_SHARDS} COMMAND ${name})
  endif()
endfunction()

# starling_run(name [SHARDS n] COMMAND … [ENVIRONMENT …]): a CTest entry with a model store of its own.
# Shards divide a GoogleTest program's cases among the entries name, name_2, …, which can run at once.
function(starling_run name)
  cmake_parse_arguments(PARSE_ARGV 1 run "" "SHARDS" "COMMAND;ENVIRONMENT")
  if(STARLING_SANITIZE)
    # hwloc's plug-ins leak, and the sanitizer's dlopen forgets the drop-in's run path.
    list(APPEND run_ENVIRONMENT "HWLOC_PLUGINS_PATH=${PROJECT_BINARY_DIR}/none"
                                "LD_LIBRARY_PATH=${CMAKE_LIBRARY_OUTPUT_DIRECTORY}")
  endif()
  if(NOT run_SHARDS)
    set(run_SHARDS 1)
  endif()
  foreach(shard RANGE 1 ${run_SHARDS})
    string(REGEX REPLACE "_1$" "" entry ${name}_${shard})
    set(environment "STARLING_HOME=${PROJECT_BINARY_DIR}/tests/home/${entry}" ${run_ENVIRONMENT})
    add_test(NAME ${entry} COMMAND ${run_COMMAND})
    if(run_SHARDS GREATER 1)
      math(EXPR index "${shard} - 1")
      list(APPEND environment GTEST_TOTAL_SHARDS=${run_SHARDS} GTEST_SHARD_INDEX=${index})
      set_tests_properties(${entry} PROPERTIES COST 100)  # The long ones start first.
    endif()
    set_tests_properties(${entry} PROPERTIES TIMEOUT 600 ENVIRONMENT "${environment}")
  endforeach()
endfunction()
