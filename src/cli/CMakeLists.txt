if(NOT GPULAP_BUILD_TOOLS)
    return()
endif()

# In the order in which they are joined.
set(page_scripts types.js elements.js view.js charts.js timeline.js lanes.js frame.js scopes.js summary.js drawer.js
    comparison.js server.js controls.js main.js)
list(JOIN page_scripts , script_names)
list(TRANSFORM page_scripts PREPEND page/)
add_custom_command(OUTPUT page.c
    COMMAND ${CMAKE_COMMAND} -DSCRIPTS=${script_names} -P ${CMAKE_CURRENT_SOURCE_DIR}/embed_page.cmake
    DEPENDS embed_page.cmake page/report.html page/report.css ${page_scripts}
    COMMENT "Embedding the report page" VERBATIM)

file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.c)
if(WIN32)
    list(FILTER cli_sources EXCLUDE REGEX ^run/)
endif()

# Only the header is needed here: `view` loads the library when it starts.
if(UNIX)
    find_path(GPULAP_MICROHTTPD_INCLUDE_DIR microhttpd.h)
endif()
if(GPULAP_MICROHTTPD_INCLUDE_DIR)
    list(REMOVE_ITEM cli_sources view/unavailable.c)
    set_property(SOURCE view/server.c PROPERTY INCLUDE_DIRECTORIES ${GPULAP_MICROHTTPD_INCLUDE_DIR})
else()
    list(FILTER cli_sources EXCLUDE REGEX ^view/)
    list(APPEND cli_sources view/unavailable.c)
endif()

# The library's objects go in directly, so the command has its internal helpers even where the library is shared.
add_executable(gpulap-cli ${cli_sources} page.c $<TARGET_OBJECTS:gpulap>)
gpulap_configure(gpulap-cli)
set_target_properties(gpulap-cli PROPERTIES OUTPUT_NAME gpulap)
target_link_libraries(gpulap-cli PRIVATE gpulap-analysis Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(gpulap-cli PRIVATE $<$<BOOL:${MINGW}>:-municode>)

file(RELATIVE_PATH data_from_program ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR})
set_property(SOURCE run/run.c PROPERTY COMPILE_DEFINITIONS
    INSTALLED_PROGRAM="${CMAKE_INSTALL_FULL_BINDIR}/gpulap" INSTALLED_DATA_FROM_PROGRAM="${data_from_program}")

if(GPULAP_INSTALL)
    install(TARGETS gpulap-cli)
endif()
