starling_layer(calibration
  SOURCES calibrate.cpp tuning.cpp warm_up.cpp workloads.cpp
  USES perfmodels runtime codelets algorithms planning api LIBRARIES fmt::fmt)
