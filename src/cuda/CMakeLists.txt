if(NOT SPIKEFRONT_HAS_CUDA)
  target_sources(spikefront PRIVATE absent.cpp)
  return()
endif()

# The slowest to compile come first.
target_sources(spikefront PRIVATE
  reference.cu filter.cu sort.cu match.cu templates.cu peaks.cu crossings.cu dedup.cu noise.cu convert.cu
  artefacts.cu blanking.cu covariance.cu fir.cu hum.cu local_reference.cu matrix.cu waveforms.cu
  correction.cu list.cu stream.cu context.cpp device.cpp)
target_include_directories(spikefront PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(spikefront SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(spikefront PRIVATE CUDA::cudart_static ${CMAKE_DL_LIBS})
