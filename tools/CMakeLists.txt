starling_program(starling_command OUTPUT starling
  SOURCES accuracy.cpp bench.cpp info.cpp main.cpp method.cpp multiply.cpp output.cpp solve.cpp
  LIBRARIES starling_bench CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json)
