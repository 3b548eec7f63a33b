target_sources(spikefront PRIVATE
  blanking.cpp covariance.cpp filter.cpp fir.cpp local_reference.cpp nearby.cpp verdicts.cpp
  matrices.cpp matrix.cpp product.cpp whitening.cpp
  drift.cpp drift_path.cpp drift_raster.cpp features.cpp positions.cpp)
