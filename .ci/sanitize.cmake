# Included after project() in the sanitizer build. Only the library, where the tests spend their
# time, is optimised: optimising the rest would take longer than running it.
cmake_language(DEFER CALL target_compile_options spikefront PRIVATE -O1)

# The same code is checked as AVX2 and as portable code, and each further target takes as long again.
add_compile_definitions(HWY_BROKEN_TARGETS=HWY_AVX3)

include(${CMAKE_CURRENT_LIST_DIR}/unity.cmake)
