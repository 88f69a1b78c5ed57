cmake_minimum_required(VERSION 3.22)
project(weft VERSION 0.1.0 LANGUAGES CXX
  DESCRIPTION "Dataflow graphs with automatic differentiation, fast on a CPU")

option(WEFT_WARNINGS_AS_ERRORS "Stop at the first warning in Weft's own code" OFF)
if(PROJECT_IS_TOP_LEVEL)
  option(BUILD_TESTING "Build the tests, examples and benchmarks" ON)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
  endif()
  find_program(WEFT_CCACHE ccache)
  if(WEFT_CCACHE AND NOT DEFINED CMAKE_CXX_COMPILER_LAUNCHER)
    set(CMAKE_CXX_COMPILER_LAUNCHER ${WEFT_CCACHE})
  endif()
endif()
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

include(GNUInstallDirs)
include(cmake/dependencies.cmake)
include(cmake/settings.cmake)

# Headers sit beside their sources, and are included through links as <weft/...>.
set(weft_folders graph ops autodiff io models)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include/weft)
foreach(entry IN LISTS weft_folders ITEMS weft.hpp eigen.hpp)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${entry} ${PROJECT_BINARY_DIR}/include/weft/${entry} SYMBOLIC)
endforeach()

list(TRANSFORM weft_folders APPEND /*.cpp OUTPUT_VARIABLE weft_patterns)
file(GLOB_RECURSE weft_sources CONFIGURE_DEPENDS ${weft_patterns})
add_library(weft ${weft_sources})
add_library(weft::weft ALIAS weft)
weft_settings(weft)
file(GLOB weft_kernels ops/kernels/*.cpp)
set_source_files_properties(${weft_kernels} ops/linalg.cpp graph/run/parallel.cpp
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set_target_properties(weft PROPERTIES POSITION_INDEPENDENT_CODE ON VERSION ${PROJECT_VERSION})
target_compile_features(weft PUBLIC cxx_std_20)
target_include_directories(weft PUBLIC
  $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
# A fused kernel must round as its parts do, so only the multiply-adds that we write may be fused.
target_compile_options(weft PRIVATE -ffp-contract=off -fno-math-errno -fno-semantic-interposition)
# Highway's portable target is to be the one of a single lane, and vectors must have a fixed size.
set(weft_highway_targets HWY_BROKEN_EMU128=1
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)")
target_compile_definitions(weft PRIVATE EIGEN_DONT_PARALLELIZE ${weft_highway_targets})
target_link_libraries(weft PUBLIC fmt::fmt PRIVATE TBB::tbb hwy::hwy ZLIB::ZLIB Iconv::Iconv
  weft::libcsv weft::libutf8proc
  $<BUILD_INTERFACE:Eigen3::Eigen> $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

include(cmake/components.cmake)
add_subdirectory(cli)
include(cmake/install.cmake)

if(WEFT_SPECIAL_TESTS)
  add_subdirectory(tests/${WEFT_SPECIAL_TESTS})
elseif(PROJECT_IS_TOP_LEVEL AND BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(examples)
  add_subdirectory(bench)
endif()
