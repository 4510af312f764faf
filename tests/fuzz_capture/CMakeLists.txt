if(NOT CMAKE_C_COMPILER_ID STREQUAL Clang OR NOT CMAKE_SYSTEM_NAME STREQUAL Linux OR CMAKE_CROSSCOMPILING
   OR NOT CMAKE_C_FLAGS MATCHES "sanitize=address")
    return()
endif()

# The sources are built again, with the fuzzer's coverage.
file(GLOB sources CONFIGURE_DEPENDS
    ${PROJECT_SOURCE_DIR}/src/base/*.c ${PROJECT_SOURCE_DIR}/src/os/*.c ${PROJECT_SOURCE_DIR}/src/model/*.c
    ${PROJECT_SOURCE_DIR}/src/stats/*.c ${PROJECT_SOURCE_DIR}/src/capture/*.c ${PROJECT_SOURCE_DIR}/src/formats/*.c
    ${PROJECT_SOURCE_DIR}/src/sinks/*.c)
add_executable(fuzz_capture fuzz_capture.c ${sources})
gpulap_configure(fuzz_capture)
target_include_directories(fuzz_capture PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_compile_options(fuzz_capture PRIVATE -fsanitize=fuzzer)
target_link_options(fuzz_capture PRIVATE -fsanitize=fuzzer)
target_link_libraries(fuzz_capture PRIVATE Threads::Threads)

file(COPY ../sinks/version-1.gpulap DESTINATION corpus)
add_test(NAME fuzz_capture COMMAND fuzz_capture -seed=1 -max_total_time=4 -timeout=10 -malloc_limit_mb=16 corpus)
set_tests_properties(fuzz_capture PROPERTIES LABELS fuzz)
