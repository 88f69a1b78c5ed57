# Where GNU libiconv is installed, as in a conda environment, its header hides the C library's. So
# its library must be linked, although the C library has an iconv of its own.
find_library(WEFT_LIBICONV iconv)
if(WEFT_LIBICONV)
  set(Iconv_IS_BUILT_IN FALSE)
endif()
find_package(Iconv REQUIRED)
