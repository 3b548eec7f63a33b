target_sources(spikefront PRIVATE
  blanking.cpp covariance.cpp filter.cpp fir.cpp matrix.cpp peaks.cpp template_state.cpp)
