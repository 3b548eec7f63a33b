target_sources(spikefront PRIVATE
  matrices.cpp nearby.cpp neighbours.cpp plausibility.cpp product.cpp whitening.cpp)
