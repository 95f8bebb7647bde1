# For scripts/test-threads. Only the two layers under test are compiled again for ThreadSanitizer.
# They come first, so that the linker takes their copies of inline functions.
set(sources graph_test.cpp quota_test.cpp sites_test.cpp team_test.cpp)
starling_batch(threads_test sources)
add_executable(threads_test EXCLUDE_FROM_ALL ${sources})
foreach(layer perfmodels runtime)
  get_target_property(sources starling_${layer} SOURCES)
  list(TRANSFORM sources PREPEND "${PROJECT_SOURCE_DIR}/${layer}/" REGEX "^[^/]")
  target_sources(threads_test PRIVATE ${sources})
  get_target_property(libraries starling_${layer} LINK_LIBRARIES)
  target_link_libraries(threads_test PRIVATE ${libraries})
  target_compile_definitions(threads_test PRIVATE
                             $<TARGET_PROPERTY:starling_${layer},COMPILE_DEFINITIONS>)
endforeach()
starling_may_include(threads_test tests perfmodels runtime codelets algorithms api)
target_link_libraries(threads_test PRIVATE
  starling_codelets starling_algorithms starling_api GTest::gmock GTest::gtest_main)
target_compile_definitions(threads_test PRIVATE STARLING_MATRICES="${STARLING_MATRICES}")
target_compile_options(threads_test PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-O0;-g1;-fsanitize=thread>")
target_link_options(threads_test PRIVATE -fsanitize=thread)
set_target_properties(threads_test PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/bin" EXPORT_COMPILE_COMMANDS OFF)
