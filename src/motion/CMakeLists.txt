target_sources(spikefront PRIVATE
  drift.cpp drift_image.cpp drift_path.cpp drift_profiles.cpp drift_raster.cpp drift_steps.cpp
  estimator.cpp)
