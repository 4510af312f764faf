target_sources(gpulap-bench PRIVATE bare.c gpulap.c guard.cpp modules.c rig.c)
set_target_properties(gpulap-bench PROPERTIES ENABLE_EXPORTS ON)

# A contender that the benchmark loads from its own folder. Only the target `bench` builds these.
function(add_contender_module name)
    add_library(${name} MODULE EXCLUDE_FROM_ALL ${ARGN})
    gpulap_configure(${name})
    set_target_properties(${name} PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
    target_include_directories(${name} PRIVATE $<TARGET_PROPERTY:gpulap-bench,INCLUDE_DIRECTORIES>)
    add_dependencies(bench ${name})
endfunction()

gpulap_add_library(gpulap-shared SHARED)
set_target_properties(gpulap-shared PROPERTIES
    EXCLUDE_FROM_ALL ON EXPORT_COMPILE_COMMANDS OFF LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
add_contender_module(gpulap-bench-shared gpulap.c)
target_link_libraries(gpulap-bench-shared PRIVATE gpulap-shared)
set_target_properties(gpulap-bench-shared PROPERTIES BUILD_RPATH_USE_ORIGIN ON)

find_package(Tracy CONFIG QUIET)
if(Tracy_FOUND)
    add_contender_module(gpulap-bench-tracy tracy.cpp tracy_viewer.cpp)
    target_link_libraries(gpulap-bench-tracy PRIVATE Tracy::TracyClient)
    target_compile_definitions(gpulap-bench-tracy PRIVATE NDEBUG)
    target_compile_options(gpulap-bench-tracy PRIVATE -Wno-shadow) # nested zones all have one variable name

    # With the client beside it, the folder can be copied to a machine that has no Tracy.
    set_target_properties(gpulap-bench-tracy PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN)
    add_custom_command(TARGET gpulap-bench-tracy POST_BUILD VERBATIM
        COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:Tracy::TracyClient> ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
endif()
