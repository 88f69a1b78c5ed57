file(GLOB weft_cli_sources CONFIGURE_DEPENDS *.cpp)
add_library(weft_commands STATIC ${weft_cli_sources})
weft_settings(weft_commands)
weft_sees_internals(weft_commands)
target_link_libraries(weft_commands PUBLIC weft::weft PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)
target_compile_definitions(weft_commands PRIVATE WEFT_INTERNAL WEFT_VERSION="${PROJECT_VERSION}")
# Nothing here is hot, and its two libraries are slow to optimise.
target_compile_options(weft_commands PRIVATE $<$<CONFIG:Release>:-O1>)

function(weft_command target name source)
  weft_program(${target} programs/${source})
  weft_sees_internals(${target})
  target_link_libraries(${target} PRIVATE weft_commands ${ARGN})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} INSTALL_RPATH_USE_LINK_PATH ON
    INSTALL_RPATH "$ORIGIN/../${CMAKE_INSTALL_LIBDIR}")
  install(TARGETS ${target})
endfunction()

weft_command(weft_cli weft weft.cpp)
foreach(component IN LISTS weft_components)
  weft_command(weft_cli_${component} weft-${component} weft_${component}.cpp weft::${component})
  add_dependencies(weft_cli weft_cli_${component})
endforeach()
