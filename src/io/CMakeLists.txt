option(SPIKEFRONT_MATIO "Read Kilosort .mat probes if matio is found" ON)

find_package(nlohmann_json REQUIRED)
find_package(pugixml REQUIRED)
find_path(UTFCPP_INCLUDE_DIR utf8.h PATH_SUFFIXES utf8cpp REQUIRED)
include(${PROJECT_SOURCE_DIR}/cmake/libdeflate.cmake)
if(NOT TARGET spikefront::libdeflate)
  message(FATAL_ERROR "libdeflate was not found: install libdeflate-dev, or conda's libdeflate")
endif()

add_library(spikefront_io
  column.cpp file.cpp frame_reader.cpp geometry.cpp neuropixels.cpp recording.cpp stream.cpp
  stored_frames.cpp stream_choice.cpp table.cpp text.cpp
  container/formats.cpp container/layouts.cpp
  join/join.cpp join/series.cpp join/timing.cpp
  json/recording.cpp json/value.cpp
  mtscomp/chunks.cpp mtscomp/index.cpp mtscomp/inflater.cpp mtscomp/names.cpp
  npy/array.cpp npy/header.cpp npy/recording.cpp npy/writer.cpp
  openephys/sample_numbers.cpp openephys/settings.cpp openephys/stream.cpp
  probe/json.cpp probe/mat.cpp probe/prb.cpp probe/probe.cpp probe/table.cpp probe/table_header.cpp
  python/literals.cpp
  sorting/params.cpp sorting/sorting.cpp
  spikeglx/catgt.cpp spikeglx/imec.cpp spikeglx/meta.cpp spikeglx/stream.cpp spikeglx/timing.cpp
  stretches/events.cpp stretches/stretches.cpp stretches/table.cpp)
add_library(spikefront::io ALIAS spikefront_io)
spikefront_target(spikefront_io)
set_target_properties(spikefront_io PROPERTIES EXPORT_NAME io)
target_include_directories(spikefront_io PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_include_directories(spikefront_io SYSTEM PRIVATE ${UTFCPP_INCLUDE_DIR})
target_link_libraries(spikefront_io
  PUBLIC spikefront
  PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> pugixml::pugixml spikefront::libdeflate)

set(has_matio OFF)
if(SPIKEFRONT_MATIO)
  find_path(MATIO_INCLUDE_DIR matio.h)
  find_library(MATIO_LIBRARY matio)
  if(MATIO_INCLUDE_DIR AND MATIO_LIBRARY)
    set(has_matio ON)
    target_include_directories(spikefront_io SYSTEM PRIVATE ${MATIO_INCLUDE_DIR})
    target_link_libraries(spikefront_io PRIVATE ${MATIO_LIBRARY})
  else()
    message(STATUS "matio was not found, so .mat probes cannot be read")
  endif()
endif()
set_source_files_properties(probe/mat.cpp PROPERTIES
  COMPILE_DEFINITIONS SPIKEFRONT_HAS_MATIO=$<BOOL:${has_matio}>)
