spikefront_test(stream
  channel_fits.cpp cleaning_fits.cpp detector.cpp events.cpp matcher.cpp mistakes.cpp misuse.cpp
  noise.cpp preprocessor.cpp runs.cpp spikes.cpp templates.cpp)
target_link_libraries(test-stream PRIVATE spikefront_test_support)
if(SPIKEFRONT_HAS_CUDA)
  target_sources(test-stream PRIVATE graph.cpp)
  target_link_libraries(test-stream PRIVATE CUDA::cudart_static)
endif()
