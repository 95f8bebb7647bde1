starling_layer(perfmodels SOURCES curve.cpp models.cpp)
