find_package(doctest 2.4 REQUIRED)

set(weft_test_folders graph ops autodiff io models cli ${weft_components})
list(TRANSFORM weft_test_folders APPEND /*.cpp OUTPUT_VARIABLE weft_test_patterns)
file(GLOB weft_test_sources CONFIGURE_DEPENDS *.cpp ${weft_test_patterns})
weft_program(weft_tests ${weft_test_sources})
weft_sees_internals(weft_tests)
target_link_libraries(weft_tests PRIVATE doctest::doctest Eigen3::Eigen nlohmann_json::nlohmann_json
  TBB::tbb ZLIB::ZLIB)
set_source_files_properties(main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(weft_tests PRIVATE .)
target_compile_definitions(weft_tests PRIVATE DOCTEST_CONFIG_SUPER_FAST_ASSERTS
  WEFT_SOURCE="${PROJECT_SOURCE_DIR}" WEFT_COMMAND="$<TARGET_FILE:weft_cli>")
# The time goes into compiling the tests, not into running them.
target_compile_options(weft_tests PRIVATE $<$<CONFIG:Release>:-Og>)
add_dependencies(weft_tests weft_cli)
if(TARGET weft::mpi)
  target_compile_definitions(weft_tests PRIVATE WEFT_MPIRUN="${MPIEXEC_EXECUTABLE}")
  add_dependencies(weft_tests data_parallel)
endif()
if(TARGET weft::onnx)
  find_library(WEFT_ONNX_CHECKER onnx REQUIRED)
  target_link_libraries(weft_tests PRIVATE weft::onnx ${WEFT_ONNX_CHECKER})
  target_compile_definitions(weft_tests PRIVATE ONNX_ML=1 ONNX_NAMESPACE=onnx)
endif()

foreach(folder IN LISTS weft_test_folders)
  add_test(NAME ${folder} COMMAND weft_tests --source-file=*tests/${folder}/*)
endforeach()

# The C++ in each page of the manual is one program. They run here, beside a link to the tables.
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/examples ${CMAKE_CURRENT_BINARY_DIR}/examples SYMBOLIC)
file(GLOB weft_pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
foreach(page IN LISTS weft_pages)
  file(STRINGS ${page} has_code REGEX "^```cpp")
  if(NOT has_code)
    continue()
  endif()
  get_filename_component(name ${page} NAME_WE)
  add_custom_command(OUTPUT page_${name}.cpp DEPENDS ${page} page_to_program.awk
    COMMAND awk -f ${CMAKE_CURRENT_SOURCE_DIR}/page_to_program.awk ${page} > page_${name}.cpp)
  add_executable(page_${name} page_${name}.cpp)
  target_link_libraries(page_${name} PRIVATE weft::weft Eigen3::Eigen)
  target_compile_options(page_${name} PRIVATE -O0 -UNDEBUG)
  weft_share_header(pages page_${name})
  add_test(NAME page.${name} COMMAND page_${name})
endforeach()

add_test(NAME install COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/consumer/check ${PROJECT_BINARY_DIR}
  -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER} "-DCMAKE_CXX_FLAGS=${CMAKE_CXX_FLAGS}"
  "-DCMAKE_PREFIX_PATH=${CMAKE_PREFIX_PATH}")

# These have builds of their own. Compiling them here keeps them under the warnings and the linter.
add_library(weft_special_tests OBJECT consumer/core_only.cpp consumer/fast_math.cpp fuzz/parsers.cpp
  races/plain_threads.cpp)
weft_settings(weft_special_tests)
set_target_properties(weft_special_tests PROPERTIES UNITY_BUILD OFF)
weft_sees_internals(weft_special_tests)
target_link_libraries(weft_special_tests PRIVATE weft::weft)
target_compile_options(weft_special_tests PRIVATE -O0)
