starling_test(host_test LAUNCHED
  SOURCES binding_test.cpp exit_test.cpp fake_kernel.cpp start_test.cpp variables_test.cpp
  LIBRARIES ${cuda_runtime} ${CMAKE_DL_LIBS})
add_library(host_plugin MODULE plugin.cpp)
add_dependencies(host_test host_plugin)
target_compile_definitions(host_test PRIVATE STARLING_PLUGIN="$<TARGET_FILE:host_plugin>")
# It stands in for some functions of the C library.
set_target_properties(host_test PROPERTIES ENABLE_EXPORTS ON CXX_VISIBILITY_PRESET default)
# An exit in the middle of a call frees nothing.
starling_run(host_test COMMAND host_test ENVIRONMENT ASAN_OPTIONS=detect_leaks=0)
