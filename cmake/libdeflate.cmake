# Defines spikefront::libdeflate if the library is found. Its own CMake package is newer than the
# versions in Debian 12 and Ubuntu 22.04.

find_path(LIBDEFLATE_INCLUDE_DIR libdeflate.h)
find_library(LIBDEFLATE_LIBRARY deflate)
if(LIBDEFLATE_INCLUDE_DIR AND LIBDEFLATE_LIBRARY AND NOT TARGET spikefront::libdeflate)
  add_library(spikefront::libdeflate UNKNOWN IMPORTED)
  set_target_properties(spikefront::libdeflate PROPERTIES
    IMPORTED_LOCATION "${LIBDEFLATE_LIBRARY}"
    INTERFACE_INCLUDE_DIRECTORIES "${LIBDEFLATE_INCLUDE_DIR}")
endif()
