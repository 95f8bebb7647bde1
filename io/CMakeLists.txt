find_package(LibArchive 3.3.3 REQUIRED)
starling_layer(io
  SOURCES assemble_arrays.cpp cells.cpp fields.cpp foreign.cpp header.cpp input_file.cpp line_reader.cpp
          npy.cpp read.cpp table.cpp unpacker.cpp trace.cpp trace_json.cpp trace_svg.cpp write.cpp
  USES support perfmodels runtime planning api LIBRARIES LibArchive::LibArchive ZLIB::ZLIB fmt::fmt)
