find_package(nlohmann_json REQUIRED)

add_library(spikefront_run
  detect.cpp detect_fits.cpp detect_plan.cpp events.cpp preprocess.cpp simulate.cpp templates.cpp
  blanking.cpp delays.cpp glimpses.cpp judging.cpp noise_levels.cpp output_matrix.cpp planning.cpp
  processing.cpp sites.cpp steps.cpp stored_type.cpp
  assessment.cpp describer.cpp fault_watch.cpp frames.cpp memory.cpp messages.cpp session.cpp
  file_frames.cpp simulation.cpp simulation_faults.cpp sorted_spikes.cpp still_frames.cpp text.cpp
  description_files.cpp event_order.cpp folder_lock.cpp motion.cpp result_folder.cpp run_record.cpp
  copied_columns.cpp template_files.cpp traces_file.cpp work_folder.cpp
  merge/merge.cpp merge/notes.cpp merge/order.cpp merge/range_result.cpp merge/spikes.cpp
  report/activity.cpp report/bitmap.cpp report/checks.cpp report/excerpt_picker.cpp
  report/probe_figure.cpp report/report.cpp report/sites.cpp report/spectrum.cpp
  report/spike_figures.cpp report/stretch_figure.cpp report/svg.cpp report/trace_figures.cpp
  report/waveform_figures.cpp)
add_library(spikefront::run ALIAS spikefront_run)
spikefront_target(spikefront_run)
set_target_properties(spikefront_run PROPERTIES EXPORT_NAME run)
target_include_directories(spikefront_run PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_include_directories(spikefront_run SYSTEM PRIVATE ${UTFCPP_INCLUDE_DIR})
target_link_libraries(spikefront_run
  PUBLIC spikefront::io
  PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> TBB::tbb)
