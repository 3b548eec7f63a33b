target_sources(spikefront PRIVATE
  detector.cpp events.cpp matcher.cpp options.cpp pipeline.cpp preprocessor.cpp templates.cpp)
