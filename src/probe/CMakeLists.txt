target_sources(spikefront PRIVATE
  kriging.cpp matrices.cpp nearby.cpp neighbours.cpp plausibility.cpp product.cpp
  template_mover.cpp whitening.cpp)
