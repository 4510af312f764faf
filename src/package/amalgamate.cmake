# Joins the library into OUTPUT_DIR/gpulap.h and gpulap.c. SOURCES lists its .c files.
cmake_minimum_required(VERSION 3.21)
file(REAL_PATH "${CMAKE_CURRENT_LIST_DIR}/../.." root)
set(own_include "#include (\"[^\"]+\"|<gpulap/[^>]+>)[^\n]*\n")

# Appends a file to the output, after the headers that it includes and that no earlier file did.
function(append_file output path)
    file(REAL_PATH "${path}" path)
    get_property(seen GLOBAL PROPERTY "seen ${path}")
    if(seen)
        return()
    endif()
    set_property(GLOBAL PROPERTY "seen ${path}" ON)

    file(READ "${path}" text)
    cmake_path(GET path PARENT_PATH folder)
    string(REGEX MATCHALL "#include (\"[^\"]+|<gpulap/[^>]+)" includes "${text}")
    list(TRANSFORM includes REPLACE "^#include ." "")
    list(FILTER includes EXCLUDE REGEX "\\.hpp$") # those follow all the C headers
    foreach(include ${includes})
        unset(header)
        find_file(header ${include} PATHS "${folder}" "${root}/src" "${root}/include" NO_DEFAULT_PATH NO_CACHE REQUIRED)
        append_file("${output}" "${header}")
    endforeach()

    string(REGEX REPLACE "${own_include}" "" text "${text}")
    file(RELATIVE_PATH name "${root}" "${path}")
    file(APPEND "${output}" "\n/* ======== ${name} ======== */\n\n${text}")
endfunction()

file(READ "${root}/LICENSE" licence)
set(banner "/* gpulap in two files, generated from its sources: compile gpulap.c as C11, and include gpulap.h.\nDefine GPULAP_AUTO for gpulap.c to have it stand in for the Vulkan loader's exports, as gpulap::auto does.\n\n${licence}*/\n")

file(GLOB headers "${root}/include/gpulap/*.h")
list(FILTER headers EXCLUDE REGEX "/(overlay|tracy)\\.h$") # these belong to targets of their own
file(WRITE "${OUTPUT_DIR}/gpulap.h" "${banner}")
foreach(header ${headers})
    append_file("${OUTPUT_DIR}/gpulap.h" "${header}")
endforeach()
file(APPEND "${OUTPUT_DIR}/gpulap.h" "\n#ifdef __cplusplus\n")
append_file("${OUTPUT_DIR}/gpulap.h" "${root}/include/gpulap/gpulap.hpp")
append_file("${OUTPUT_DIR}/gpulap.h" "${root}/include/gpulap/auto.hpp")
file(APPEND "${OUTPUT_DIR}/gpulap.h" "#endif\n")

# An engine may set GPULAP_DISABLE for its whole build, and then needs none of this.
file(WRITE "${OUTPUT_DIR}/gpulap.c" "${banner}" [[
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#define GPULAP_BUILDING
#include "gpulap.h"

#ifndef GPULAP_DISABLE

#if defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__
#error "gpulap.c needs NaN: add -fno-finite-math-only after -ffast-math or -Ofast"
#endif
]])
foreach(source ${SOURCES})
    append_file("${OUTPUT_DIR}/gpulap.c" "${source}")
endforeach()
file(APPEND "${OUTPUT_DIR}/gpulap.c" "\n#ifdef GPULAP_AUTO\n")
append_file("${OUTPUT_DIR}/gpulap.c" "${root}/src/exports/exports.c")
file(APPEND "${OUTPUT_DIR}/gpulap.c" "#endif\n\n#endif\n")
