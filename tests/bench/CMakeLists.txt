# The benchmark. Each suite_*.c is a suite, and the target `bench` builds everything that a full run uses.
file(GLOB sources CONFIGURE_DEPENDS *.c contenders/*.c)
gpulap_add_test_target(gpulap-bench EXECUTABLE SOURCES ${sources} contenders/guard.cpp ../cli/scene.c
    ../budget/workload.c ../budget/score.c ../cli/game.c ../tags/tagged_game.c
    LIBRARIES gpulap_bootstrap gpulap_scene ${CMAKE_DL_LIBS} m)
target_include_directories(gpulap-bench PRIVATE .)
set_target_properties(gpulap-bench PROPERTIES ENABLE_EXPORTS ON)
gpulap_embed_shaders(gpulap-bench ../driver/cover.vert)
add_custom_target(bench DEPENDS gpulap-bench)

# These alone see the headers under src/: for the cycle counter and drains, for frames that no device made, and for newer Vulkan.
set_source_files_properties(suite_events.c suite_waits.c ../cli/scene.c own_device.c tracking_program.c budget_program.c
    ../cli/game.c ../tags/tagged_game.c PROPERTIES INCLUDE_DIRECTORIES ${PROJECT_SOURCE_DIR}/src)

file(GLOB suites CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} suite_*.c)
list(JOIN suites " " suites)
string(REGEX REPLACE "suite_([a-z_]+)\\.c" "SUITE(\\1)" suites "${suites}")
set_source_files_properties(main.c PROPERTIES COMPILE_DEFINITIONS "BENCH_SUITES=${suites}")

if(TARGET gpulap-cli)
    add_dependencies(gpulap-bench gpulap-cli)
endif()
if(TARGET gpulap-layer)
    add_dependencies(gpulap-bench gpulap-layer)
    set_source_files_properties(suite_layer.c suite_tracking.c budget_uneven.c PROPERTIES COMPILE_DEFINITIONS BENCH_HAS_LAYER)
endif()

# add_contender_module(name library source...): a contender that the benchmark loads from its own folder.
function(add_contender_module name library)
    add_library(${name} MODULE EXCLUDE_FROM_ALL ${ARGN})
    gpulap_configure(${name})
    set_target_properties(${name} PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}
        BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN)
    target_include_directories(${name} PRIVATE $<TARGET_PROPERTY:gpulap-bench,INCLUDE_DIRECTORIES>)
    target_link_libraries(${name} PRIVATE ${library})
    add_dependencies(bench ${name})
endfunction()

gpulap_add_library(gpulap-shared SHARED)
set_target_properties(gpulap-shared PROPERTIES
    EXCLUDE_FROM_ALL ON EXPORT_COMPILE_COMMANDS OFF LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
add_contender_module(gpulap-bench-shared gpulap-shared contenders/gpulap.c)

if(Tracy_FOUND)
    add_contender_module(gpulap-bench-zones Tracy::TracyClient tracy_zones.cpp)
    add_contender_module(gpulap-bench-tracy Tracy::TracyClient contenders/tracy.cpp contenders/tracy_viewer.cpp)
    target_compile_definitions(gpulap-bench-tracy PRIVATE NDEBUG)
    target_compile_options(gpulap-bench-tracy PRIVATE -Wno-shadow) # nested zones all have one variable name

    # With the client beside them, the folder can be copied to a machine that has no Tracy.
    add_custom_command(TARGET gpulap-bench-tracy POST_BUILD VERBATIM
        COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:Tracy::TracyClient> ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
endif()
