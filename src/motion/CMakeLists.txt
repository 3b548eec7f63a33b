target_sources(spikefront PRIVATE
  depth_profile.cpp drift.cpp drift_image.cpp drift_path.cpp drift_profiles.cpp drift_raster.cpp drift_steps.cpp
  estimator.cpp)
