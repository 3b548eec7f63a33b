# Included after project() in the sanitizer build. Only the library, where the tests spend their
# time, is optimised: optimising the rest would take longer than running it.
cmake_language(DEFER CALL target_compile_options spikefront PRIVATE -O1)

# The files of these targets instantiate the same templates, so each is compiled as one.
cmake_language(DEFER CALL set_target_properties
  spikefront_program test-cli test-io test-run test-stream
  PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
