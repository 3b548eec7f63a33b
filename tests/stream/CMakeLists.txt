spikefront_test(stream
  detector.cpp events.cpp misuse.cpp noise.cpp preprocessor.cpp runs.cpp templates.cpp)
target_link_libraries(test-stream PRIVATE spikefront_test_support)
if(SPIKEFRONT_HAS_CUDA)
  target_sources(test-stream PRIVATE graph.cpp)
  target_link_libraries(test-stream PRIVATE CUDA::cudart_static)
endif()

file(GLOB found CONFIGURE_DEPENDS *.cpp)
list(FILTER found EXCLUDE REGEX /graph.cpp)
target_sources(test-stream PRIVATE ${found})
