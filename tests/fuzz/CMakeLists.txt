# With SPIKEFRONT_FUZZ, bin/fuzz-NAME is a libFuzzer program:
#     CXX=clang++ cmake -B fuzz -DSPIKEFRONT_FUZZ=ON && cmake --build fuzz --target fuzz-npy
#     mkdir found && fuzz/bin/fuzz-npy -max_total_time=600 found tests/fuzz/corpus/npy
# Without it, the same program replays the files in corpus/NAME, and fails if it refuses one that is
# not named refused*. CTest runs it on those files in either case.
option(SPIKEFRONT_FUZZ "Build the fuzz targets with libFuzzer, which needs clang" OFF)

add_library(spikefront_fuzz_support OBJECT scratch.cpp)
spikefront_target(spikefront_fuzz_support)
if(SPIKEFRONT_FUZZ)
  set(sanitize -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
  target_compile_options(spikefront_io PRIVATE ${sanitize})
  target_compile_definitions(spikefront_io PRIVATE _GLIBCXX_ASSERTIONS)
  set_source_files_properties(${PROJECT_SOURCE_DIR}/src/tuning/cache.cpp
                              TARGET_DIRECTORY spikefront PROPERTIES COMPILE_OPTIONS "${sanitize}")
  target_link_options(spikefront PUBLIC $<BUILD_INTERFACE:-fsanitize=address,undefined>)
  target_compile_options(spikefront_fuzz_support INTERFACE ${sanitize})
  target_link_options(spikefront_fuzz_support INTERFACE -fsanitize=fuzzer)
else()
  target_sources(spikefront_fuzz_support PRIVATE replay.cpp)
endif()

function(spikefront_fuzzer name library)
  add_executable(fuzz-${name} ${name}.cpp)
  spikefront_target(fuzz-${name})
  target_link_libraries(fuzz-${name} PRIVATE ${library} spikefront_fuzz_support)
  file(GLOB inputs CONFIGURE_DEPENDS corpus/${name}/*)
  add_test(NAME Fuzz.${name} COMMAND fuzz-${name} ${inputs})
endfunction()

spikefront_fuzzer(container spikefront::io)
spikefront_fuzzer(mtscomp spikefront::io)
spikefront_fuzzer(npy spikefront::io)
spikefront_fuzzer(openephys spikefront::io)
spikefront_fuzzer(probe spikefront::io)
spikefront_fuzzer(python spikefront::io)
spikefront_fuzzer(spikeglx spikefront::io)
spikefront_fuzzer(stretches spikefront::io)
spikefront_fuzzer(tuning_cache spikefront::spikefront)
target_include_directories(fuzz-tuning_cache PRIVATE ${PROJECT_SOURCE_DIR}/src)
