find_package(doctest 2.4 REQUIRED)

set(weft_test_folders graph ops autodiff io models cli)
list(TRANSFORM weft_test_folders APPEND /*.cpp OUTPUT_VARIABLE weft_test_patterns)
file(GLOB weft_test_sources CONFIGURE_DEPENDS *.cpp ${weft_test_patterns})
weft_program(weft_tests ${weft_test_sources})
target_link_libraries(weft_tests PRIVATE doctest::doctest Eigen3::Eigen nlohmann_json::nlohmann_json
  TBB::tbb ZLIB::ZLIB)
target_include_directories(weft_tests PRIVATE .)
target_compile_definitions(weft_tests PRIVATE DOCTEST_CONFIG_SUPER_FAST_ASSERTS
  WEFT_SOURCE="${PROJECT_SOURCE_DIR}" WEFT_COMMAND="$<TARGET_FILE:weft_cli>")
# The time goes into compiling the tests, not into running them.
target_compile_options(weft_tests PRIVATE $<$<CONFIG:Release>:-Og>)
add_dependencies(weft_tests weft_cli)

foreach(folder IN LISTS weft_test_folders)
  add_test(NAME ${folder} COMMAND weft_tests --source-file=*tests/${folder}/*)
endforeach()
