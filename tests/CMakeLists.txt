if(BUILD_SHARED_LIBS)
    message(FATAL_ERROR "The tests reach inside the library, so they need BUILD_SHARED_LIBS=OFF")
endif()

find_package(Threads REQUIRED)

# Not find_package: what cmocka's own package file defines differs between its versions.
find_library(CMOCKA_LIBRARIES cmocka REQUIRED)
find_path(CMOCKA_INCLUDE_DIR cmocka.h REQUIRED)
include_directories(SYSTEM ${CMOCKA_INCLUDE_DIR})

# Builds only the tests that are labelled `threads`, for ThreadSanitizer.
add_custom_target(thread-tests)

# gpulap_add_test(name SOURCES ... [LIBRARIES ...] [LABELS ...]): a cmocka program that may use internal headers.
function(gpulap_add_test name)
    cmake_parse_arguments(PARSE_ARGV 1 test "" "" "SOURCES;LIBRARIES;LABELS")
    add_executable(test_${name} ${test_SOURCES})
    gpulap_configure(test_${name})
    target_include_directories(test_${name} PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tests)
    target_link_libraries(test_${name} PRIVATE ${test_LIBRARIES} gpulap::gpulap ${CMOCKA_LIBRARIES} Threads::Threads)
    add_test(NAME ${name} COMMAND test_${name})
    set_tests_properties(${name} PROPERTIES LABELS "${test_LABELS}" TIMEOUT 300 SKIP_RETURN_CODE 77)
    if(threads IN_LIST test_LABELS)
        add_dependencies(thread-tests test_${name})
    endif()
endfunction()

gpulap_add_folders()
