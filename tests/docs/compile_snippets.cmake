# Compiles each ```c and ```cpp block of README.md and docs/*.md.
cmake_minimum_required(VERSION 3.21)
include(${CMAKE_CURRENT_LIST_DIR}/extract_snippets.cmake)

list(FILTER INCLUDES EXCLUDE REGEX "^$")
list(TRANSFORM INCLUDES PREPEND -I)

file(GLOB pages ${ROOT}/README.md ${ROOT}/docs/*.md)
foreach(page ${pages})
    extract_snippets(${page} ${CMAKE_CURRENT_BINARY_DIR} sources)
endforeach()
if(NOT sources)
    message(FATAL_ERROR "no snippet was found under ${ROOT}")
endif()

foreach(source ${sources})
    if(source MATCHES "\\.c$")
        set(compiler ${C_COMPILER} -std=c11)
    else()
        set(compiler ${CXX_COMPILER} -std=c++11)
    endif()
    execute_process(COMMAND ${compiler} -fsyntax-only -Wall -Werror -Wno-unused ${INCLUDES} ${source}
        RESULT_VARIABLE failed)
    if(failed)
        message(SEND_ERROR "${source} does not compile")
    endif()
endforeach()
list(LENGTH sources count)
message(STATUS "${count} snippets")
