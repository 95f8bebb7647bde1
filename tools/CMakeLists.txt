starling_program(starling_command OUTPUT starling
  SOURCES bench.cpp calibrate.cpp info.cpp main.cpp model_summary.cpp
          models.cpp output.cpp ranks.cpp solve.cpp
          inputs.cpp least_squares.cpp multiply.cpp result_files.cpp run.cpp
  LIBRARIES starling_bench CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json)
target_compile_definitions(starling_command PRIVATE
  STARLING_DROP_IN="$<TARGET_SONAME_FILE_NAME:starling_lapack>")
add_dependencies(starling_command starling_lapack)
