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
  set_source_files_properties(${streams} PROPERTIES UNITY_GROUP streams)
  file(GLOB on_host src/motion/*.cpp src/ops/*.cpp src/probe/*.cpp)
  set_source_files_properties(${on_host} PROPERTIES UNITY_GROUP on_host)
  list(FILTER on_host INCLUDE REGEX "/(drift_path|fir|kriging|product|template_mover|whitening)\\.cpp")
  list(APPEND on_host src/estimate/feature_basis.cpp src/estimate/unit_smoothing.cpp)
  set_source_files_properties(${on_host} PROPERTIES UNITY_GROUP with_own_eigen)
  file(GLOB clustering src/cluster/*.cpp)
  set_source_files_properties(${clustering} PROPERTIES UNITY_GROUP clustering)
  set_target_properties(spikefront PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  target_compile_options(spikefront PRIVATE ${as_source})
endfunction()
cmake_language(DEFER CALL compile_as_one)
