# What `cmake --install` puts beside the library, and the Debian package of it all.
set(here ${CMAKE_CURRENT_BINARY_DIR})
set(share ${CMAKE_INSTALL_DATADIR})

add_executable(write_manuals write_manuals.cpp)
set_target_properties(write_manuals PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${here})
target_link_libraries(write_manuals PRIVATE hone_terminal Qt6::Core)
add_custom_command(OUTPUT hone.1.gz hone-studio.1.gz hone.bash DEPENDS write_manuals
                   COMMAND write_manuals COMMAND gzip -9nf hone.1 hone-studio.1)
add_custom_target(manuals ALL DEPENDS hone.bash)
add_dependencies(installed manuals)

install(TARGETS hone hone-studio)
install(FILES ${here}/hone.1.gz ${here}/hone-studio.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
foreach(program hone hone-studio)
  install(FILES ${here}/hone.bash DESTINATION ${share}/bash-completion/completions RENAME ${program})
endforeach()
install(FILES hone-studio.desktop DESTINATION ${share}/applications)
install(FILES local.hone.studio.metainfo.xml DESTINATION ${share}/metainfo)
install(FILES mime-types.xml DESTINATION ${share}/mime/packages RENAME hone.xml)
install(FILES ../resources/icons/hone.svg DESTINATION ${share}/icons/hicolor/scalable/apps)
install(DIRECTORY ../resources/sample DESTINATION ${share}/hone)
install(DIRECTORY ../docs DESTINATION ${share}/doc/hone)
install(FILES copyright ../LICENSE ../README.md DESTINATION ${share}/doc/hone)

execute_process(COMMAND git log -1 "--format=%an <%ae>" WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
                OUTPUT_VARIABLE author OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
set(CPACK_PACKAGE_CONTACT "${author}" CACHE STRING "The package's maintainer, as NAME <ADDRESS>")

# dpkg-shlibdeps finds the libraries, but not the plugins, fonts and programs that are loaded or started later.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS debian-packages.txt)
file(READ debian-packages.txt packages)
string(REGEX MATCH "# Run[^\n]*\n([^#]+)\n\n" packages "${packages}")
string(REPLACE "\n" ", " CPACK_DEBIAN_PACKAGE_DEPENDS "${CMAKE_MATCH_1}")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ca-certificates, hicolor-icon-theme, openmpi-bin, qt6-wayland, shared-mime-info")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS bash-completion)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_PACKAGE_DESCRIPTION "Hone trains a model on your own photos, tables or arrays, and writes a file
that drops in where the old one was. This package has the terminal program,
the studio, a sample, and the C++ library with its header.")
include(CPack)
