target_sources(spikefront PRIVATE
  artefacts.cpp bad_channels.cpp blanking.cpp channel_measures.cpp feature_basis.cpp
  flat_columns.cpp hum.cpp noise.cpp noise_windows.cpp sampler.cpp spike_fits.cpp
  unit_smoothing.cpp units.cpp whitening.cpp)
