# Stops unless the variable `found` is true, and names the package to install.
function(bitkin_require found what package)
  if(NOT ${found})
    message(FATAL_ERROR "${what} was not found. On Debian or Ubuntu, install the package ${package}; elsewhere, add "
                        "its prefix to CMAKE_PREFIX_PATH. docs/building.md lists all that the build needs.")
  endif()
endfunction()
