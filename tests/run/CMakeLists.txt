spikefront_test(run commands.cpp control.cpp)
target_link_libraries(test-run PRIVATE spikefront::run spikefront_test_support)

file(GLOB found CONFIGURE_DEPENDS *.cpp)
target_sources(test-run PRIVATE ${found})
