# Included after spikefront's project() in the `fetch` check. Nearly every file reads these standard
# headers, which is much of the time that it takes to compile without optimisation.
function(precompile_standard_headers)
  foreach(target spikefront spikefront_io spikefront_run)
    target_precompile_headers(${target} PRIVATE <algorithm> <cmath> <filesystem> <functional>
                              <memory> <optional> <span> <string> <vector>)
  endforeach()
endfunction()
cmake_language(DEFER CALL precompile_standard_headers)
