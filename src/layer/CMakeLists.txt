if(NOT GPULAP_BUILD_TOOLS OR NOT CMAKE_SYSTEM_NAME STREQUAL Linux)
    return()
endif()

# The layer has a private copy of the library, so it never meets the one that a program links.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(gpulap-layer MODULE ${sources} $<TARGET_OBJECTS:gpulap>)
gpulap_configure(gpulap-layer)
set_target_properties(gpulap-layer PROPERTIES
    OUTPUT_NAME VkLayer_gpulap
    LIBRARY_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}/lib>
    LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_include_directories(gpulap-layer PRIVATE $<TARGET_PROPERTY:gpulap,INCLUDE_DIRECTORIES>)
target_include_directories(gpulap-layer SYSTEM PRIVATE $<TARGET_PROPERTY:gpulap,INTERFACE_SYSTEM_INCLUDE_DIRECTORIES>)
target_link_libraries(gpulap-layer PRIVATE Threads::Threads ${CMAKE_DL_LIBS} m)
# The loader unloads a layer with each instance, but what it knows of the process's files must last.
target_link_options(gpulap-layer PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-z,nodelete)

set(manifest_dir vulkan/explicit_layer.d)
set(library_dir ../../../lib)
configure_file(manifest.json.in ${PROJECT_BINARY_DIR}/share/${manifest_dir}/VkLayer_gpulap.json @ONLY)

if(GPULAP_INSTALL)
    file(RELATIVE_PATH library_dir ${CMAKE_INSTALL_FULL_DATADIR}/${manifest_dir} ${CMAKE_INSTALL_FULL_LIBDIR})
    configure_file(manifest.json.in VkLayer_gpulap.json @ONLY)
    install(TARGETS gpulap-layer LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/VkLayer_gpulap.json DESTINATION ${CMAKE_INSTALL_DATADIR}/${manifest_dir})
endif()
