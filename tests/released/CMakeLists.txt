
if(SPIKEFRONT_PROGRAMS)
  add_test(NAME Released.TuningCacheIsListed COMMAND spikefront_bench tune --list)
  set_tests_properties(Released.TuningCacheIsListed PROPERTIES
    ENVIRONMENT SPIKEFRONT_CACHE=${CMAKE_CURRENT_SOURCE_DIR}/1.0/cache
    PASS_REGULAR_EXPRESSION "median +float +channel_major +64 +32768 +0 +0 +0 +512")
endif()
