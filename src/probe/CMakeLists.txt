target_sources(spikefront PRIVATE
  matrices.cpp nearby.cpp neighbours.cpp product.cpp whitening.cpp)
