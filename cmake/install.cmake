include(CMakePackageConfigHelpers)
set(weft_package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/weft)

install(TARGETS weft EXPORT weft-targets)
foreach(component IN LISTS weft_components)
  install(TARGETS weft_${component} EXPORT weft-${component}-targets)
  install(EXPORT weft-${component}-targets NAMESPACE weft:: DESTINATION ${weft_package_folder})
endforeach()
install(DIRECTORY ${weft_folders} ${weft_components} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/weft
  FILES_MATCHING PATTERN *.hpp)
install(FILES weft.hpp eigen.hpp DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/weft)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})

install(EXPORT weft-targets NAMESPACE weft:: DESTINATION ${weft_package_folder})
configure_package_config_file(cmake/weft-config.cmake.in weft-config.cmake
  INSTALL_DESTINATION ${weft_package_folder})
write_basic_package_version_file(weft-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/weft-config.cmake ${PROJECT_BINARY_DIR}/weft-config-version.cmake
  cmake/iconv.cmake cmake/plain_libraries.cmake DESTINATION ${weft_package_folder})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  include(CPack)
endif()
