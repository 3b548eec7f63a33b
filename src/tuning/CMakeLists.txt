target_sources(spikefront PRIVATE tuner.cpp cache.cpp variants.cpp)
