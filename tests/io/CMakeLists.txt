starling_test(io_test SOURCES read_test.cpp write_test.cpp)
