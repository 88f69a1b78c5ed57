# How all of Weft's own targets are built.
function(weft_settings target)
  # Most of a compiler's time here goes into headers. So each folder is compiled as one unit, for
  # users as for us, unless CMAKE_UNITY_BUILD is set to off.
  get_target_property(sources ${target} SOURCES)
  list(LENGTH sources count)
  if(count EQUAL 1)
    set_target_properties(${target} PROPERTIES UNITY_BUILD OFF)
  elseif(NOT DEFINED CMAKE_UNITY_BUILD)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON)
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS sources)
    get_filename_component(folder ${source} DIRECTORY)
    get_filename_component(folder "${folder}" NAME)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP "${folder}")
  endforeach()

  # These come after a parent project's flags, and undo them. NaN marks a missing value, and a fused
  # kernel must round as its parts do, so only the multiply-adds that we write may be fused.
  target_compile_options(${target} PRIVATE -fno-fast-math -ffp-contract=off)
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-single-precision-constant>)
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    target_compile_options(${target} PRIVATE -mfpmath=sse)
  endif()
  # Linking with any of these, or with -Ofast, would flush subnormal numbers in the whole process.
  target_link_options(${target} PRIVATE -O2 -fno-fast-math -fno-unsafe-math-optimizations)

  target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wshadow -Wnon-virtual-dtor
    -Wfloat-conversion $<$<BOOL:${WEFT_WARNINGS_AS_ERRORS}>:-Werror>)
  # GCC 12 sees overlapping copies in plain uses of std::string (its bug 105329).
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    target_compile_options(${target} PRIVATE -Wno-restrict)
  endif()
  # On Arm, GCC remarks on how its version 9 passed pairs.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-psabi>)
  # libstdc++ 12's stable sorts call a function that it has itself deprecated.
  if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
    target_compile_options(${target} PRIVATE -Wno-deprecated-declarations)
  endif()
endfunction()

# Unoptimised kernels are some 70 times slower. So a parent project's build type, or the lack of
# one, does not reach the libraries: only WEFT_DEBUG does, or a Debug build of Weft alone.
function(weft_optimise target)
  set(is_debug $<OR:$<BOOL:${WEFT_DEBUG}>,$<AND:$<BOOL:${PROJECT_IS_TOP_LEVEL}>,$<CONFIG:Debug>>>)
  target_compile_options(${target} PRIVATE $<$<NOT:${is_debug}>:-O3>)
  target_compile_definitions(${target} PRIVATE $<$<NOT:${is_debug}>:NDEBUG>)
endfunction()

# A program of our own that uses the library.
function(weft_program target)
  add_executable(${target} ${ARGN})
  target_link_libraries(${target} PRIVATE weft::weft)
  weft_settings(${target})
endfunction()

# Programs of one family have the same flags. Most of the time to compile one goes into
# <weft/weft.hpp>, so the first of them compiles that for all.
function(weft_share_header family target)
  get_property(first GLOBAL PROPERTY weft_first_of_${family})
  if(first)
    target_precompile_headers(${target} REUSE_FROM ${first})
  else()
    set_property(GLOBAL PROPERTY weft_first_of_${family} ${target})
    target_precompile_headers(${target} PRIVATE <weft/weft.hpp>)
  endif()
endfunction()
