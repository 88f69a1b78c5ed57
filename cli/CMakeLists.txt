file(GLOB weft_cli_sources CONFIGURE_DEPENDS *.cpp)
weft_program(weft_cli ${weft_cli_sources})
target_link_libraries(weft_cli PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)
target_compile_definitions(weft_cli PRIVATE WEFT_VERSION="${PROJECT_VERSION}")
set_target_properties(weft_cli PROPERTIES OUTPUT_NAME weft INSTALL_RPATH_USE_LINK_PATH ON
  INSTALL_RPATH "$ORIGIN/../${CMAKE_INSTALL_LIBDIR}")
install(TARGETS weft_cli)
