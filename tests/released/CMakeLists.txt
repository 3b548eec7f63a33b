add_executable(released-api api.cxx)
spikefront_target(released-api)
target_compile_options(released-api PRIVATE -O0)
target_link_libraries(released-api PRIVATE spikefront::io)
add_test(NAME Released.ProgramPrintsTheSame
         COMMAND bash -c [[set -o pipefail && rm -rf "$1" && "$0" "$1" | diff "$2" -]]
                 $<TARGET_FILE:released-api> ${CMAKE_CURRENT_BINARY_DIR}/files
                 ${CMAKE_CURRENT_SOURCE_DIR}/api.txt)

if(SPIKEFRONT_PROGRAMS)
  add_test(NAME Released.TuningCacheIsListed COMMAND spikefront_bench tune --list)
  set_tests_properties(Released.TuningCacheIsListed PROPERTIES
    ENVIRONMENT SPIKEFRONT_CACHE=${CMAKE_CURRENT_SOURCE_DIR}/cache
    PASS_REGULAR_EXPRESSION "median +float +channel_major +64 +32768 +0 +0 +0 +512")
endif()
