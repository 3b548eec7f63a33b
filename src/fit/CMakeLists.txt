target_sources(spikefront PRIVATE filter.cpp)
