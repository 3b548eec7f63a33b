# A project of its own, as yours would be:
#     cmake -S docs/examples -B build-examples -DCMAKE_PREFIX_PATH=WHERE_SPIKEFRONT_IS_INSTALLED
#     cmake --build build-examples && ctest --test-dir build-examples
cmake_minimum_required(VERSION 3.25)
project(spikefront_examples LANGUAGES CXX)

set(FETCH_FROM "" CACHE STRING "A git URL to build spikefront from, in place of an installed one")
option(WITH_OWN_KERNEL "Build graph.cu too, which needs nvcc" OFF)

if(FETCH_FROM)
  include(FetchContent)
  FetchContent_Declare(spikefront GIT_REPOSITORY ${FETCH_FROM} GIT_TAG origin/HEAD)
  FetchContent_MakeAvailable(spikefront)
else()
  find_package(spikefront 2.0 REQUIRED COMPONENTS run)
endif()

enable_testing()

add_executable(sorter sorter.cpp)
target_link_libraries(sorter PRIVATE spikefront::run)
add_executable(score score.cpp)
target_link_libraries(score PRIVATE spikefront::io)

foreach(example eigen live)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE spikefront::spikefront)
  add_test(NAME ${example} COMMAND ${example})
endforeach()

# As in a Python or MATLAB extension, the library can be part of a shared one.
add_library(extension MODULE live.cpp)
target_link_libraries(extension PRIVATE spikefront::spikefront)

if(WITH_OWN_KERNEL)
  enable_language(CUDA)
  # CMake 3.25.1 does not know nvcc's flag for C++20.
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
  add_executable(graph graph.cu)
  set_target_properties(graph PROPERTIES CUDA_STANDARD 20)
  target_link_libraries(graph PRIVATE spikefront::spikefront)
  add_test(NAME graph COMMAND graph)
  set_tests_properties(graph PROPERTIES SKIP_RETURN_CODE 77)
endif()
