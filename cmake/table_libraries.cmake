# Looks quietly for what the table readers need, and lists what it misses in `weft_missing`. Both
# the build and the installed package include this.
set(weft_missing "")

# Where GNU libiconv is installed, as in a conda environment, its header hides the C library's. So
# its library must be linked, although the C library has an iconv of its own.
function(weft_find_iconv)
  find_library(WEFT_LIBICONV iconv)
  if(WEFT_LIBICONV)
    set(Iconv_IS_BUILT_IN FALSE)
  else()
    set(Iconv_IS_BUILT_IN TRUE) # FindIconv would print its own test of this.
  endif()
  find_package(Iconv QUIET)
  if(NOT Iconv_FOUND)
    set(weft_missing ${weft_missing} iconv PARENT_SCOPE)
  endif()
endfunction()

# For a library that comes without a CMake package.
function(weft_find_plain_library name)
  string(TOUPPER WEFT_LIB${name} found)
  find_path(${found}_HEADERS ${name}.h)
  find_library(${found} ${name})
  if(NOT ${found} OR NOT ${found}_HEADERS)
    set(weft_missing ${weft_missing} lib${name} PARENT_SCOPE)
  elseif(NOT TARGET weft::lib${name})
    add_library(weft::lib${name} UNKNOWN IMPORTED)
    set_target_properties(weft::lib${name} PROPERTIES
      IMPORTED_LOCATION ${${found}} INTERFACE_INCLUDE_DIRECTORIES ${${found}_HEADERS})
  endif()
endfunction()

weft_find_iconv()
weft_find_plain_library(csv)
weft_find_plain_library(utf8proc)
list(JOIN weft_missing ", " weft_missing)
