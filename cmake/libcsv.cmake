# libcsv comes without a CMake package.
if(NOT TARGET weft::libcsv)
  find_path(WEFT_LIBCSV_HEADERS csv.h REQUIRED)
  find_library(WEFT_LIBCSV csv REQUIRED)
  add_library(weft::libcsv UNKNOWN IMPORTED)
  set_target_properties(weft::libcsv PROPERTIES
    IMPORTED_LOCATION ${WEFT_LIBCSV} INTERFACE_INCLUDE_DIRECTORIES ${WEFT_LIBCSV_HEADERS})
endif()
