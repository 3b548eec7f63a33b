target_sources(spikefront PRIVATE
  drift.cpp drift_path.cpp drift_raster.cpp)
