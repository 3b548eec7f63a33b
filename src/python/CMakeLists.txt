# The Python package, as scikit-build-core builds it. It builds the library too, unless
# SPIKEFRONT_PREFIX names an installation of this same source.
cmake_minimum_required(VERSION 3.25)
project(spikefront_python LANGUAGES CXX)

cmake_path(SET root NORMALIZE ${PROJECT_SOURCE_DIR}/../..)
if(SPIKEFRONT_PREFIX)
  find_package(spikefront REQUIRED COMPONENTS run PATHS ${SPIKEFRONT_PREFIX} NO_DEFAULT_PATH)
  set(program ${SPIKEFRONT_PREFIX}/bin/spikefront)
else()
  set(SPIKEFRONT_COMMAND_ALONE ON)
  add_subdirectory(${root} library)
  set(program $<TARGET_FILE:spikefront_program>)
endif()

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
find_package(nanobind REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(TBB REQUIRED)

nanobind_add_module(_core STABLE_ABI NB_SUPPRESS_WARNINGS NB_DOMAIN spikefront
  bindings/arguments.cpp bindings/call.cpp bindings/cleaning.cpp bindings/module.cpp
  bindings/runs.cpp bindings/spikes.cpp bindings/steps.cpp bindings/streams.cpp
  bindings/tables.cpp bindings/traces.cpp bindings/units.cpp)
target_include_directories(_core PRIVATE ${root}/src)
target_compile_options(_core PRIVATE -Wall -Wextra -Wno-missing-field-initializers)
target_link_libraries(_core PRIVATE spikefront::run nlohmann_json::nlohmann_json TBB::tbb)
# Or the CUDA runtime inside would meet the one that PyTorch or CuPy has loaded.
target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(_core PROPERTIES
  CXX_STANDARD 20 CXX_EXTENSIONS OFF INSTALL_RPATH_USE_LINK_PATH ON
  UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 COMPILE_WARNING_AS_ERROR "${SPIKEFRONT_WERROR}")

install(TARGETS _core DESTINATION spikefront)
# As a script, the program would get a launcher from auditwheel that fails after `pip install --user`.
install(PROGRAMS ${program} DESTINATION spikefront/bin)
install(PROGRAMS command.py DESTINATION ${SKBUILD_SCRIPTS_DIR} RENAME spikefront)
install(FILES ${root}/LICENSE DESTINATION ${SKBUILD_METADATA_DIR}/licenses)
