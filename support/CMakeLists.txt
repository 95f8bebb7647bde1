starling_layer(support SOURCES atomic_file.cpp LIBRARIES fmt::fmt)
