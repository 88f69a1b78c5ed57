find_package(fmt 9 REQUIRED)
find_package(TBB 2021 REQUIRED)
find_package(hwy 1.0.3 REQUIRED)
# Eigen 3 and Eigen 5 each reject any request for a version that the other would accept.
find_package(Eigen3 REQUIRED NO_MODULE)
if(Eigen3_VERSION VERSION_LESS 3.4)
  message(FATAL_ERROR "Weft needs Eigen 3.4 or later, not ${Eigen3_VERSION}")
endif()
find_package(nlohmann_json 3.10 REQUIRED)
find_package(ZLIB REQUIRED)

# Built alone, Weft builds all that it was asked for, or stops. A parent project may want only the
# core, so there it builds what it can.
function(weft_cannot_build part missing)
  if(PROJECT_IS_TOP_LEVEL)
    message(FATAL_ERROR "Not found: ${missing}, which ${part} needs. Run scripts/setup, or pass "
                        "-DWEFT_CORE_ONLY=ON.")
  endif()
  message(STATUS "Weft leaves out ${part}. Not found: ${missing}")
endfunction()

set(weft_builds_learners OFF)
set(weft_builds_command OFF)
if(WEFT_CORE_ONLY)
  return()
endif()

include(${CMAKE_CURRENT_LIST_DIR}/table_libraries.cmake)
if(weft_missing)
  weft_cannot_build(weft::weft "${weft_missing}")
  return()
endif()
set(weft_builds_learners ON)

find_package(CLI11 2.1 QUIET)
if(NOT CLI11_FOUND)
  weft_cannot_build("the weft command" "CLI11 2.1")
  return()
endif()
set(weft_builds_command ON)
