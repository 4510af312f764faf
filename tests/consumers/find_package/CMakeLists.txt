# An installed gpulap, from C99, with the loader.
cmake_minimum_required(VERSION 3.21)
project(consumer C)

find_package(Vulkan REQUIRED)
find_package(gpulap 0.1 REQUIRED)

add_executable(consumer ../time_a_frame.c)
set_target_properties(consumer PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_link_libraries(consumer PRIVATE gpulap::gpulap Vulkan::Vulkan)

# With link-time optimisation, and the loader first although it is meant to come last.
add_executable(auto_consumer ../time_a_frame.c)
set_target_properties(auto_consumer PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF INTERPROCEDURAL_OPTIMIZATION ON)
target_compile_definitions(auto_consumer PRIVATE USE_AUTO)
target_link_libraries(auto_consumer PRIVATE Vulkan::Vulkan gpulap::auto)
