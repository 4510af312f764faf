if(NOT CMAKE_SYSTEM_NAME STREQUAL Linux OR CMAKE_CROSSCOMPILING)
    return()
endif()

set(example "")
if(TARGET gpulap-overlay-example)
    set(example $<TARGET_FILE:gpulap-overlay-example>)
    gpulap_add_test(overlay SOURCES test_overlay.cpp side_work.c ../tracy/deliver.c
        LIBRARIES gpulap::overlay PkgConfig::GPULAP_IMGUI LABELS tools)
endif()
add_test(NAME example_overlay COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run ${example})
set_tests_properties(example_overlay PROPERTIES
    LABELS driver TIMEOUT 120 SKIP_RETURN_CODE 77 ENVIRONMENT LSAN_OPTIONS=detect_leaks=0)
