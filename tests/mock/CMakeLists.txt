add_library(gpulap_mock STATIC clock.c device.c memory.c queries.c queue.c record.c fixture.c frames.c)
gpulap_configure(gpulap_mock)
target_include_directories(gpulap_mock PUBLIC ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(gpulap_mock PUBLIC gpulap::gpulap ${CMOCKA_LIBRARIES})

# The library's clock becomes the mock's, and its locks are counted: see clock.c.
foreach(function gpulap_now_ns gpulap_clock_ticks_to_ns gpulap_clock_raw_offset_ns gpulap_lock)
    target_link_options(gpulap_mock INTERFACE LINKER:--wrap=${function})
endforeach()

gpulap_add_test(mock_rules SOURCES test_rules.c LIBRARIES gpulap_mock LABELS unit)
