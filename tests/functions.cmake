# The functions that tests/CMakeLists.txt is written in.

# gpulap_add_test_target(name EXECUTABLE|STATIC|OBJECT|MODULE SOURCES ... [LIBRARIES ...] [DEFINITIONS ...] [DEPENDS ...])
# A program or library that links gpulap, and sees its public headers and those under tests/.
function(gpulap_add_test_target name type)
    cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "SOURCES;LIBRARIES;DEFINITIONS;DEPENDS")
    if(type STREQUAL EXECUTABLE)
        add_executable(${name} ${arg_SOURCES})
    else()
        add_library(${name} ${type} ${arg_SOURCES})
    endif()
    gpulap_configure(${name})
    target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
    target_compile_definitions(${name} PRIVATE ${arg_DEFINITIONS})
    target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} gpulap_test_support gpulap::gpulap)
    if(arg_DEPENDS)
        add_dependencies(${name} ${arg_DEPENDS})
    endif()
endfunction()

# gpulap_add_command_test(name COMMAND ... LABELS ... [PROPERTIES ...])
# The command runs in a folder of its own, and exits with 77 to be skipped.
function(gpulap_add_command_test name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "COMMAND;LABELS;PROPERTIES")
    set(folder ${PROJECT_BINARY_DIR}/tests/work/${name})
    file(MAKE_DIRECTORY ${folder})
    add_test(NAME ${name} COMMAND ${arg_COMMAND} WORKING_DIRECTORY ${folder})
    if(driver IN_LIST arg_LABELS)
        # Lavapipe and the validation layer leak, and are unloaded before a suppression could name them. These tests
        # count gpulap's own allocations instead.
        set_tests_properties(${name} PROPERTIES ENVIRONMENT LSAN_OPTIONS=detect_leaks=0)
    endif()
    set_tests_properties(${name} PROPERTIES LABELS "${arg_LABELS}" TIMEOUT 600 SKIP_RETURN_CODE 77 ${arg_PROPERTIES})
    if(threads IN_LIST arg_LABELS)
        list(GET arg_COMMAND 0 program)
        add_dependencies(thread-tests ${program})
    endif()
endfunction()

# gpulap_add_test(name SOURCES ... LABELS ... [LIBRARIES ...] [DEFINITIONS ...] [DEPENDS ...])
# Builds and runs the cmocka program test_<name>.
function(gpulap_add_test name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LABELS;LIBRARIES;DEFINITIONS;DEPENDS")
    gpulap_add_test_target(test_${name} EXECUTABLE SOURCES ${arg_SOURCES} LIBRARIES ${arg_LIBRARIES} cmocka
        DEFINITIONS ${arg_DEFINITIONS} DEPENDS ${arg_DEPENDS})
    gpulap_add_command_test(${name} COMMAND test_${name} LABELS ${arg_LABELS})
endfunction()

# gpulap_add_skipped_test(name what label...): stands for a test that needs `what`, which is missing. It fails in CI.
function(gpulap_add_skipped_test name what)
    set(outcome SKIP_REGULAR_EXPRESSION)
    if("$ENV{CI}" STREQUAL "true")
        set(outcome FAIL_REGULAR_EXPRESSION)
    endif()
    gpulap_add_command_test(${name} COMMAND ${CMAKE_COMMAND} -E echo "skipped: ${what} is missing" LABELS ${ARGN}
        PROPERTIES ${outcome} skipped)
endfunction()

# gpulap_add_example_test(name pattern command...): on each of two drivers, under validation, its output must match.
function(gpulap_add_example_test name pattern)
    foreach(icd lavapipe swiftshader)
        gpulap_add_command_test(example_${name}_${icd} LABELS driver PROPERTIES TIMEOUT 120
            COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/auto/run_example ${icd} ${pattern} ${ARGN})
    endforeach()
endfunction()

# gpulap_add_node_test(name script [PROGRAMS target...] LABELS ...): Node.js runs the script on the programs' paths.
function(gpulap_add_node_test name script)
    cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "PROGRAMS;LABELS")
    find_program(GPULAP_NODE NAMES node nodejs)
    if(NOT GPULAP_NODE)
        gpulap_add_skipped_test(${name} Node.js ${arg_LABELS})
        return()
    endif()
    list(TRANSFORM arg_PROGRAMS REPLACE .+ "$<TARGET_FILE:\\0>")
    gpulap_add_command_test(${name} COMMAND ${GPULAP_NODE} ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${arg_PROGRAMS}
        LABELS ${arg_LABELS})
endfunction()

# gpulap_add_fuzzer(name seconds seeds [option...]): runs <name>/<name>.c under libFuzzer, from a copy of the seeds.
function(gpulap_add_fuzzer name seconds seeds)
    if(NOT TARGET gpulap-fuzzed)
        gpulap_add_library(gpulap-fuzzed STATIC)
        target_compile_options(gpulap-fuzzed PUBLIC -fsanitize=fuzzer)
        target_link_options(gpulap-fuzzed INTERFACE -fsanitize=fuzzer)
    endif()
    add_executable(${name} ${name}/${name}.c)
    gpulap_configure(${name})
    target_link_libraries(${name} PRIVATE gpulap-fuzzed gpulap_private)
    file(COPY ${seeds} DESTINATION work/${name}/corpus)
    # By default libFuzzer reports a crash with 77, which would count as skipped.
    gpulap_add_command_test(${name} LABELS fuzz
        COMMAND ${name} -seed=1 -max_total_time=${seconds} -timeout=10 -error_exitcode=1 ${ARGN} corpus)
endfunction()

# Holds a target to the oldest languages that the public headers promise, and gives it those headers alone.
function(gpulap_use_headers_only target)
    gpulap_configure(${target})
    set_target_properties(${target} PROPERTIES C_STANDARD 99 CXX_STANDARD 11 CXX_EXTENSIONS OFF)
    target_compile_options(${target} PRIVATE -pedantic-errors)
    target_include_directories(${target} PRIVATE $<TARGET_PROPERTY:gpulap,INTERFACE_INCLUDE_DIRECTORIES>)
endfunction()

# gpulap_add_disabled_test(name source): a program that defines GPULAP_DISABLE, and so must link without the library.
function(gpulap_add_disabled_test name source)
    add_executable(test_${name} ${source})
    gpulap_use_headers_only(test_${name})
    target_compile_options(test_${name} PRIVATE -O0) # no call may be left for the optimiser to remove
    gpulap_add_command_test(${name} COMMAND test_${name} LABELS unit)
endfunction()

# Compiles each public C header by itself, as C and as C++, with and without GPULAP_DISABLE.
function(gpulap_compile_each_header)
    file(GLOB headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/include/gpulap/*.h)
    foreach(header ${headers})
        foreach(extension c cpp)
            file(CONFIGURE OUTPUT ${header}.${extension} CONTENT "#include <${header}>\n")
            list(APPEND sources ${CMAKE_CURRENT_BINARY_DIR}/${header}.${extension})
        endforeach()
    endforeach()
    foreach(target headers_enabled headers_disabled)
        add_library(${target} OBJECT ${sources})
        gpulap_use_headers_only(${target})
    endforeach()
    target_compile_definitions(headers_disabled PRIVATE GPULAP_DISABLE)
endfunction()
