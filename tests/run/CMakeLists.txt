spikefront_test(run archives.cpp commands.cpp control.cpp spikes.cpp)
target_link_libraries(test-run PRIVATE spikefront::run spikefront_test_support)
include(${PROJECT_SOURCE_DIR}/cmake/libdeflate.cmake)
target_link_libraries(test-run PRIVATE spikefront::libdeflate)
