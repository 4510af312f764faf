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
