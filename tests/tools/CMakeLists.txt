starling_test(command_test SOURCES command_test.cpp files_test.cpp solve_test.cpp
  LIBRARIES fmt::fmt nlohmann_json::nlohmann_json)
# It runs mostly on one core, so it must not be left for last.
set_tests_properties(command_test PROPERTIES COST 100)
