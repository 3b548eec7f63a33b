find_package(GTest REQUIRED)

# The oracle, the test data and the fixtures.
add_library(spikefront_test_support STATIC
  support/chain.cpp support/filter.cpp support/fixture.cpp support/oracle.cpp
  support/placement.cpp support/random.cpp support/signals.cpp
  support/blanking.cpp support/cleaning.cpp support/interference.cpp support/matching.cpp
  support/spikes.cpp)
spikefront_target(spikefront_test_support)
target_include_directories(spikefront_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}
                                                          ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(spikefront_test_support PUBLIC spikefront::spikefront GTest::gtest)
target_compile_options(spikefront_test_support PRIVATE -O1)

# spikefront_test(NAME SOURCES...) builds bin/test-NAME and registers it with CTest.
function(spikefront_test name)
  add_executable(test-${name} ${ARGN})
  spikefront_target(test-${name})
  target_include_directories(test-${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(test-${name} PRIVATE spikefront::spikefront GTest::gtest_main)
  # Tests take far longer to optimise than to run.
  target_compile_options(test-${name} PRIVATE $<$<AND:$<CONFIG:Release>,$<COMPILE_LANGUAGE:CXX>>:-Og>)
  gtest_discover_tests(test-${name} DISCOVERY_MODE PRE_TEST)
endfunction()
include(GoogleTest)

spikefront_test(operations
  cluster/cluster.cpp cluster/isosplit.cpp cluster/join.cpp cluster/sampler.cpp
  core/containers.cpp core/context.cpp core/interop.cpp core/lifetimes.cpp core/limits.cpp
  core/list.cpp cpu/spikes_simd.cpp motion/drift.cpp ops/artefacts.cpp ops/blanking.cpp
  ops/convert.cpp ops/correction.cpp ops/hum.cpp ops/match.cpp
  ops/covariance.cpp ops/crossings.cpp ops/dedup.cpp ops/filter.cpp ops/filter_design.cpp
  ops/fir.cpp ops/local_reference.cpp ops/matrix.cpp ops/noise.cpp ops/peaks.cpp ops/reference.cpp
  ops/spikes.cpp ops/templates.cpp probe/probe.cpp)
target_link_libraries(test-operations PRIVATE spikefront_test_support hwy::hwy)

spikefront_test(fast-math cpu/fast_math.cpp)
target_compile_options(test-fast-math PRIVATE -ffast-math -ffp-contract=fast -O2)
target_link_options(test-fast-math PRIVATE -ffast-math)

# What the compiler says about a user's file, which has flags of its own.
set(includes $<TARGET_PROPERTY:spikefront,INTERFACE_INCLUDE_DIRECTORIES>)
add_test(NAME Compiler.WarnsOfMistakesAndOfNothingElse
         COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/core/warnings.sh
                 ${CMAKE_CURRENT_SOURCE_DIR}/core/warnings.cxx ${CMAKE_CXX_COMPILER}
                 -I${PROJECT_SOURCE_DIR}/include "-idirafter$<JOIN:${includes},;-idirafter>"
         COMMAND_EXPAND_LISTS)

spikefront_test(simd-targets cpu/simd_targets.cpp)
target_link_libraries(test-simd-targets PRIVATE spikefront_test_support hwy::hwy TBB::tbb)

if(SPIKEFRONT_HAS_CUDA)
  target_sources(test-operations PRIVATE cuda/huge.cpp)
  spikefront_test(cuda core/interop.cu cuda/device.cu cuda/inverse_root.cu cuda/sample_clock.cu)
  target_include_directories(test-cuda PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(test-cuda PRIVATE spikefront_test_support)
endif()

add_subdirectory(io)
add_subdirectory(fuzz)
add_subdirectory(released)
add_subdirectory(run)
add_subdirectory(stream)
add_subdirectory(tuning)
if(SPIKEFRONT_PROGRAMS)
  add_subdirectory(cli)
endif()

if(SPIKEFRONT_HAS_CUDA)
  # A block gets 64 KB of shared memory on sm_75, and 99 of the 100 KB on sm_86, sm_89 and sm_120.
  foreach(kilobytes 64 99)
    foreach(name operations stream tuning)
      set(test SharedMemoryOf${kilobytes}KB.${name}OnDevice)
      add_test(NAME ${test} COMMAND test-${name} --gtest_filter=*Device*:-*Huge*)
      set_tests_properties(${test} PROPERTIES ENVIRONMENT SPIKEFRONT_TEST_SHARED_KB=${kilobytes}
                                              SKIP_REGULAR_EXPRESSION "no GPU: ")
    endforeach()
  endforeach()

  add_executable(example-graph ${PROJECT_SOURCE_DIR}/docs/examples/graph.cu)
  spikefront_target(example-graph)
  target_link_libraries(example-graph PRIVATE spikefront::spikefront)
  add_test(NAME Example.GraphOnDevice COMMAND example-graph)
  set_tests_properties(Example.GraphOnDevice PROPERTIES SKIP_RETURN_CODE 77)
endif()
