target_sources(spikefront PRIVATE
  bad_channels.cpp channel_labels.cpp feature_basis.cpp flat_columns.cpp noise.cpp noise_windows.cpp
  spike_fits.cpp whitening.cpp)
