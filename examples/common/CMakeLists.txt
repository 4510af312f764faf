# gpulap_embed_shaders(target a.comp ...): `#include "a.comp.h"` then defines the SPIR-V as `const uint32_t a_comp[]`.
# A shader may include the .glsl files of the calling folder.
function(gpulap_embed_shaders target)
    file(GLOB includes *.glsl)
    set(folder ${CMAKE_CURRENT_BINARY_DIR}/${target}_shaders)
    file(MAKE_DIRECTORY ${folder})
    foreach(shader ${ARGN})
        cmake_path(ABSOLUTE_PATH shader)
        cmake_path(GET shader FILENAME name)
        string(MAKE_C_IDENTIFIER ${name} array)
        add_custom_command(OUTPUT ${folder}/${name}.h DEPENDS ${shader} ${includes} VERBATIM
            COMMAND ${GPULAP_GLSLANG} -V --quiet --vn ${array} -o ${folder}/${name}.h ${shader})
        target_sources(${target} PRIVATE ${folder}/${name}.h)
    endforeach()
    target_include_directories(${target} SYSTEM PRIVATE ${folder})
endfunction()

add_library(gpulap_bootstrap STATIC gpu.c objects.c pipelines.c workload.c)
gpulap_configure(gpulap_bootstrap)
gpulap_embed_shaders(gpulap_bootstrap workload.comp)
target_include_directories(gpulap_bootstrap PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/..)
target_link_libraries(gpulap_bootstrap PUBLIC gpulap::gpulap Vulkan::Vulkan)
