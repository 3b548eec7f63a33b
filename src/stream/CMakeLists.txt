target_sources(spikefront PRIVATE
  detector.cpp events.cpp noise.cpp pipeline.cpp preprocessor.cpp templates.cpp
  noise_windows.cpp spike_fits.cpp verdicts.cpp whitening.cpp)
