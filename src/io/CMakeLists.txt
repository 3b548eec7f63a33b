option(SPIKEFRONT_MATIO "Read Kilosort .mat probes if matio is found" ON)

find_package(nlohmann_json REQUIRED)
find_package(pugixml REQUIRED)
find_path(UTFCPP_INCLUDE_DIR utf8.h PATH_SUFFIXES utf8cpp REQUIRED)
include(${PROJECT_SOURCE_DIR}/cmake/libdeflate.cmake)
if(NOT TARGET spikefront::libdeflate)
  message(FATAL_ERROR "libdeflate was not found: install libdeflate-dev, or conda's libdeflate")
endif()

add_library(spikefront_io
  base/column.cpp base/file.cpp base/json.cpp base/text.cpp
  formats/container/formats.cpp formats/container/layouts.cpp formats/mtscomp/chunks.cpp
  formats/mtscomp/index.cpp formats/mtscomp/inflater.cpp formats/mtscomp/names.cpp
  formats/neuropixels.cpp formats/npy.cpp formats/openephys/sample_numbers.cpp
  formats/openephys/settings.cpp formats/openephys/stream.cpp formats/recording_json.cpp
  formats/spikeglx/catgt.cpp formats/spikeglx/imec.cpp formats/spikeglx/meta.cpp
  formats/spikeglx/stream.cpp formats/spikeglx/timing.cpp
  frames/frame_reader.cpp frames/stored_frames.cpp
  intervals/events.cpp intervals/intervals.cpp intervals/table.cpp motion/stored_drift.cpp
  open/join.cpp open/recording.cpp open/series.cpp open/stream.cpp open/stream_choice.cpp
  open/timing.cpp
  parse/header.cpp parse/literals.cpp parse/npy_array.cpp parse/npy_header.cpp parse/npy_writer.cpp
  parse/table.cpp
  probe/json.cpp probe/mat.cpp probe/prb.cpp probe/probe.cpp probe/sites.cpp
  probe/table.cpp probe/table_header.cpp
  sorting/cluster_groups.cpp sorting/curation.cpp sorting/sorting.cpp sorting/units_json.cpp)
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
