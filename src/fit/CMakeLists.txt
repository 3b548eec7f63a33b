target_sources(spikefront PRIVATE filter.cpp)

file(GLOB found CONFIGURE_DEPENDS *.cpp)
target_sources(spikefront PRIVATE ${found})
