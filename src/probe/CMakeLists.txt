target_sources(spikefront PRIVATE
  kriging.cpp matrices.cpp nearby.cpp neighbours.cpp plausibility.cpp product.cpp whitening.cpp)
