target_sources(spikefront PRIVATE
  context.cpp memory.cpp parallel.cpp tiles.cpp select.cpp stream.cpp
  convert.cpp crossings.cpp dedup.cpp filter.cpp noise.cpp peaks.cpp reference.cpp templates.cpp
  artefacts.cpp blanking.cpp covariance.cpp fir.cpp hum.cpp local_reference.cpp matrix.cpp
  correction.cpp drift.cpp features.cpp match.cpp positions.cpp waveforms.cpp)
target_include_directories(spikefront PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(spikefront PRIVATE hwy::hwy TBB::tbb)

# Only the targets that dispatch.hpp knows. The others lack a fused multiply-add, or add nothing here.
target_compile_definitions(spikefront PRIVATE
  "$<$<COMPILE_LANGUAGE:CXX>:HWY_DISABLED_TARGETS=~(HWY_AVX3|HWY_AVX2|HWY_NEON|HWY_EMU128|HWY_SCALAR)>")
