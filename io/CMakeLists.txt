starling_layer(io
  SOURCES fields.cpp header.cpp line_reader.cpp output_file.cpp read.cpp write.cpp
  USES runtime LIBRARIES ZLIB::ZLIB fmt::fmt)
