# Defines spikefront_target(), which gives a target this project's flags.

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

function(spikefront_target target)
  set_target_properties(${target} PROPERTIES
    CXX_STANDARD 20 CXX_EXTENSIONS OFF CUDA_STANDARD 20 CUDA_RUNTIME_LIBRARY Static
    POSITION_INDEPENDENT_CODE ON
    COMPILE_WARNING_AS_ERROR ${SPIKEFRONT_WERROR}
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  # Or an extension that links a static library would export all of it.
  get_target_property(type ${target} TYPE)
  if(type STREQUAL "STATIC_LIBRARY" OR (type STREQUAL "OBJECT_LIBRARY" AND NOT BUILD_SHARED_LIBS))
    set_target_properties(${target} PROPERTIES
      CXX_VISIBILITY_PRESET hidden CUDA_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  endif()
  # The back ends give equal bits only if no compiler fuses a multiply and an add on its own.
  # Options are aggregates whose fields have defaults, so leaving some out is no mistake.
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off;-Wall;-Wextra;-Wno-missing-field-initializers>"
    "$<$<COMPILE_LANGUAGE:CUDA>:--fmad=false;-Xcompiler=-ffp-contract=off,-Wall>")
endfunction()
