target_sources(spikefront PRIVATE
  detector.cpp events.cpp noise.cpp pipeline.cpp preprocessor.cpp templates.cpp)
