if(NOT TARGET gpulap_bootstrap)
    add_test(NAME driver COMMAND ${CMAKE_COMMAND} -E echo "skipped: the Vulkan loader or glslang is missing")
    if("$ENV{CI}" STREQUAL "true")
        set_tests_properties(driver PROPERTIES LABELS driver FAIL_REGULAR_EXPRESSION skipped)
    else()
        set_tests_properties(driver PROPERTIES LABELS driver SKIP_REGULAR_EXPRESSION skipped)
    endif()
    return()
endif()

gpulap_add_test(driver SOURCES main.c rig.c spy.c loop.c shapes.c passes.c timeline.c LIBRARIES gpulap_bootstrap)
gpulap_embed_shaders(test_driver cover.vert cover.frag)

add_test(NAME example_minimal COMMAND gpulap-minimal)
set_tests_properties(example_minimal PROPERTIES PASS_REGULAR_EXPRESSION "simulation.*cloth.*water.*lighting")
if(TARGET gpulap-renderer)
    add_test(NAME example_renderer COMMAND ${CMAKE_COMMAND} -DRENDERER=$<TARGET_FILE:gpulap-renderer>
        -P ${CMAKE_CURRENT_SOURCE_DIR}/renderer.cmake)
endif()

# Lavapipe and the validation layer leak, and are unloaded before a suppression could name them. The fixture counts
# gpulap's own allocations instead.
get_directory_property(tests TESTS)
set_tests_properties(${tests} PROPERTIES LABELS driver ENVIRONMENT LSAN_OPTIONS=detect_leaks=0)
