# The warnings that all of Weft's own targets are built with.
function(weft_settings target)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wshadow -Wnon-virtual-dtor
    -Wfloat-conversion $<$<BOOL:${WEFT_WARNINGS_AS_ERRORS}>:-Werror>)
  # GCC 12 sees overlapping copies in plain uses of std::string (its bug 105329).
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    target_compile_options(${target} PRIVATE -Wno-restrict)
  endif()
endfunction()

# A program of our own that uses the library.
function(weft_program target)
  add_executable(${target} ${ARGN})
  target_link_libraries(${target} PRIVATE weft::weft)
  weft_settings(${target})
endfunction()
