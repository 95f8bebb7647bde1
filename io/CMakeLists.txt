starling_layer(io
  SOURCES fields.cpp header.cpp line_reader.cpp output_file.cpp read.cpp trace.cpp trace_json.cpp
          trace_svg.cpp write.cpp
  USES perfmodels runtime api LIBRARIES ZLIB::ZLIB fmt::fmt)
