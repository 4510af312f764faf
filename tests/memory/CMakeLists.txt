gpulap_add_test(ledger SOURCES test_ledger.c engine.c reader.c LABELS unit threads)
gpulap_add_test(ledgers SOURCES test_ledgers.c engine.c reader.c LABELS unit threads)

# Where an extra is missing, its test is skipped, and fails in CI.
function(add_missing_memory_test name what)
    add_test(NAME ${name} COMMAND sh -c "echo 'skipped: ${what} is missing'; [ \"$CI\" = true ] && exit 1; exit 77")
endfunction()

if(CMAKE_CROSSCOMPILING)
    return()
endif()

add_executable(make_memory_trace make_memory_trace.c engine.c)
gpulap_configure(make_memory_trace)
target_link_libraries(make_memory_trace PRIVATE gpulap::gpulap)
find_program(GPULAP_NODE NAMES node nodejs)
if(GPULAP_NODE)
    add_test(NAME ledger_perfetto
        COMMAND ${GPULAP_NODE} ${CMAKE_CURRENT_SOURCE_DIR}/perfetto.js $<TARGET_FILE:make_memory_trace>)
else()
    add_missing_memory_test(ledger_perfetto Node.js)
endif()
set_tests_properties(ledger_perfetto PROPERTIES LABELS tools SKIP_RETURN_CODE 77)

if(NOT TARGET gpulap_bootstrap)
    return()
endif()
add_executable(gpulap-memory-check memory_check.c)
gpulap_configure(gpulap-memory-check)
target_link_libraries(gpulap-memory-check PRIVATE gpulap_bootstrap)
add_test(NAME ledger_driver COMMAND gpulap-memory-check --validate)

if(TARGET gpulap-vma)
    add_test(NAME example_vma COMMAND gpulap-vma)
    set_tests_properties(example_vma PROPERTIES
        PASS_REGULAR_EXPRESSION "24.0 MiB +24.0 MiB  Device memory: buffers.*terrain.*At shutdown.*Live allocations: 0")
else()
    add_missing_memory_test(example_vma "Vulkan Memory Allocator")
endif()
set_tests_properties(example_vma PROPERTIES LABELS "driver;tools" SKIP_RETURN_CODE 77)
set_tests_properties(ledger_driver PROPERTIES LABELS driver)
set_tests_properties(ledger_driver example_vma PROPERTIES ENVIRONMENT LSAN_OPTIONS=detect_leaks=0)
