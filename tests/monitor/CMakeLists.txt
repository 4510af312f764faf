if(NOT CMAKE_SYSTEM_NAME STREQUAL Linux)
    return()
endif()

add_library(fake_nvml MODULE fake_nvml.c)
gpulap_configure(fake_nvml)

gpulap_add_test(monitor LABELS unit threads SOURCES test_monitor.c)
target_compile_definitions(test_monitor PRIVATE
    FAKE_NVML="$<TARGET_FILE:fake_nvml>" FDINFO_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/fdinfo")
add_dependencies(test_monitor fake_nvml)
