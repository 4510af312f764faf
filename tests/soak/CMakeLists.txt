# The gauges read /proc, which under an emulator describes the emulator.
if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux" OR CMAKE_CROSSCOMPILING)
    return()
endif()

add_library(gpulap_soak OBJECT main.c engine.c listeners.c gauges.c leaks.c)
gpulap_configure(gpulap_soak)
target_include_directories(gpulap_soak PUBLIC ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(gpulap_soak PUBLIC gpulap::gpulap Threads::Threads)

# A sanitizer's own records are resident memory that grows.
if(CMAKE_C_FLAGS MATCHES "-fsanitize")
    target_compile_definitions(gpulap_soak PRIVATE SOAK_IGNORES_RESIDENT)
endif()

function(add_soak device library label)
    add_executable(soak_${device} ${device}_device.c)
    gpulap_configure(soak_${device})
    target_link_libraries(soak_${device} PRIVATE gpulap_soak ${library})
    add_test(NAME soak_${device} COMMAND soak_${device} ${ARGN})
    set_tests_properties(soak_${device} PROPERTIES LABELS ${label})
endfunction()

add_soak(mock gpulap_mock unit --frames 60000)
if(TARGET gpulap_bootstrap)
    add_soak(real gpulap_bootstrap driver --frames 8000)
endif()

# Short enough for ThreadSanitizer.
add_test(NAME soak_threads COMMAND soak_mock --frames 12000)
set_tests_properties(soak_threads PROPERTIES LABELS "unit;threads")
add_dependencies(thread-tests soak_mock)

add_test(NAME soak_notices_leaks COMMAND soak_mock --frames 16000 --leak)
set_tests_properties(soak_notices_leaks PROPERTIES LABELS unit PASS_REGULAR_EXPRESSION "Every gauge grew")

# Lavapipe leaks, so the gauges count gpulap's own bytes instead. Its rasteriser threads would only slow the test.
get_directory_property(tests TESTS)
set_tests_properties(${tests} PROPERTIES TIMEOUT 300 ENVIRONMENT "LSAN_OPTIONS=detect_leaks=0;LP_NUM_THREADS=0")
