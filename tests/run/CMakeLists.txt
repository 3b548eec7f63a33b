spikefront_test(run commands.cpp control.cpp spikes.cpp)
target_link_libraries(test-run PRIVATE spikefront::run spikefront_test_support)
