# A program that follows the 0.1.0 manual must keep compiling and linking. The folder 0.1.0 holds that manual's code,
# as Markdown so that no formatter or linter touches it. A C block that is also C++11 is marked ```c cpp.
include(${CMAKE_CURRENT_LIST_DIR}/extract_snippets.cmake)

file(GLOB pages ${CMAKE_CURRENT_LIST_DIR}/0.1.0/*.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pages})
foreach(page ${pages})
    extract_snippets(${page} ${CMAKE_CURRENT_BINARY_DIR}/manual snippets)
endforeach()

# add_snippets(name source...): an object library that sees only the public headers.
function(add_snippets name)
    add_library(${name} OBJECT ${ARGN})
    set_target_properties(${name} PROPERTIES C_STANDARD 11 C_EXTENSIONS OFF CXX_STANDARD 11 CXX_EXTENSIONS OFF)
    target_compile_options(${name} PRIVATE -O0 -Wall -Werror -Wno-unused) # no call may be optimised away
    target_include_directories(${name} PUBLIC $<TARGET_PROPERTY:gpulap,INTERFACE_INCLUDE_DIRECTORIES>)
endfunction()

add_snippets(manual_disabled ${snippets})
target_compile_definitions(manual_disabled PUBLIC GPULAP_DISABLE)

# These pages need Dear ImGui and Tracy, so the tests that have those libraries link them.
foreach(part overlay tracy)
    set(sources ${snippets})
    list(FILTER sources INCLUDE REGEX "/${part}-[^/]*$")
    list(REMOVE_ITEM snippets ${sources})
    add_snippets(manual_${part} ${sources})
endforeach()
add_snippets(manual_enabled ${snippets})
target_link_libraries(manual_enabled PUBLIC gpulap::gpulap)

foreach(kind enabled disabled)
    add_executable(test_manual_${kind} ${CMAKE_CURRENT_LIST_DIR}/test_manual.c)
    gpulap_configure(test_manual_${kind})
    target_link_libraries(test_manual_${kind} PRIVATE manual_${kind} ${Vulkan_LIBRARY} cmocka)
    target_compile_definitions(test_manual_${kind} PRIVATE CAPTURE="${PROJECT_SOURCE_DIR}/tests/sinks/version-1.gpulap")
    gpulap_add_command_test(manual_0_1_0_${kind} COMMAND test_manual_${kind} LABELS tools)
endforeach()
