# The forms in which gpulap is handed out: two source files, an installed tree, and packages of that tree.

if(PROJECT_IS_TOP_LEVEL)
    add_custom_target(amalgamation VERBATIM
        COMMAND ${CMAKE_COMMAND} "-DSOURCES=$<TARGET_PROPERTY:gpulap,SOURCES>"
            -DOUTPUT_DIR=${PROJECT_BINARY_DIR}/amalgamation -P ${CMAKE_CURRENT_SOURCE_DIR}/amalgamate.cmake)
endif()

if(NOT GPULAP_INSTALL)
    return()
endif()

install(TARGETS gpulap gpulap-auto EXPORT gpulap INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/gpulap TYPE INCLUDE)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/gpulap)

# For find_package.
include(CMakePackageConfigHelpers)
set(config_dir ${CMAKE_INSTALL_LIBDIR}/cmake/gpulap)
write_basic_package_version_file(gpulap-config-version.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT gpulap FILE gpulap-targets.cmake NAMESPACE gpulap:: DESTINATION ${config_dir})
install(FILES gpulap-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/gpulap-config-version.cmake DESTINATION ${config_dir})

# For pkg-config. Its paths start from the file itself, so the tree can be moved.
file(RELATIVE_PATH pc_includedir ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(TRANSFORM CMAKE_DL_LIBS PREPEND -l OUTPUT_VARIABLE dl_flag)
if(BUILD_SHARED_LIBS)
    set(pc_cflags -DGPULAP_SHARED)
elseif(UNIX)
    set(pc_libs "-pthread -lm ${dl_flag}")
endif()
get_property(pc_auto_flags TARGET gpulap-auto PROPERTY INTERFACE_LINK_OPTIONS)
foreach(file gpulap.pc gpulap-auto.pc)
    configure_file(${file}.in ${file} @ONLY)
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${file} DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()

if(PROJECT_IS_TOP_LEVEL)
    set(CPACK_GENERATOR TGZ)
    set(CPACK_VERBATIM_VARIABLES ON)
    set(CPACK_PACKAGE_VENDOR "The gpulap project")
    set(CPACK_PACKAGE_CONTACT ${CPACK_PACKAGE_VENDOR})
    set(CPACK_PACKAGE_DESCRIPTION "The library and its headers, the gpulap command and the Vulkan layer.")
    set(CPACK_PACKAGE_FILE_NAME gpulap-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
    set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
    set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
    set(CPACK_DEBIAN_PACKAGE_RECOMMENDS libvulkan-dev)
    include(CPack)
endif()
