# Included after project() in CI's builds. The files of each of these targets instantiate the same
# templates, so each is compiled as one, and their private names must not clash. The checks `fetch`
# and `alone` compile them file by file.
function(compile_as_one)
  # g++ takes a source file that is included for a header.
  set(as_source $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
  foreach(target spikefront_io spikefront_run spikefront_program spikefront_test_support
                 test-cli test-io test-operations test-run test-stream test-tuning)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
    target_compile_options(${target} PRIVATE ${as_source})
  endforeach()
  file(GLOB streams src/stream/*.cpp src/estimate/*.cpp)
  list(FILTER streams EXCLUDE REGEX feature_basis)  # It has an Eigen of its own.
  set_source_files_properties(${streams} PROPERTIES UNITY_GROUP streams)
  set_target_properties(spikefront PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  target_compile_options(spikefront PRIVATE ${as_source})
endfunction()
cmake_language(DEFER CALL compile_as_one)
