# A project outside the tree, as a user would write it.
cmake_minimum_required(VERSION 3.22)
project(consumer CXX)

if(WEFT_REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(weft GIT_REPOSITORY ${WEFT_REPOSITORY} GIT_TAG main)
  FetchContent_MakeAvailable(weft)
else()
  find_package(weft REQUIRED)
endif()
find_package(Eigen3 REQUIRED NO_MODULE)

add_executable(learn_xor xor.cpp)
target_link_libraries(learn_xor PRIVATE weft::weft)

add_executable(derivations verify_derivations.cpp)
target_link_libraries(derivations PRIVATE weft::weft)

# The user's Eigen is built for another instruction set than ours, and the two must not mix.
add_executable(extending page_extending.cpp)
target_link_libraries(extending PRIVATE weft::weft Eigen3::Eigen)
target_compile_options(extending PRIVATE -march=native)
