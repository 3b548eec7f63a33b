# The install rules, the CMake package and the CPack archive. Nothing installed names its prefix, so
# an installation can be moved.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(libraries spikefront)
set(SPIKEFRONT_HAS_IO OFF)
if(TARGET spikefront_io)
  list(APPEND libraries spikefront_io spikefront_run)
  set(SPIKEFRONT_HAS_IO ON)
endif()
# Templates in the headers call into the library, so only a patch release can be swapped in.
set_target_properties(${libraries} PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
set_property(TARGET ${libraries} APPEND PROPERTY INSTALL_RPATH $ORIGIN)
install(TARGETS ${libraries} EXPORT spikefront INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/spikefront TYPE INCLUDE)
configure_file(cmake/build.hpp.in build.hpp @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/build.hpp
        DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/spikefront/detail)
install(DIRECTORY kernels DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/spikefront)
install(FILES LICENSE TYPE DOC)
install(FILES README.md TYPE DOC OPTIONAL)
install(DIRECTORY docs TYPE DOC)

if(SPIKEFRONT_PROGRAMS)
  file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_property(TARGET spikefront_program spikefront_bench
               APPEND PROPERTY INSTALL_RPATH $ORIGIN/${bin_to_lib})
  install(TARGETS spikefront_program spikefront_bench)
endif()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/spikefront)
get_target_property(SPIKEFRONT_LIBRARY_TYPE spikefront TYPE)
include(cmake/fmt-version.cmake)
spikefront_fmt_major(SPIKEFRONT_FMT_MAJOR)
configure_file(cmake/fmt-version.cmake package/fmt-version.cmake COPYONLY)
configure_file(cmake/libdeflate.cmake package/libdeflate.cmake COPYONLY)
configure_file(cmake/spikefront-config.cmake.in package/spikefront-config.cmake @ONLY)
# A project that asks for an earlier release is told of each break by its compiler, or by an
# exception, and docs/changelog.md has the upgrade steps.
write_basic_package_version_file(package/spikefront-config-version.cmake
                                 COMPATIBILITY AnyNewerVersion)
install(DIRECTORY ${PROJECT_BINARY_DIR}/package/ DESTINATION ${package_folder})
install(EXPORT spikefront NAMESPACE spikefront:: FILE spikefront-targets.cmake
        DESTINATION ${package_folder})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_SYSTEM_NAME ${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
  include(CPack)
endif()
