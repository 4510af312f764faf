find_package(PkgConfig QUIET)
if(PKG_CONFIG_FOUND AND NOT CMAKE_CROSSCOMPILING)
    pkg_check_modules(GPULAP_IMGUI QUIET IMPORTED_TARGET GLOBAL imgui glfw3)
endif()
if(NOT GPULAP_IMGUI_FOUND OR NOT TARGET gpulap_vma)
    message(STATUS "gpulap: not building the overlay's example: it needs g++, pkg-config, libimgui-dev, libglfw3-dev "
        "and Vulkan Memory Allocator")
    return()
endif()

enable_language(CXX)
add_executable(gpulap-overlay-example main.cpp window.cpp)
gpulap_configure(gpulap-overlay-example)
target_link_libraries(gpulap-overlay-example PRIVATE gpulap::auto gpulap::overlay gpulap_vma gpulap_bootstrap PkgConfig::GPULAP_IMGUI)
