if(NOT TARGET gpulap-layer OR NOT TARGET gpulap_bootstrap OR CMAKE_CROSSCOMPILING)
    return()
endif()

gpulap_add_test(layer SOURCES main.c rig.c capture.c scopes.c passes.c frames.c files.c devices.c random.c
    LIBRARIES gpulap_bootstrap ${CMAKE_DL_LIBS} LABELS driver)
gpulap_embed_shaders(test_layer ../driver/cover.vert ../driver/cover.frag)
add_dependencies(test_layer gpulap-layer)
# Lavapipe and the validation layer leak, and are unloaded before a suppression could name them.
set_tests_properties(layer PROPERTIES ENVIRONMENT LSAN_OPTIONS=detect_leaks=0)

# A layer that is built with a sanitiser cannot be loaded into a program that is not.
if(TARGET gpulap-cli AND TARGET gpulap-renderer AND NOT CMAKE_C_FLAGS MATCHES -fsanitize)
    add_test(NAME layer_programs COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/programs.py ${PROJECT_BINARY_DIR})
    set_tests_properties(layer_programs PROPERTIES LABELS tools TIMEOUT 300 SKIP_RETURN_CODE 77)
endif()
