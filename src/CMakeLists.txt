find_package(Threads REQUIRED)

# The library needs the headers alone, never the loader.
find_path(GPULAP_VULKAN_INCLUDE_DIR vulkan/vulkan_core.h HINTS ENV VULKAN_SDK PATH_SUFFIXES include Include)
if(NOT TARGET Vulkan::Headers AND NOT GPULAP_VULKAN_INCLUDE_DIR)
    message(FATAL_ERROR "Vulkan-Headers not found: install them (libvulkan-dev) or set GPULAP_VULKAN_INCLUDE_DIR")
endif()

set(patterns base model vulkan core cpu memory monitor stats sinks)
list(TRANSFORM patterns APPEND /*.c)
file(GLOB sources CONFIGURE_DEPENDS ${patterns})

add_library(gpulap ${sources})
add_library(gpulap::gpulap ALIAS gpulap)
gpulap_configure(gpulap)
set_target_properties(gpulap PROPERTIES
    C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON VERSION ${PROJECT_VERSION} SOVERSION 0)
target_include_directories(gpulap
    PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
    PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
if(TARGET Vulkan::Headers)
    target_link_libraries(gpulap PUBLIC $<BUILD_INTERFACE:Vulkan::Headers>)
else()
    target_include_directories(gpulap SYSTEM PUBLIC $<BUILD_INTERFACE:${GPULAP_VULKAN_INCLUDE_DIR}>)
endif()
target_compile_definitions(gpulap PRIVATE GPULAP_BUILDING PUBLIC $<$<BOOL:${BUILD_SHARED_LIBS}>:GPULAP_SHARED>)
target_link_libraries(gpulap PRIVATE Threads::Threads ${CMAKE_DL_LIBS} $<$<BOOL:${UNIX}>:m>)

# Each program and optional target has a folder with a CMakeLists.txt of its own, which says when it is built.
file(GLOB parts CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(part ${parts})
    cmake_path(GET part PARENT_PATH folder)
    add_subdirectory(${folder})
endforeach()
