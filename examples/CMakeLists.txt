# Each example checks what it learns, and is run as a test. Status 77 means that its data is absent.
file(GLOB weft_examples CONFIGURE_DEPENDS *.cpp)
set(arguments_of_cnn --short)
set(arguments_of_fashion_mnist --short)
set(arguments_of_transformer --short)
foreach(source IN LISTS weft_examples)
  get_filename_component(name ${source} NAME_WE)
  weft_program(${name} ${source})
  target_link_libraries(${name} PRIVATE Eigen3::Eigen)
  # They build graphs and call the library, so optimising them would only take time.
  target_compile_options(${name} PRIVATE $<$<CONFIG:Release>:-Og>)
  weft_share_header(examples ${name})
  add_test(NAME example.${name} COMMAND ${name} ${arguments_of_${name}} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(example.${name} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()

# Most of the linter's time goes into headers, so it reads the examples as one unit, each in a
# namespace of its own. Nothing builds that unit.
set(includes "")
set(namespaces "")
foreach(source IN LISTS weft_examples)
  get_filename_component(name ${source} NAME_WE)
  file(STRINGS ${source} own REGEX "^#include")
  list(APPEND includes ${own})
  string(APPEND namespaces "namespace example_${name} {\n#include \"${source}\"\n}\n")
endforeach()
list(REMOVE_DUPLICATES includes)
list(JOIN includes "\n" includes)
file(CONFIGURE OUTPUT all_examples.cpp CONTENT "${includes}\n${namespaces}" @ONLY)
add_library(weft_all_examples OBJECT EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/all_examples.cpp)
weft_settings(weft_all_examples)
target_include_directories(weft_all_examples PRIVATE .)
target_link_libraries(weft_all_examples PRIVATE weft::weft Eigen3::Eigen)

# tests/mpi runs this one under mpirun.
if(TARGET weft::mpi)
  weft_program(data_parallel mpi/data_parallel.cpp)
  target_link_libraries(data_parallel PRIVATE weft::mpi)
endif()
