foreach(example cg gemm heat lu)
  starling_program(example_${example} SOURCES ${example}.cpp)
endforeach()
