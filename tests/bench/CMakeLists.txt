if(NOT CMAKE_SYSTEM_NAME STREQUAL Linux OR NOT TARGET gpulap_bootstrap)
    return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(gpulap-bench ${sources})
gpulap_configure(gpulap-bench)
target_include_directories(gpulap-bench PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tests .)
target_link_libraries(gpulap-bench PRIVATE gpulap_bootstrap Threads::Threads ${CMAKE_DL_LIBS} m)

file(GLOB suite_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} suite_*.c)
list(JOIN suite_files " " suite_list)
string(REGEX REPLACE "suite_([a-z_]+)\\.c" "SUITE(\\1)" suite_list "${suite_list}")
set_source_files_properties(main.c PROPERTIES COMPILE_DEFINITIONS "BENCH_SUITES=${suite_list}")

# Everything that a full run uses.
add_custom_target(bench DEPENDS gpulap-bench)
add_subdirectory(contenders)

file(GLOB additions CONFIGURE_DEPENDS suite_*.cmake)
foreach(addition ${additions})
    include(${addition})
endforeach()
