starling_program(starling_command OUTPUT starling
  SOURCES bench.cpp calibrate.cpp info.cpp main.cpp model_summary.cpp
          models.cpp output.cpp ranks.cpp solve.cpp
          inputs.cpp multiply.cpp result_files.cpp
  LIBRARIES starling_bench CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json)
