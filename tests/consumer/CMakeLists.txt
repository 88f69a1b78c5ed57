# A project outside the tree, as a user would write it. It has a program for each source beside it.
cmake_minimum_required(VERSION 3.22)
project(consumer CXX)

set(LIBRARY weft CACHE STRING "The component to link: weft or core")
if(FETCHCONTENT_SOURCE_DIR_WEFT)
  include(FetchContent)
  FetchContent_Declare(weft URL ${FETCHCONTENT_SOURCE_DIR_WEFT})
  FetchContent_MakeAvailable(weft)
elseif(LIBRARY STREQUAL "core")
  find_package(weft REQUIRED COMPONENTS core)
else()
  find_package(weft REQUIRED)
endif()
find_package(Eigen3 REQUIRED NO_MODULE)

file(GLOB sources *.cpp)
foreach(source IN LISTS sources)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE weft::${LIBRARY} Eigen3::Eigen)
endforeach()

# The user's Eigen is built for another instruction set than ours, and the two must not mix.
if(TARGET page_extending)
  target_compile_options(page_extending PRIVATE -march=native)
endif()
