if(NOT GPULAP_BUILD_TOOLS)
    return()
endif()

add_custom_command(OUTPUT page.inc
    COMMAND ${CMAKE_COMMAND} -DOUTPUT=${CMAKE_CURRENT_BINARY_DIR}/page.inc
        -P ${CMAKE_CURRENT_SOURCE_DIR}/embed_page.cmake
    DEPENDS embed_page.cmake page/report.html page/report.css page/report.js
    COMMENT "Embedding the report page" VERBATIM)

file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.c)
if(WIN32)
    list(FILTER cli_sources EXCLUDE REGEX ^run/)
endif()

# The library's objects go in directly, so the command has its internal helpers even where the library is shared.
add_executable(gpulap-cli ${cli_sources} page.inc $<TARGET_OBJECTS:gpulap>)
gpulap_configure(gpulap-cli)
set_target_properties(gpulap-cli PROPERTIES OUTPUT_NAME gpulap)
target_include_directories(gpulap-cli PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(gpulap-cli PRIVATE gpulap-analysis Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(gpulap-cli PRIVATE $<$<BOOL:${MINGW}>:-municode>)

file(RELATIVE_PATH data_from_program ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR})
set_property(SOURCE run/run.c PROPERTY COMPILE_DEFINITIONS
    INSTALLED_PROGRAM="${CMAKE_INSTALL_FULL_BINDIR}/gpulap" INSTALLED_DATA_FROM_PROGRAM="${data_from_program}")

if(GPULAP_INSTALL)
    install(TARGETS gpulap-cli)
endif()
