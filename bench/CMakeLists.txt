find_package(benchmark 1.7 REQUIRED)
find_package(CLI11 REQUIRED)

add_executable(spikefront_bench main.cpp harness.cpp machine_cpu.cpp match.cpp operations.cpp
  spikes.cpp tune.cpp)
spikefront_target(spikefront_bench)
set_target_properties(spikefront_bench PROPERTIES OUTPUT_NAME spikefront-bench)
target_include_directories(spikefront_bench PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(spikefront_bench PRIVATE
  spikefront::spikefront spikefront::io benchmark::benchmark CLI11::CLI11 TBB::tbb)
# None of the timed work is in these files, and optimising them takes long.
set_source_files_properties(main.cpp match.cpp operations.cpp spikes.cpp
  PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-Og>)
if(SPIKEFRONT_HAS_CUDA)
  target_sources(spikefront_bench PRIVATE latency.cpp machine_cuda.cu)
  target_link_libraries(spikefront_bench PRIVATE CUDA::cudart_static)
endif()

target_sources(spikefront_bench PRIVATE file.cpp)
target_link_libraries(spikefront_bench PRIVATE spikefront::run)

add_executable(read-frames peers/read_frames.cpp)
spikefront_target(read-frames)
target_include_directories(read-frames PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(read-frames PRIVATE spikefront::io TBB::tbb)
