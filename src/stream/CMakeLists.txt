target_sources(spikefront PRIVATE
  detector.cpp events.cpp noise.cpp pipeline.cpp preprocessor.cpp templates.cpp)

file(GLOB found CONFIGURE_DEPENDS *.cpp)
target_sources(spikefront PRIVATE ${found})
