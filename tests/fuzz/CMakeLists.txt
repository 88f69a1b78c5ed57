weft_program(weft_fuzz parsers.cpp)
target_link_options(weft_fuzz PRIVATE -fsanitize=fuzzer)
