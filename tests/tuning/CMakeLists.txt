spikefront_test(tuning cache.cpp candidates.cpp choice.cpp)
target_link_libraries(test-tuning PRIVATE spikefront_test_support)
if(SPIKEFRONT_HAS_CUDA)
  target_link_libraries(test-tuning PRIVATE CUDA::cudart_static)
endif()

if(SPIKEFRONT_PROGRAMS)
  add_test(NAME Bench.RunsAndTunes
           COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/program.sh $<TARGET_FILE:spikefront_bench>)
endif()
