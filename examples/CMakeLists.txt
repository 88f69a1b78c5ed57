# Each example checks what it learns, and is run as a test. Status 77 means that its data is absent.
file(GLOB weft_examples CONFIGURE_DEPENDS *.cpp)
set(arguments_of_cnn --short)
set(arguments_of_fashion_mnist --short)
foreach(source IN LISTS weft_examples)
  get_filename_component(name ${source} NAME_WE)
  weft_program(${name} ${source})
  target_link_libraries(${name} PRIVATE Eigen3::Eigen)
  # They build graphs and call the library, so optimising them would only take time.
  target_compile_options(${name} PRIVATE $<$<CONFIG:Release>:-Og>)
  add_test(NAME example.${name} COMMAND ${name} ${arguments_of_${name}} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(example.${name} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()

# tests/mpi runs this one under mpirun.
if(TARGET weft::mpi)
  weft_program(data_parallel mpi/data_parallel.cpp)
  target_link_libraries(data_parallel PRIVATE weft::mpi)
endif()
