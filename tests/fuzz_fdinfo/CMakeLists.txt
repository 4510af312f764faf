if(NOT CMAKE_C_COMPILER_ID STREQUAL Clang OR NOT CMAKE_SYSTEM_NAME STREQUAL Linux OR CMAKE_CROSSCOMPILING
   OR NOT CMAKE_C_FLAGS MATCHES "sanitize=address")
    return()
endif()

add_executable(fuzz_fdinfo fuzz_fdinfo.c ${PROJECT_SOURCE_DIR}/src/monitor/fdinfo.c)
gpulap_configure(fuzz_fdinfo)
target_include_directories(fuzz_fdinfo PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_options(fuzz_fdinfo PRIVATE -fsanitize=fuzzer)
target_link_options(fuzz_fdinfo PRIVATE -fsanitize=fuzzer)
target_link_libraries(fuzz_fdinfo PRIVATE gpulap::gpulap)

file(COPY ../monitor/fdinfo/ DESTINATION corpus)
add_test(NAME fuzz_fdinfo COMMAND fuzz_fdinfo -seed=1 -max_total_time=3 -timeout=10 corpus)
set_tests_properties(fuzz_fdinfo PROPERTIES LABELS fuzz)
