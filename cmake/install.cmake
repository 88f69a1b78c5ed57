include(CMakePackageConfigHelpers)
set(weft_package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/weft)

foreach(name IN LISTS weft_libraries)
  get_target_property(target weft::${name} ALIASED_TARGET)
  install(TARGETS ${target} EXPORT weft-${name}-targets)
  install(EXPORT weft-${name}-targets NAMESPACE weft:: DESTINATION ${weft_package_folder})
  foreach(header IN LISTS weft_headers_${name})
    get_filename_component(folder ${header} DIRECTORY)
    install(FILES ${header} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/weft/${folder})
  endforeach()
endforeach()
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})

configure_file(cmake/weft-config.cmake.in weft-config.cmake @ONLY)
write_basic_package_version_file(weft-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/weft-config.cmake ${PROJECT_BINARY_DIR}/weft-config-version.cmake
  cmake/table_libraries.cmake DESTINATION ${weft_package_folder})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  include(CPack)
endif()
