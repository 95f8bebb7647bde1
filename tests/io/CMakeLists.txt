find_package(LibArchive REQUIRED)
starling_test(io_test SOURCES formats_test.cpp read_test.cpp trace_test.cpp write_test.cpp
  LIBRARIES nlohmann_json::nlohmann_json LibArchive::LibArchive ZLIB::ZLIB)

# Compiled so that it stays sound; its first lines say how to link it with libFuzzer.
add_library(fuzz_reader OBJECT fuzz_reader.cpp)
starling_may_include(fuzz_reader tests)
