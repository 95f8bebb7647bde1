# Embedded, so that the library needs no data files at run time.
file(GLOB recorded_files CONFIGURE_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/recorded/*.json")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${recorded_files})
set(recordings "")
foreach(recorded_file IN LISTS recorded_files)
  file(READ "${recorded_file}" text)
  string(JSON gpu ERROR_VARIABLE problem GET "${text}" identity gpu)
  if(problem OR gpu STREQUAL "")
    message(FATAL_ERROR "${recorded_file} is not a calibration of a GPU")
  endif()
  string(APPEND recordings "      {R\"json(${gpu})json\", R\"json(${text})json\"},\n")
endforeach()
configure_file(recorded_files.cpp.in recorded_files.cpp @ONLY)

starling_layer(perfmodels
  SOURCES curve.cpp format.cpp models.cpp recorded.cpp starpu_history.cpp store.cpp
          "${CMAKE_CURRENT_BINARY_DIR}/recorded_files.cpp"
  USES support LIBRARIES fmt::fmt nlohmann_json::nlohmann_json)
