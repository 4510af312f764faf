if(NOT GPULAP_BUILD_TOOLS)
    return()
endif()

# It calls the library's internal helpers, so whatever links it needs the library's objects too.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(gpulap-analysis OBJECT ${sources})
gpulap_configure(gpulap-analysis)
target_include_directories(gpulap-analysis PUBLIC ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(gpulap-analysis PUBLIC $<$<BOOL:${UNIX}>:m>)
