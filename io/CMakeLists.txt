starling_layer(io
  SOURCES fields.cpp header.cpp line_reader.cpp memory_limit.cpp output_file.cpp read.cpp write.cpp
  LIBRARIES ZLIB::ZLIB fmt::fmt)
