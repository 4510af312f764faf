link_libraries(gpulap_private)
if(NOT TARGET gpulap-cli)
    return()
endif()

gpulap_add_test(cli_comparison SOURCES test_comparison.c game.c LIBRARIES gpulap-analysis LABELS unit)

# The rest run the real command from a shell.
if(NOT CMAKE_SYSTEM_NAME STREQUAL Linux OR CMAKE_CROSSCOMPILING)
    return()
endif()

add_library(cli_scene STATIC scene.c)
gpulap_configure(cli_scene)
target_include_directories(cli_scene PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(cli_scene PUBLIC gpulap::gpulap)

add_library(cli_fixture STATIC fixture.c)
gpulap_configure(cli_fixture)
target_compile_definitions(cli_fixture PRIVATE PROGRAM_FOLDER="$<TARGET_FILE_DIR:gpulap-cli>")
target_link_libraries(cli_fixture PUBLIC cli_scene jansson m)
add_dependencies(cli_fixture gpulap-cli)

foreach(subject report diff convert processes)
    gpulap_add_test(cli_${subject} SOURCES test_${subject}.c LIBRARIES cli_fixture LABELS tools)
endforeach()

gpulap_add_test(cli_gate SOURCES test_gate.c game.c LIBRARIES cli_fixture LABELS tools)

if(TARGET gpulap-layer AND TARGET gpulap-renderer)
    gpulap_add_test(cli_layer SOURCES test_layer.c LIBRARIES cli_fixture LABELS driver)
    add_dependencies(test_cli_layer gpulap-layer gpulap-renderer)
    set_tests_properties(cli_layer PROPERTIES ENVIRONMENT LSAN_OPTIONS=detect_leaks=0) # the driver leaks
endif()

add_executable(write_scene write_scene.c)
gpulap_configure(write_scene)
target_link_libraries(write_scene PRIVATE cli_scene)

add_test(NAME cli_page COMMAND sh -c [[command -v node || { test "$CI" = true && exit 1; exit 77; }; exec node "$@"]] sh
    ${CMAKE_CURRENT_SOURCE_DIR}/page.test.mjs $<TARGET_FILE:gpulap-cli> $<TARGET_FILE:write_scene>)
set_tests_properties(cli_page PROPERTIES LABELS tools TIMEOUT 300 SKIP_RETURN_CODE 77)
