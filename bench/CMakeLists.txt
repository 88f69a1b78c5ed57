file(GLOB weft_bench_sources CONFIGURE_DEPENDS *.cpp)
weft_program(weft_bench ${weft_bench_sources})
target_link_libraries(weft_bench PRIVATE nlohmann_json::nlohmann_json)
