weft_program(weft_fuzz parsers.cpp)
weft_sees_internals(weft_fuzz)
target_link_options(weft_fuzz PRIVATE -fsanitize=fuzzer)
