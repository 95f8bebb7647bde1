# For scripts/test-threads. The layers that these tests reach are compiled again, unoptimized: where
# ThreadSanitizer cannot see a reference count, it takes the last owner's `delete` for a race.
set(sources graph_test.cpp quota_test.cpp locality_test.cpp team_test.cpp)
starling_batch(threads_test sources)
add_executable(threads_test EXCLUDE_FROM_ALL ${sources})
foreach(layer ${STARLING_CORE_LAYERS} calibration)
  get_target_property(sources starling_${layer} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  list(TRANSFORM sources PREPEND "${PROJECT_SOURCE_DIR}/${layer}/" REGEX "^[^/]")
  target_sources(threads_test PRIVATE ${sources})
  starling_may_include(threads_test ${layer})
  target_compile_definitions(threads_test PRIVATE
                             $<TARGET_PROPERTY:starling_${layer},COMPILE_DEFINITIONS>)
  # The kernels are linked as they are, and last, so that their inline functions are not the ones used.
  get_target_property(libraries starling_${layer} LINK_LIBRARIES)
  target_link_libraries(threads_test PRIVATE
    "$<FILTER:$<TARGET_OBJECTS:starling_${layer}>,INCLUDE,cu.o$>")
  list(APPEND outside_libraries ${libraries})
  add_dependencies(threads_test starling_${layer})
endforeach()
starling_may_include(threads_test tests)
target_link_libraries(threads_test PRIVATE ${outside_libraries} GTest::gmock GTest::gtest_main)
target_compile_definitions(threads_test PRIVATE STARLING_MATRICES="${STARLING_MATRICES}")
target_compile_options(threads_test PRIVATE -O0 -g1 -fsanitize=thread)
target_link_options(threads_test PRIVATE -fsanitize=thread)
set_target_properties(threads_test PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/bin" EXPORT_COMPILE_COMMANDS OFF)
