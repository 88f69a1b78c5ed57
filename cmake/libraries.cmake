# The libraries: weft::core, weft::weft, and weft::mpi and weft::onnx where theirs are found.
set(weft_libraries "")

# weft::NAME, from the sources in some folders.
function(weft_library name target)
  list(TRANSFORM ARGN APPEND /*.cpp OUTPUT_VARIABLE patterns)
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  add_library(${target} ${sources})
  add_library(weft::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES
    EXPORT_NAME ${name} POSITION_INDEPENDENT_CODE ON VERSION ${PROJECT_VERSION}
    INSTALL_RPATH $ORIGIN INSTALL_RPATH_USE_LINK_PATH ON)
  weft_sees_internals(${target})
  weft_optimise(${target})
  weft_settings(${target})
  target_compile_definitions(${target} PRIVATE WEFT_INTERNAL)
  target_compile_options(${target} PRIVATE -fno-math-errno -fno-semantic-interposition)
  target_link_libraries(${target} PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
  set(weft_libraries ${weft_libraries} ${name} PARENT_SCOPE)
endfunction()

weft_library(core weft_core graph graph/* ops autodiff autodiff/* io models/layers models/training)
target_compile_features(weft_core PUBLIC cxx_std_20)
target_include_directories(weft_core PUBLIC
  $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(weft_core PUBLIC fmt::fmt
  PRIVATE TBB::tbb hwy::hwy hwy::hwy_contrib ZLIB::ZLIB $<BUILD_INTERFACE:Eigen3::Eigen>)
# A file that Highway reads once for each target must be a unit of its own.
file(GLOB weft_vector_sources graph/kernels/*.cpp ops/*.cpp)
foreach(source IN LISTS weft_vector_sources)
  file(STRINGS ${source} is_read_again REGEX "hwy/foreach_target.h")
  if(is_read_again)
    set_source_files_properties(${source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  endif()
endforeach()
set(weft_eigen_sources ops/linalg.cpp ops/decompositions.cpp)
set_source_files_properties(${weft_eigen_sources} graph/run/parallel.cpp graph/codegen/x86.cpp
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

option(WEFT_XBYAK "Generate machine code on x86-64 if Xbyak is found" ON)
if(WEFT_XBYAK AND CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64" AND UNIX)
  find_path(WEFT_XBYAK_HEADERS xbyak/xbyak.h)
endif()
if(WEFT_XBYAK AND WEFT_XBYAK_HEADERS)
  target_include_directories(weft_core SYSTEM PRIVATE ${WEFT_XBYAK_HEADERS})
  set_source_files_properties(graph/codegen/x86.cpp PROPERTIES COMPILE_DEFINITIONS WEFT_HAS_XBYAK)
else()
  message(STATUS "Weft is built without Xbyak, so its regions run as portable loops")
endif()

# Highway's portable target is to be the one of a single lane, and vectors must have a fixed size.
# The kernels use nothing that AVX3_DL adds, and Highway 1.0 cannot build on it as a baseline.
set(weft_highway_targets HWY_BROKEN_EMU128=1
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_AVX3_DL|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)")
target_compile_definitions(weft_core PRIVATE EIGEN_DONT_PARALLELIZE ${weft_highway_targets})
# Eigen's order of summation follows the width of its vectors, which -march would change.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set_source_files_properties(${weft_eigen_sources} PROPERTIES COMPILE_OPTIONS -mno-avx)
endif()

if(NOT weft_builds_learners)
  return()
endif()

set(weft_learner_folders interface mixture mlp neurons prepare prototypes report rules selection series svm)
list(TRANSFORM weft_learner_folders PREPEND models/)
weft_library(weft weft io/* ${weft_learner_folders})
target_link_libraries(weft PUBLIC weft::core PRIVATE Iconv::Iconv weft::libcsv weft::libutf8proc)

option(WEFT_MPI "Build weft::mpi if MPI is found" ON)
if(WEFT_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI QUIET COMPONENTS CXX)
  if(MPI_CXX_FOUND)
    weft_library(mpi weft_mpi mpi)
    target_link_libraries(weft_mpi PUBLIC weft::weft PRIVATE MPI::MPI_CXX)
  endif()
endif()

option(WEFT_ONNX "Build weft::onnx if ONNX and protobuf are found" ON)
if(WEFT_ONNX)
  find_package(Protobuf QUIET)
  find_path(WEFT_ONNX_HEADERS onnx/onnx_pb.h)
  find_library(WEFT_ONNX_PROTO onnx_proto)
  if(Protobuf_FOUND AND WEFT_ONNX_HEADERS AND WEFT_ONNX_PROTO)
    weft_library(onnx weft_onnx onnx)
    target_link_libraries(weft_onnx PUBLIC weft::weft PRIVATE ${WEFT_ONNX_PROTO} ${Protobuf_LIBRARY})
    target_include_directories(weft_onnx SYSTEM PRIVATE ${WEFT_ONNX_HEADERS} ${Protobuf_INCLUDE_DIRS})
    target_compile_definitions(weft_onnx PRIVATE ONNX_ML=1 ONNX_NAMESPACE=onnx)
  endif()
endif()

set(weft_components ${weft_libraries})
list(REMOVE_ITEM weft_components core weft)
message(STATUS "Weft's optional components: ${weft_components}")
