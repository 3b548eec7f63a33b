target_sources(spikefront PRIVATE
  artefacts.cpp blanking.cpp correction.cpp covariance.cpp filter.cpp fir.cpp hum.cpp
  local_reference.cpp match.cpp matrix.cpp peaks.cpp template_state.cpp units.cpp)
