foreach(example cg gemm heat lu projection)
  starling_program(example_${example} SOURCES ${example}.cpp)
endforeach()
