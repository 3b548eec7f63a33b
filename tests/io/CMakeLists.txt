spikefront_test(io
  archive.cpp container.cpp files.cpp join.cpp npy.cpp openephys.cpp probe.cpp recording.cpp
  spikeglx.cpp stretches.cpp)
# Users leave options out under -Wextra, which this project's own flags would hide.
set_source_files_properties(recording.cpp PROPERTIES COMPILE_OPTIONS -Wmissing-field-initializers)
# The files of expected values are read with the library's own JSON wrapper.
find_package(nlohmann_json REQUIRED)
target_include_directories(test-io PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(test-io PRIVATE spikefront::io nlohmann_json::nlohmann_json)
include(${PROJECT_SOURCE_DIR}/cmake/libdeflate.cmake)
target_link_libraries(test-io PRIVATE spikefront::libdeflate)
target_compile_definitions(test-io PRIVATE
  SPIKEFRONT_ARCHIVE_SEEDS="${PROJECT_SOURCE_DIR}/tests/fuzz/corpus/mtscomp")
