# A target rather than a path, so that the installed package can find the library anew.
if(NOT TARGET bitkin::htslib)
  add_library(bitkin::htslib UNKNOWN IMPORTED)
  set_target_properties(bitkin::htslib PROPERTIES IMPORTED_LOCATION "${HTSLIB_LIBRARY}")
endif()
