# These come without a CMake package.
foreach(name IN ITEMS csv utf8proc)
  if(NOT TARGET weft::lib${name})
    string(TOUPPER WEFT_LIB${name} found)
    find_path(${found}_HEADERS ${name}.h REQUIRED)
    find_library(${found} ${name} REQUIRED)
    add_library(weft::lib${name} UNKNOWN IMPORTED)
    set_target_properties(weft::lib${name} PROPERTIES
      IMPORTED_LOCATION ${${found}} INTERFACE_INCLUDE_DIRECTORIES ${${found}_HEADERS})
  endif()
endforeach()
