# gpulap from a git URL, from C99, with volk.
cmake_minimum_required(VERSION 3.21)
project(consumer C)

include(FetchContent)
FetchContent_Declare(gpulap GIT_REPOSITORY ${GPULAP_URL} GIT_TAG ${GPULAP_COMMIT})
FetchContent_MakeAvailable(gpulap)

add_executable(consumer ../time_a_frame.c)
set_target_properties(consumer PROPERTIES C_STANDARD 99)
target_compile_definitions(consumer PRIVATE USE_VOLK)
target_link_libraries(consumer PRIVATE gpulap::gpulap ${CMAKE_DL_LIBS})

# volk has no use for gpulap::auto, and is not harmed by it.
add_executable(auto_consumer ../time_a_frame.c)
set_target_properties(auto_consumer PROPERTIES C_STANDARD 99)
target_compile_definitions(auto_consumer PRIVATE USE_VOLK USE_AUTO)
target_link_libraries(auto_consumer PRIVATE gpulap::auto ${CMAKE_DL_LIBS})
