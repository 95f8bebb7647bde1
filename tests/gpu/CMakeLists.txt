set(sources arithmetic_test.cpp fork_test.cpp)
if(STARLING_CUDA)
  list(APPEND sources capture_test.cpp devices_test.cpp errors_test.cpp injection.cpp
                      memory_test.cpp ${test_kernels})
endif()
starling_test(gpu_test SOURCES ${sources} LIBRARIES ${cuda_runtime} ${CMAKE_DL_LIBS})
# Its definitions of CUDA's functions stand before the real ones, for libstarling and StarPU too.
set_target_properties(gpu_test PROPERTIES ENABLE_EXPORTS TRUE)
# Some cases fill the GPU.
set_tests_properties(gpu_test PROPERTIES RUN_SERIAL TRUE)
