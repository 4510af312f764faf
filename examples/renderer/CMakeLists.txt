find_package(Threads REQUIRED)
if(NOT CMAKE_USE_PTHREADS_INIT)
    message(STATUS "gpulap: not building the example renderer, which needs POSIX threads")
    return()
endif()

# A library, so that the benchmark can use the same frames as a workload.
add_library(gpulap_scene STATIC scene.c frames.c)
gpulap_configure(gpulap_scene)
gpulap_embed_shaders(gpulap_scene city.vert city.frag sun.comp lamps.comp bloom.comp tonemap.comp)
target_link_libraries(gpulap_scene PUBLIC gpulap_bootstrap Threads::Threads m)

add_executable(gpulap-renderer main.c options.c)
gpulap_configure(gpulap-renderer)
target_link_libraries(gpulap-renderer PRIVATE gpulap_scene)
