file(GLOB weft_bench_sources CONFIGURE_DEPENDS *.cpp)
weft_program(weft_bench ${weft_bench_sources})
weft_sees_internals(weft_bench)
target_link_libraries(weft_bench PRIVATE nlohmann_json::nlohmann_json hwy::hwy)
target_include_directories(weft_bench PRIVATE .)
set_source_files_properties(peak.cpp
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_DEFINITIONS "${weft_highway_targets}")
