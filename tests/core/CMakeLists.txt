enable_language(CXX)

foreach(subject scopes frames pools misuse shapes reusable passes clocks failures)
    gpulap_add_test(core_${subject} SOURCES test_${subject}.c LIBRARIES gpulap_mock LABELS unit)
endforeach()
gpulap_add_test(core_threads SOURCES test_threads.c LIBRARIES gpulap_mock LABELS unit threads)
gpulap_add_test(core_guard SOURCES test_guard.c guard.cpp LIBRARIES gpulap_mock LABELS unit)

# Holds a target to the oldest languages that the public headers promise, and gives it those headers alone.
function(use_public_headers target)
    gpulap_configure(${target})
    set_target_properties(${target} PROPERTIES C_STANDARD 99 CXX_STANDARD 11 CXX_EXTENSIONS OFF)
    target_compile_options(${target} PRIVATE -pedantic-errors)
    target_include_directories(${target} PRIVATE $<TARGET_PROPERTY:gpulap,INTERFACE_INCLUDE_DIRECTORIES>)
endfunction()

file(CONFIGURE OUTPUT disabled.cpp CONTENT "#include \"${CMAKE_CURRENT_SOURCE_DIR}/disabled.c\"\n")
add_executable(test_core_disabled_c disabled.c)
add_executable(test_core_disabled_cpp ${CMAKE_CURRENT_BINARY_DIR}/disabled.cpp)
foreach(name core_disabled_c core_disabled_cpp)
    use_public_headers(test_${name})
    target_compile_options(test_${name} PRIVATE -O0) # no call may be left for the optimiser to remove
    add_test(NAME ${name} COMMAND test_${name})
    set_tests_properties(${name} PROPERTIES LABELS unit)
endforeach()

# Each C header compiles by itself, in both languages, enabled and disabled.
file(GLOB headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/include/gpulap/*.h)
foreach(header ${headers})
    foreach(extension c cpp)
        file(CONFIGURE OUTPUT ${header}.${extension} CONTENT "#include <${header}>\n")
        list(APPEND header_sources ${CMAKE_CURRENT_BINARY_DIR}/${header}.${extension})
    endforeach()
endforeach()
foreach(target headers_enabled headers_disabled)
    add_library(${target} OBJECT ${header_sources})
    use_public_headers(${target})
endforeach()
target_compile_definitions(headers_disabled PRIVATE GPULAP_DISABLE)
