starling_test(command_test SHARDS 2 SOURCES command_test.cpp files_test.cpp run_test.cpp solve_test.cpp
  least_squares_test.cpp
  LIBRARIES fmt::fmt nlohmann_json::nlohmann_json)
target_compile_definitions(command_test PRIVATE STARLING_CODELETS="${PROJECT_SOURCE_DIR}/codelets")
