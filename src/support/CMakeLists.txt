target_sources(spikefront PRIVATE
  limits.cpp option_name.cpp)
