find_path(GPULAP_VMA_INCLUDE_DIR vk_mem_alloc.h HINTS ENV VULKAN_SDK PATH_SUFFIXES vma include/vma Include/vma)
include(CheckLanguage)
check_language(CXX)
if(NOT GPULAP_VMA_INCLUDE_DIR OR NOT CMAKE_CXX_COMPILER)
    message(STATUS "gpulap: not building gpulap-vma: it needs Vulkan Memory Allocator and a C++ compiler")
    return()
endif()
enable_language(CXX)

# The overlay's example links it too.
add_library(gpulap_vma STATIC implementation.cpp)
target_compile_features(gpulap_vma PUBLIC cxx_std_17)
target_include_directories(gpulap_vma SYSTEM PUBLIC ${GPULAP_VMA_INCLUDE_DIR})
target_link_libraries(gpulap_vma PUBLIC Vulkan::Vulkan)

add_executable(gpulap-vma vma.c)
gpulap_configure(gpulap-vma)
target_link_libraries(gpulap-vma PRIVATE gpulap::gpulap gpulap_vma gpulap_bootstrap)
