find_package(nlohmann_json REQUIRED)

add_library(spikefront_run
  base/memory.cpp base/messages.cpp base/run_record.cpp base/sites.cpp base/text.cpp
  commands/detect.cpp commands/events.cpp commands/merge.cpp commands/preprocess.cpp
  commands/simulate.cpp commands/sorted_spikes.cpp commands/templates.cpp
  commands/merge/notes.cpp commands/merge/order.cpp commands/merge/range_result.cpp
  commands/merge/spikes.cpp
  engine/copied_columns.cpp engine/describer.cpp engine/description_files.cpp engine/detect_fits.cpp
  engine/noise_levels.cpp engine/session.cpp engine/traces_file.cpp
  plan/bad_channels.cpp plan/blanking.cpp plan/delays.cpp plan/detect.cpp plan/output_matrix.cpp
  plan/planning.cpp plan/processing.cpp plan/steps.cpp plan/stored_type.cpp
  quality/activity.cpp quality/assessment.cpp quality/excerpt_picker.cpp quality/fault_watch.cpp
  quality/site_order.cpp quality/still_frames.cpp
  report/bitmap.cpp report/checks.cpp report/probe_figure.cpp report/report.cpp report/spectrum.cpp
  report/spike_figures.cpp report/stretch_figure.cpp report/svg.cpp report/trace_figures.cpp
  report/waveform_figures.cpp
  result/event_order.cpp result/folder_lock.cpp result/motion.cpp result/result_folder.cpp
  result/template_files.cpp result/work_folder.cpp
  simulate/simulation.cpp simulate/simulation_faults.cpp
  source/file_frames.cpp source/frames.cpp source/sampling.cpp)
add_library(spikefront::run ALIAS spikefront_run)
spikefront_target(spikefront_run)
set_target_properties(spikefront_run PROPERTIES EXPORT_NAME run)
target_include_directories(spikefront_run PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_include_directories(spikefront_run SYSTEM PRIVATE ${UTFCPP_INCLUDE_DIR})
target_link_libraries(spikefront_run
  PUBLIC spikefront::io
  PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> TBB::tbb)
