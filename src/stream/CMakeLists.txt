target_sources(spikefront PRIVATE
  detector.cpp events.cpp pipeline.cpp preprocessor.cpp templates.cpp)
