find_package(LibArchive REQUIRED)
starling_test(io_test SOURCES assemble_test.cpp formats_test.cpp read_test.cpp trace_test.cpp write_test.cpp
  LIBRARIES nlohmann_json::nlohmann_json LibArchive::LibArchive ZLIB::ZLIB)

# Compiled so that it stays sound; its first lines say how to link it with libFuzzer.
add_library(fuzz_reader OBJECT fuzz_reader.cpp)
starling_may_include(fuzz_reader tests)

find_package(Eigen3 3.4 QUIET NO_MODULE)
if(TARGET Eigen3::Eigen)
  starling_test(eigen_test SOURCES eigen_test.cpp LIBRARIES Eigen3::Eigen)
  add_library(eigen_refused OBJECT eigen_refused.cpp)
  starling_may_include(eigen_refused)
  target_link_libraries(eigen_refused PRIVATE Eigen3::Eigen)
  set(misuse 0)
  foreach(advice "Eigen::VectorXd v = a.row" "Eigen::MatrixXd c = a" "Write starling::view")
    math(EXPR misuse "${misuse} + 1")
    add_test(NAME eigen_refused_${misuse}
      COMMAND "${CMAKE_CXX_COMPILER}" -std=c++20 -fsyntax-only -DMISUSE=${misuse}
              "-I${PROJECT_SOURCE_DIR}/include"
              "-I$<TARGET_PROPERTY:Eigen3::Eigen,INTERFACE_INCLUDE_DIRECTORIES>"
              "${CMAKE_CURRENT_SOURCE_DIR}/eigen_refused.cpp")
    set_tests_properties(eigen_refused_${misuse} PROPERTIES PASS_REGULAR_EXPRESSION "${advice}")
  endforeach()
endif()
