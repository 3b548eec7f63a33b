target_sources(spikefront PRIVATE
  cluster.cpp components.cpp isocut.cpp isosplit.cpp join.cpp likeness.cpp merge.cpp split.cpp)
